#include "daemon/catalog/disk.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/catalog/folding.h"
#include "daemon/catalog/restore.h"

/* A file that may have a log. Any other is written anew at its next change. */
typedef struct {
    char name[MAX_NAME_LENGTH + 1]; /* First, so that it is a key for the rest. */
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

static TrackedFile *find_tracked(Disk *disk, const char *name) {
    pthread_mutex_lock(&disk->lock);
    TrackedFile **node = tfind(name, &disk->tracked, compare_names);
    TrackedFile *tracked = node ? *node : NULL;
    pthread_mutex_unlock(&disk->lock);
    return tracked;
}

/* NULL for a vector, or if there is no memory. */
static TrackedFile *track(Disk *disk, const Graph *graph) {
    TrackedFile *tracked = graph_is_vector(graph) ? NULL : calloc(1, sizeof *tracked);
    if (!tracked) {
        return NULL;
    }
    memcpy(tracked->name, graph->name, sizeof tracked->name);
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

Disk *disk_open(const char *path, uint64_t max_bytes, Error *error) {
    Disk *disk = calloc(1, sizeof *disk);
    if (!disk) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the data directory");
        return NULL;
    }
    pthread_mutex_init(&disk->lock, NULL);
    folding_init(&disk->folding);
    if (!directory_open(&disk->directory, path, max_bytes, error)) {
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

typedef struct {
    Disk *disk;
    Acceptor *accept;
    void *context;
} Offer;

static bool offer_and_track(void *context, Graph *graph, const SnapshotLog *log, Error *error) {
    const Offer *offer = context;
    if (!offer->accept(offer->context, graph, error)) {
        return false;
    }
    TrackedFile *tracked = track(offer->disk, graph);
    if (tracked && logged_file_adopt(&tracked->file, log)) {
        folding_count(&offer->disk->folding, &tracked->ticket, graph,
                      (LogGrowth){log->records, log->rebuilds, log->end - log->begin});
    }
    return true;
}

bool disk_restore(Disk *disk, Engine *engine, const Log *log, Acceptor *accept, void *context,
                  Error *error) {
    Offer offer = {disk, accept, context};
    Restore restore = {&disk->directory, engine, log, offer_and_track, .context = &offer};
    bool is_read = restore_directory(&restore, error);
    disk->unread_files = restore.unread_files;
    return is_read && folding_start(&disk->folding, engine, log, error);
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
    FileName final = file_name(graph->name, SNAPSHOT);
    FileName partial = file_name(graph->name, PARTIAL);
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
    TrackedFile *tracked = find_tracked(disk, graph->name);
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

bool disk_save_change(Disk *disk, Run *run, Graph *next, const Change *change) {
    TrackedFile *tracked = find_tracked(disk, next->name);
    if (!tracked || !logged_file_append(&tracked->file, run, change, next)) {
        return !failed(&run->error) && disk_save(disk, run, next, true);
    }
    folding_count(&disk->folding, &tracked->ticket, next,
                  (LogGrowth){1, change_rebuilt(next), snapshot_record_bytes(change)});
    return true;
}

bool disk_remove(Disk *disk, const Graph *graph, Error *error) {
    TrackedFile *tracked = find_tracked(disk, graph->name);
    cancel_fold(disk, tracked);
    if (!directory_remove(&disk->directory, graph, error)) {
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
