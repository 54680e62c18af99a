#include "daemon/catalog/disk.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/catalog/folding.h"

/* A file that may have a log. Any other is written anew at its next change. */
typedef struct {
    FileName stem; /* First, so that it is a key for the rest. */
    LoggedFile file;
    FoldTicket ticket;
} TrackedFile;

struct Disk {
    Directory directory;
    Folding folding;
    uint64_t unread_files;

    pthread_mutex_t lock; /* Guards the tree. */
    void *tracked;        /* A tsearch tree. */
};

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static TrackedFile *find_stem(Disk *disk, const char *stem) {
    pthread_mutex_lock(&disk->lock);
    TrackedFile **node = tfind(stem, &disk->tracked, compare_names);
    TrackedFile *tracked = node ? *node : NULL;
    pthread_mutex_unlock(&disk->lock);
    return tracked;
}

static TrackedFile *find_tracked(Disk *disk, const Graph *graph) {
    return find_stem(disk, directory_stem(&disk->directory, graph).text);
}

/* NULL for a vector, or if there is no memory. */
static TrackedFile *track(Disk *disk, const Graph *graph) {
    TrackedFile *tracked = graph_is_vector(graph) ? NULL : calloc(1, sizeof *tracked);
    if (!tracked) {
        return NULL;
    }
    tracked->stem = directory_stem(&disk->directory, graph);
    pthread_mutex_lock(&disk->lock);
    bool is_listed = tsearch(tracked, &disk->tracked, compare_names) != NULL;
    pthread_mutex_unlock(&disk->lock);
    if (!is_listed) {
        free(tracked);
        return NULL;
    }
    logged_file_init(&tracked->file, &disk->directory, graph);
    tracked->ticket.file = &tracked->file;
    return tracked;
}

static void cancel_fold(Disk *disk, TrackedFile *tracked) {
    if (tracked) {
        folding_cancel(&disk->folding, &tracked->ticket);
    }
}

static void untrack(Disk *disk, TrackedFile *tracked) {
    if (tracked) {
        pthread_mutex_lock(&disk->lock);
        tdelete(tracked, &disk->tracked, compare_names);
        pthread_mutex_unlock(&disk->lock);
        logged_file_destroy(&tracked->file);
        free(tracked);
    }
}

Disk *disk_open(const char *path, int rank, uint64_t max_bytes, Error *error) {
    Disk *disk = calloc(1, sizeof *disk);
    if (!disk) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the data directory");
        return NULL;
    }
    pthread_mutex_init(&disk->lock, NULL);
    folding_init(&disk->folding);
    if (!directory_open(&disk->directory, path, rank, max_bytes, error)) {
        disk_close(disk);
        return NULL;
    }
    return disk;
}

void disk_stop_folding(Disk *disk) {
    folding_stop(&disk->folding);
}

void disk_close(Disk *disk) {
    if (!disk) {
        return;
    }
    folding_stop(&disk->folding);
    while (disk->tracked) {
        TrackedFile *root = *(TrackedFile **)disk->tracked;
        cancel_fold(disk, root);
        untrack(disk, root);
    }
    folding_destroy(&disk->folding);
    directory_close(&disk->directory);
    pthread_mutex_destroy(&disk->lock);
    free(disk);
}

Directory *disk_directory(Disk *disk) {
    return &disk->directory;
}

void disk_adopt(Disk *disk, Graph *graph, const SnapshotLog *log) {
    TrackedFile *tracked = track(disk, graph);
    if (tracked && logged_file_adopt(&tracked->file, log)) {
        folding_count(&disk->folding, &tracked->ticket, graph,
                      (LogGrowth){log->records, log->rebuilds, log->end - log->begin});
    }
}

bool disk_begin_serving(Disk *disk, Engine *engine, const Log *log, uint64_t unread_files,
                        Error *error) {
    disk->unread_files = unread_files;
    return folding_start(&disk->folding, engine, log, error);
}

static bool write_synced(const Directory *directory, Run *run, const Graph *graph,
                         const char *file) {
    int descriptor = directory_create(directory, kind_of(graph), file, &run->error);
    bool is_written = descriptor >= 0 && snapshot_write(run, graph, descriptor) &&
                      directory_sync(directory, descriptor, file, &run->error);
    close_if_open(descriptor);
    return is_written;
}

static bool write_whole(Directory *directory, Run *run, const Graph *graph, bool replaces) {
    int folder = directory->folders[kind_of(graph)];
    FileName stem = directory_stem(directory, graph);
    FileName final = file_name(stem.text, SNAPSHOT);
    FileName partial = file_name(stem.text, PARTIAL);
    uint64_t old_bytes = file_bytes(folder, final.text);
    uint64_t new_bytes = snapshot_bytes(graph);
    if ((!replaces && !directory_check_absent(directory, final.text, &run->error)) ||
        !directory_charge(directory, new_bytes, &run->error)) {
        return false;
    }
    bool is_in_place = write_synced(directory, run, graph, partial.text) &&
                       directory_put_in_place(directory, graph, partial.text, &run->error);
    if (!is_in_place) {
        unlinkat(folder, partial.text, 0);
        directory_refund(directory, new_bytes);
        return false;
    }
    directory_refund(directory, old_bytes);
    return true;
}

/* Returns false, for the change that failed. */
static bool doubt(TrackedFile *tracked) {
    if (tracked) {
        logged_file_doubt(&tracked->file);
    }
    return false;
}

bool disk_save(Disk *disk, Run *run, const Graph *graph, bool replaces) {
    TrackedFile *tracked = find_tracked(disk, graph);
    cancel_fold(disk, tracked);
    if (!write_whole(&disk->directory, run, graph, replaces)) {
        return doubt(tracked);
    }
    tracked = tracked ? tracked : track(disk, graph);
    if (tracked) {
        logged_file_reset(&tracked->file);
    }
    return true;
}

static bool append(Disk *disk, Run *run, const Graph *next, const Change *change) {
    TrackedFile *tracked = find_tracked(disk, next);
    return tracked && logged_file_append(&tracked->file, run, change, next);
}

void disk_confirm_change(Disk *disk, Graph *next, const Change *change) {
    folding_count(&disk->folding, &find_tracked(disk, next)->ticket, next,
                  (LogGrowth){1, change_rebuilt(next), snapshot_record_bytes(change)});
}

bool disk_save_change(Disk *disk, Run *run, Graph *next, const Change *change) {
    if (!append(disk, run, next, change)) {
        return !failed(&run->error) && disk_save(disk, run, next, true);
    }
    disk_confirm_change(disk, next, change);
    return true;
}

bool disk_prepare_change(Disk *disk, Run *run, const Graph *current, const Graph *next,
                         const Change *change) {
    return append(disk, run, next, change) ||
           (!failed(&run->error) && disk_save(disk, run, current, true) &&
            append(disk, run, next, change)) ||
           fail(&run->error, STATUS_INTERNAL, "the new file in %s/ takes no record",
                directory_folder_name(&disk->directory, KIND_GRAPH));
}

void disk_withdraw_change(Disk *disk, const Graph *next, const Change *change) {
    TrackedFile *tracked = find_tracked(disk, next);
    cancel_fold(disk, tracked);
    logged_file_withdraw(&tracked->file, snapshot_record_bytes(change));
}

bool disk_remove(Disk *disk, Kind kind, const char *stem, Error *error) {
    TrackedFile *tracked = find_stem(disk, stem);
    cancel_fold(disk, tracked);
    if (!directory_remove(&disk->directory, kind, stem, error)) {
        return doubt(tracked);
    }
    untrack(disk, tracked);
    return true;
}

bool disk_check_writable(const Disk *disk, Error *error) {
    return directory_check_writable(&disk->directory, error);
}

DiskUse disk_use(const Disk *disk) {
    return (DiskUse){
        .bytes = __atomic_load_n(&disk->directory.bytes, __ATOMIC_RELAXED),
        .log_bytes = __atomic_load_n(&disk->directory.log_bytes, __ATOMIC_RELAXED),
        .folds = __atomic_load_n(&disk->folding.folds, __ATOMIC_RELAXED),
        .fold_failures = __atomic_load_n(&disk->folding.failures, __ATOMIC_RELAXED),
        .unread_files = disk->unread_files,
    };
}
