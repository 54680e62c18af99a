#include "daemon/catalog/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char PROBE[] = ".probe" PARTIAL;

const char *const FOLDERS[KIND_ANY] = {
    [KIND_GRAPH] = "graphs", [KIND_VECTOR] = "vectors", [KIND_TABLE] = "tables"};

FileName file_name(const char *name, const char *suffix) {
    FileName file;
    if (snprintf(file.text, sizeof file.text, "%s%s", name, suffix) >= (int)sizeof file.text) {
        file.text[0] = '\0'; /* Cut short, it could be another file's name. */
    }
    return file;
}

FileName parts_folder_name(int part) {
    FileName folder;
    snprintf(folder.text, sizeof folder.text, PARTS "/%d", part);
    return folder;
}

FileName set_name(const char *name, uint64_t set) {
    FileName stem;
    snprintf(stem.text, sizeof stem.text, "%s.%016" PRIx64, name, set);
    return stem;
}

static bool holds_parts(const Directory *directory) {
    return directory->parts_folder.text[0] != '\0';
}

const char *directory_folder_name(const Directory *directory, Kind kind) {
    return holds_parts(directory) ? directory->parts_folder.text : FOLDERS[kind];
}

FileName directory_stem(const Directory *directory, const Graph *graph) {
    return holds_parts(directory) ? set_name(graph->name, graph->stored_set)
                                  : file_name(graph->name, "");
}

bool directory_fail(const Directory *directory, const char *action, const char *name,
                    Error *error) {
    Status status = errno == ENOSPC || errno == EDQUOT ? STATUS_NO_SPACE : STATUS_INTERNAL;
    return fail(error, status, "cannot %s %s in the data directory %s: %m", action, name,
                directory->path);
}

static int open_folder(int parent, const char *name) {
    if (mkdirat(parent, name, FOLDER_MODE) != 0 && errno != EEXIST) {
        return -1;
    }
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* The directory's own lock cannot be removed, and the file's reaches other machines over NFS. */
static bool take_lock(Directory *directory, int folder, Error *error) {
    directory->lock = openat(folder, "lock", O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (directory->lock >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0 &&
        flock(directory->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return fail(error, STATUS_CONFLICT,
                    "another sparsed is using the data directory %s; stop it or choose another",
                    directory->path);
    }
    return directory_fail(directory, "take", "the lock", error);
}

/* The folder may be new, so its own entry must reach the disk too. */
static bool sync_with_parent(int folder) {
    int parent = openat(folder, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return fsync(folder) == 0;
}

static bool open_parts_folder(Directory *directory, int rank, Error *error) {
    directory->parts_folder = parts_folder_name(rank);
    const char *name = directory->parts_folder.text;
    mkdirat(directory->root, PARTS, FOLDER_MODE);
    int folder = directory->folders[KIND_GRAPH] = open_folder(directory->root, name);
    if (folder < 0) {
        return directory_fail(directory, "open", name, error);
    }
    return take_lock(directory, folder, error) &&
           ((sync_with_parent(folder) && sync_with_parent(directory->root)) ||
            directory_fail(directory, "sync", name, error));
}

bool directory_open(Directory *directory, const char *path, int rank, uint64_t max_bytes,
                    Error *error) {
    *directory =
        (Directory){.path = path, .lock = -1, .max_bytes = max_bytes ? max_bytes : UINT64_MAX};
    for (Kind kind = 0; kind < KIND_ANY; kind++) {
        directory->folders[kind] = -1;
    }
    directory->root = open_folder(AT_FDCWD, directory->path);
    if (directory->root < 0) {
        return fail(error, STATUS_INVALID, "cannot use --data-dir %s: %m", directory->path);
    }
    if (rank > 0) {
        return open_parts_folder(directory, rank, error);
    }
    if (!take_lock(directory, directory->root, error)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        directory->folders[i] = open_folder(directory->root, FOLDERS[i]);
        if (directory->folders[i] < 0) {
            return directory_fail(directory, "open", FOLDERS[i], error);
        }
        /* A crash may have come between a rename and its sync, and records are about to follow. */
        if (!directory_sync(directory, directory->folders[i], FOLDERS[i], error)) {
            return false;
        }
    }
    return sync_with_parent(directory->root) ||
           directory_fail(directory, "sync", "the folders", error);
}

void close_if_open(int descriptor) {
    if (descriptor >= 0) {
        close(descriptor);
    }
}

void directory_close(Directory *directory) {
    for (Kind kind = 0; kind < KIND_ANY; kind++) {
        close_if_open(directory->folders[kind]);
    }
    close_if_open(directory->lock);
    close_if_open(directory->root);
}

uint64_t file_bytes(int folder, const char *file) {
    struct stat status;
    return fstatat(folder, file, &status, 0) == 0 ? (uint64_t)status.st_size : 0;
}

bool directory_list(const Directory *directory, const char *folder, FileList *list, Error *error) {
    int count = scandirat(directory->root, folder, &list->entries, NULL, NULL);
    list->count = count > 0 ? count : 0;
    return count >= 0 || errno == ENOENT || errno == ENOTDIR ||
           directory_fail(directory, "list", folder, error);
}

void file_list_free(FileList *list) {
    for (int i = 0; i < list->count; i++) {
        free(list->entries[i]);
    }
    free(list->entries);
}

int directory_create(const Directory *directory, Kind kind, const char *file, Error *error) {
    int descriptor =
        openat(directory->folders[kind], file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, FILE_MODE);
    if (descriptor < 0) {
        directory_fail(directory, "create", file, error);
    }
    return descriptor;
}

bool directory_sync(const Directory *directory, int descriptor, const char *file, Error *error) {
    return fsync(descriptor) == 0 || directory_fail(directory, "sync", file, error);
}

void directory_refund(Directory *directory, uint64_t bytes) {
    __atomic_sub_fetch(&directory->bytes, bytes, __ATOMIC_RELAXED);
}

bool directory_charge(Directory *directory, uint64_t bytes, Error *error) {
    uint64_t before = __atomic_fetch_add(&directory->bytes, bytes, __ATOMIC_RELAXED);
    if (before + bytes <= directory->max_bytes) {
        return true;
    }
    directory_refund(directory, bytes);
    return fail(error, STATUS_NO_SPACE,
                "it needs %" PRIu64 " bytes of disk, and %" PRIu64 " of --max-disk's %" PRIu64
                " are in use; delete a graph or raise the limit",
                bytes, before, directory->max_bytes);
}

bool directory_check_absent(const Directory *directory, const char *file, Error *error) {
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        if (faccessat(directory->folders[i], file, F_OK, 0) == 0) {
            return fail(error, STATUS_CONFLICT,
                        "the data directory has a %s/%s that was not loaded (the log says why); "
                        "choose another name, or have that file moved away",
                        FOLDERS[i], file);
        }
    }
    return true;
}

bool directory_check_in_place(const Directory *directory, Kind kind, Error *error) {
    char path[PATH_MAX];
    const char *folder = directory_folder_name(directory, kind);
    snprintf(path, sizeof path, "%s/%s", directory->path, folder);
    struct stat named;
    struct stat held;
    return (stat(path, &named) == 0 && fstat(directory->folders[kind], &held) == 0 &&
            named.st_dev == held.st_dev && named.st_ino == held.st_ino) ||
           fail(error, STATUS_NOT_WRITABLE,
                "the data directory's %s/ is no longer where it was at start; put it back, or "
                "restart the daemon",
                folder);
}

/* Syncs a change to a name's file, or else undoes it, so that a restart finds what is served. */
static bool sync_or_undo(const Directory *directory, Kind kind, const char *stem, bool had_file,
                         Error *error) {
    int folder = directory->folders[kind];
    FileName final = file_name(stem, SNAPSHOT);
    FileName previous = file_name(stem, PREVIOUS);
    if (fsync(folder) == 0) {
        unlinkat(folder, previous.text, 0);
        return true;
    }
    int cause = errno;
    bool is_undone = (had_file ? renameat(folder, previous.text, folder, final.text)
                               : unlinkat(folder, final.text, 0)) == 0;
    fsync(folder);
    errno = cause;
    return directory_fail(directory, is_undone ? "sync" : "sync, nor undo, the change to",
                          final.text, error);
}

/* Returns whether the name has a file. */
static bool keep_previous(int folder, const char *name) {
    FileName previous = file_name(name, PREVIOUS);
    unlinkat(folder, previous.text, 0);
    return linkat(folder, file_name(name, SNAPSHOT).text, folder, previous.text, 0) == 0 ||
           errno != ENOENT;
}

bool directory_put_in_place(const Directory *directory, const Graph *graph, const char *partial,
                            Error *error) {
    if (!directory_check_in_place(directory, kind_of(graph), error)) {
        return false;
    }
    int folder = directory->folders[kind_of(graph)];
    FileName stem = directory_stem(directory, graph);
    bool had_file = keep_previous(folder, stem.text);
    if (renameat(folder, partial, folder, file_name(stem.text, SNAPSHOT).text) != 0) {
        directory_fail(directory, "rename", partial, error);
        unlinkat(folder, file_name(stem.text, PREVIOUS).text, 0);
        return false;
    }
    return sync_or_undo(directory, kind_of(graph), stem.text, had_file, error);
}

bool directory_remove(Directory *directory, Kind kind, const char *stem, Error *error) {
    int folder = directory->folders[kind];
    FileName file = file_name(stem, SNAPSHOT);
    uint64_t bytes = file_bytes(folder, file.text);
    if (!directory_check_in_place(directory, kind, error)) {
        return false;
    }
    bool had_file = renameat(folder, file.text, folder, file_name(stem, PREVIOUS).text) == 0;
    if (!had_file && errno != ENOENT) {
        return directory_fail(directory, "delete", file.text, error);
    }
    if (!sync_or_undo(directory, kind, stem, had_file, error)) {
        return false;
    }
    directory_refund(directory, bytes);
    return true;
}

/* Anyone may ask, so the message leaves out the directory's path. */
static bool probe_folder(const Directory *directory, Kind kind, Error *error) {
    int folder = directory->folders[kind];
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

bool directory_check_writable(const Directory *directory, Error *error) {
    for (Kind kind = KIND_GRAPH; kind < KIND_ANY; kind++) {
        if (!directory_check_in_place(directory, kind, error) ||
            !probe_folder(directory, kind, error)) {
            return false;
        }
    }
    return true;
}
