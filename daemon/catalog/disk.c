#include "daemon/catalog/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "engine/io/snapshot.h"
#include "proto/request/request.h"

static const char SNAPSHOT[] = ".snapshot";
static const char PARTIAL[] = ".partial";
static const char PREVIOUS[] = ".previous";
static const char PROBE[] = ".probe.partial"; /* No name starts with a dot. */
static const char DAMAGED[] = "damaged";
static const char *const FOLDERS[] = {[KIND_GRAPH] = "graphs", [KIND_VECTOR] = "vectors"};

enum { FOLDER_MODE = 0750, FILE_MODE = 0640 };

struct Disk {
    const char *path;
    int root;
    int lock;
    int folders[COUNT_OF(FOLDERS)];
    uint64_t max_bytes;
    uint64_t bytes; /* Atomic. Counts files that are still being written. */
    uint64_t unread_files;
};

typedef struct {
    char text[NAME_MAX + 1];
} FileName;

static FileName file_name(const char *name, const char *suffix) {
    FileName file;
    snprintf(file.text, sizeof file.text, "%s%s", name, suffix);
    return file;
}

static bool fail_io(const Disk *disk, const char *action, const char *name, Error *error) {
    Status status = errno == ENOSPC || errno == EDQUOT ? STATUS_NO_SPACE : STATUS_INTERNAL;
    return fail(error, status, "cannot %s %s in the data directory %s: %m", action, name,
                disk->path);
}

static int open_folder(int parent, const char *name) {
    if (mkdirat(parent, name, FOLDER_MODE) != 0 && errno != EEXIST) {
        return -1;
    }
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* The directory's own lock cannot be removed, and the file's reaches other machines over NFS. */
static bool take_lock(Disk *disk, Error *error) {
    disk->lock = openat(disk->root, "lock", O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (disk->lock >= 0 && flock(disk->root, LOCK_EX | LOCK_NB) == 0 &&
        flock(disk->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return fail(error, STATUS_CONFLICT,
                    "another sparsed is using the data directory %s; stop it or choose another",
                    disk->path);
    }
    return fail_io(disk, "take", "the lock", error);
}

/* The directory may be new, so its own entry must reach the disk too. */
static bool sync_root(const Disk *disk) {
    int parent = openat(disk->root, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return fsync(disk->root) == 0;
}

static bool prepare(Disk *disk, Error *error) {
    disk->root = open_folder(AT_FDCWD, disk->path);
    if (disk->root < 0) {
        return fail(error, STATUS_INVALID, "cannot use --data-dir %s: %m", disk->path);
    }
    if (!take_lock(disk, error)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        disk->folders[i] = open_folder(disk->root, FOLDERS[i]);
        if (disk->folders[i] < 0) {
            return fail_io(disk, "open", FOLDERS[i], error);
        }
    }
    return sync_root(disk) || fail_io(disk, "sync", "the folders", error);
}

Disk *disk_open(const char *path, uint64_t max_bytes, Error *error) {
    Disk *disk = malloc(sizeof *disk);
    if (!disk) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the data directory");
        return NULL;
    }
    *disk = (Disk){.path = path, .root = -1, .lock = -1, .folders = {-1, -1}};
    disk->max_bytes = max_bytes ? max_bytes : UINT64_MAX;
    if (!prepare(disk, error)) {
        disk_close(disk);
        return NULL;
    }
    return disk;
}

void disk_close(Disk *disk) {
    if (!disk) {
        return;
    }
    int descriptors[] = {disk->folders[0], disk->folders[1], disk->lock, disk->root};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    free(disk);
}

static uint64_t file_bytes(int folder, const char *file) {
    struct stat status;
    return fstatat(folder, file, &status, 0) == 0 ? (uint64_t)status.st_size : 0;
}

static void refund(Disk *disk, uint64_t bytes) {
    __atomic_sub_fetch(&disk->bytes, bytes, __ATOMIC_RELAXED);
}

static bool charge(Disk *disk, uint64_t bytes, Error *error) {
    uint64_t before = __atomic_fetch_add(&disk->bytes, bytes, __ATOMIC_RELAXED);
    if (before + bytes <= disk->max_bytes) {
        return true;
    }
    refund(disk, bytes);
    return fail(error, STATUS_NO_SPACE,
                "it needs %" PRIu64 " bytes of disk, and %" PRIu64 " of --max-disk's %" PRIu64
                " are in use; delete a graph or raise the limit",
                bytes, before, disk->max_bytes);
}

static bool write_synced(Disk *disk, Run *run, const Graph *graph, const char *file) {
    int descriptor = openat(disk->folders[kind_of(graph)], file,
                            O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE);
    if (descriptor < 0) {
        return fail_io(disk, "create", file, &run->error);
    }
    bool is_written = snapshot_write(run, graph, descriptor) &&
                      (fsync(descriptor) == 0 || fail_io(disk, "sync", file, &run->error));
    close(descriptor);
    return is_written;
}

static bool check_absent(const Disk *disk, const char *file, Error *error) {
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        if (faccessat(disk->folders[i], file, F_OK, 0) == 0) {
            return fail(error, STATUS_CONFLICT,
                        "the data directory has a %s/%s that was not loaded (the log says why); "
                        "choose another name, or have that file moved away",
                        FOLDERS[i], file);
        }
    }
    return true;
}

/* What is written to a folder that has been moved or replaced is not there at the next start. */
static bool check_in_place(const Disk *disk, Kind kind, Error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", disk->path, FOLDERS[kind]);
    struct stat named;
    struct stat held;
    return (stat(path, &named) == 0 && fstat(disk->folders[kind], &held) == 0 &&
            named.st_dev == held.st_dev && named.st_ino == held.st_ino) ||
           fail(error, STATUS_NOT_WRITABLE,
                "the data directory's %s/ is no longer where it was at start; put it back, or "
                "restart the daemon",
                FOLDERS[kind]);
}

/* Syncs a change to a name's file, or else undoes it, so that a restart finds what is served. */
static bool sync_or_undo(const Disk *disk, const Graph *graph, bool had_file, Error *error) {
    int folder = disk->folders[kind_of(graph)];
    FileName final = file_name(graph->name, SNAPSHOT);
    FileName previous = file_name(graph->name, PREVIOUS);
    if (fsync(folder) == 0) {
        unlinkat(folder, previous.text, 0);
        return true;
    }
    int cause = errno;
    bool is_undone = (had_file ? renameat(folder, previous.text, folder, final.text)
                               : unlinkat(folder, final.text, 0)) == 0;
    fsync(folder);
    errno = cause;
    return fail_io(disk, is_undone ? "sync" : "sync, nor undo, the change to", final.text, error);
}

/* Returns whether the name has a file. */
static bool keep_previous(int folder, const char *name) {
    FileName previous = file_name(name, PREVIOUS);
    unlinkat(folder, previous.text, 0);
    return linkat(folder, file_name(name, SNAPSHOT).text, folder, previous.text, 0) == 0 ||
           errno != ENOENT;
}

static bool put_in_place(const Disk *disk, const Graph *graph, Error *error) {
    int folder = disk->folders[kind_of(graph)];
    FileName partial = file_name(graph->name, PARTIAL);
    bool had_file = keep_previous(folder, graph->name);
    if (renameat(folder, partial.text, folder, file_name(graph->name, SNAPSHOT).text) != 0) {
        fail_io(disk, "rename", partial.text, error);
        unlinkat(folder, file_name(graph->name, PREVIOUS).text, 0);
        return false;
    }
    return sync_or_undo(disk, graph, had_file, error);
}

bool disk_save(Disk *disk, Run *run, const Graph *graph, bool replaces) {
    int folder = disk->folders[kind_of(graph)];
    FileName final = file_name(graph->name, SNAPSHOT);
    FileName partial = file_name(graph->name, PARTIAL);
    uint64_t old_bytes = file_bytes(folder, final.text);
    uint64_t new_bytes = snapshot_bytes(graph);
    if ((!replaces && !check_absent(disk, final.text, &run->error)) ||
        !charge(disk, new_bytes, &run->error)) {
        return false;
    }
    bool is_in_place = write_synced(disk, run, graph, partial.text) &&
                       check_in_place(disk, kind_of(graph), &run->error) &&
                       put_in_place(disk, graph, &run->error);
    if (!is_in_place) {
        unlinkat(folder, partial.text, 0);
        refund(disk, new_bytes);
        return false;
    }
    refund(disk, old_bytes);
    return true;
}

bool disk_save_change(Disk *disk, Run *run, const Graph *next, const Change *change) {
    (void)change;
    return disk_save(disk, run, next, true);
}

bool disk_remove(Disk *disk, const Graph *graph, Error *error) {
    int folder = disk->folders[kind_of(graph)];
    FileName file = file_name(graph->name, SNAPSHOT);
    uint64_t bytes = file_bytes(folder, file.text);
    if (!check_in_place(disk, kind_of(graph), error)) {
        return false;
    }
    bool had_file = renameat(folder, file.text, folder, file_name(graph->name, PREVIOUS).text) == 0;
    if (!had_file && errno != ENOENT) {
        return fail_io(disk, "delete", file.text, error);
    }
    if (!sync_or_undo(disk, graph, had_file, error)) {
        return false;
    }
    refund(disk, bytes);
    return true;
}

/* Anyone may ask, so the message leaves out the directory's path. */
static bool probe_folder(const Disk *disk, Kind kind, Error *error) {
    int folder = disk->folders[kind];
    int descriptor = openat(folder, PROBE, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);
    bool is_written = (descriptor >= 0 && write(descriptor, "\n", 1) == 1) ||
                      fail(error, STATUS_NOT_WRITABLE,
                           "cannot write in the data directory's %s/: %m", FOLDERS[kind]);
    if (descriptor >= 0) {
        close(descriptor);
        unlinkat(folder, PROBE, 0);
    }
    return is_written;
}

bool disk_check_writable(const Disk *disk, Error *error) {
    for (Kind kind = KIND_GRAPH; kind < KIND_ANY; kind++) {
        if (!check_in_place(disk, kind, error) || !probe_folder(disk, kind, error)) {
            return false;
        }
    }
    return true;
}

DiskUse disk_use(const Disk *disk) {
    return (DiskUse){__atomic_load_n(&disk->bytes, __ATOMIC_RELAXED), disk->unread_files};
}

typedef struct {
    Disk *disk;
    Engine *engine;
    const Log *log;
    Acceptor *accept;
    void *context;
    DedupTable *dedup;
} Restore;

/* Whether `file` is a valid name followed by `suffix`. */
static bool split_name(const char *file, const char *suffix, FileName *name) {
    const char *dot = strrchr(file, '.');
    if (!dot || strcmp(dot, suffix) != 0) {
        return false;
    }
    snprintf(name->text, sizeof name->text, "%.*s", (int)(dot - file), file);
    return name_is_valid(name->text);
}

/* The file's name is the graph's, so that a copied file is a second graph. */
static bool restore_file(const Restore *restore, Run *run, Kind kind, const char *file,
                         const char *name) {
    int descriptor = openat(restore->disk->folders[kind], file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return fail_io(restore->disk, "open", file, &run->error);
    }
    SCOPED_GRAPH *graph = snapshot_read(run, descriptor, restore->dedup);
    close(descriptor);
    if (!graph) {
        return false;
    }
    if (kind_of(graph) != kind) {
        return fail(&run->error, STATUS_CONFLICT, "it belongs in %s/", FOLDERS[kind_of(graph)]);
    }
    snprintf(graph->name, sizeof graph->name, "%.*s", MAX_NAME_LENGTH, name);
    return restore->accept(restore->context, graph, &run->error);
}

static bool set_aside(const Disk *disk, Kind kind, const char *file, char path[PATH_MAX]) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(path, PATH_MAX, "%s/%s.%lld.%09ld", DAMAGED, file, (long long)now.tv_sec, now.tv_nsec);
    mkdirat(disk->root, DAMAGED, FOLDER_MODE);
    return renameat(disk->folders[kind], file, disk->root, path) == 0;
}

static void restore_or_report(const Restore *restore, Kind kind, const char *file,
                              const char *name) {
    Disk *disk = restore->disk;
    Run run;
    run_begin_on_host(&run, restore->engine);
    bool is_restored = restore_file(restore, &run, kind, file, name);
    run_end(&run);
    char path[PATH_MAX];
    if (run.error.status == STATUS_BAD_FILE && set_aside(disk, kind, file, path)) {
        log_error(restore->log, "%s/%s is damaged, and was moved to %s/%s: %s", FOLDERS[kind], file,
                  disk->path, path, run.error.message);
    } else if (!is_restored) {
        disk->unread_files++;
        log_error(restore->log, "%s/%s was not loaded, and is left alone: %s", FOLDERS[kind], file,
                  run.error.message);
    }
    disk->bytes += file_bytes(disk->folders[kind], file);
}

static bool restore_folder(const Restore *restore, Kind kind, Error *error) {
    int folder = restore->disk->folders[kind];
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, NULL, alphasort);
    if (count < 0) {
        return fail_io(restore->disk, "list", FOLDERS[kind], error);
    }
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        FileName name;
        if (split_name(file, SNAPSHOT, &name)) {
            restore_or_report(restore, kind, file, name.text);
        } else if (split_name(file, PARTIAL, &name) || split_name(file, PREVIOUS, &name)) {
            unlinkat(folder, file, 0); /* Left by a change that was under way. */
        }
        free(entries[i]);
    }
    free(entries);
    return true;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* They count at every start, until someone has dealt with them. */
static void report_damaged(Disk *disk, const Log *log) {
    struct dirent **entries = NULL;
    int count = scandirat(disk->root, DAMAGED, &entries, is_visible, NULL);
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    if (count > 0) {
        disk->unread_files += (uint64_t)count;
        log_error(
            log,
            "%s/%s holds %d of the stored files; restore each from a backup, and delete it there",
            disk->path, DAMAGED, count);
    }
}

bool disk_restore(Disk *disk, Engine *engine, const Log *log, Acceptor *accept, void *context,
                  Error *error) {
    CLEANUP(dedup_free) DedupTable dedup = {0};
    Restore restore = {disk, engine, log, accept, context, &dedup};
    bool is_read =
        restore_folder(&restore, KIND_GRAPH, error) && restore_folder(&restore, KIND_VECTOR, error);
    report_damaged(disk, log);
    return is_read;
}
