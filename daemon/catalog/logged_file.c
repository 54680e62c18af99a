#include "daemon/catalog/logged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "engine/base/integer.h"

/* A fold copies the records that arrive meanwhile in passes, until few enough are left to copy
 * while appends wait. */
enum { CATCH_UP_PASSES = 4, FEW_BYTES = 1 << 20, COPIED_BYTES = 8 << 20 };

void logged_file_init(LoggedFile *file, Directory *directory, const Graph *graph) {
    FileName stem = directory_stem(directory, graph);
    *file = (LoggedFile){directory, kind_of(graph), .name = file_name(stem.text, SNAPSHOT)};
    pthread_mutex_init(&file->lock, NULL);
}

static void set_log_bytes(LoggedFile *file, uint64_t bytes) {
    __atomic_add_fetch(&file->directory->log_bytes, bytes - file->log_bytes, __ATOMIC_RELAXED);
    file->log_bytes = bytes;
}

void logged_file_destroy(LoggedFile *file) {
    set_log_bytes(file, 0);
    pthread_mutex_destroy(&file->lock);
}

static int folder_of(const LoggedFile *file) {
    return file->directory->folders[file->kind];
}

static void take_no_records(LoggedFile *file) {
    file->left = (struct stat){0};
}

static void remember(LoggedFile *file, int descriptor) {
    if (fstat(descriptor, &file->left) != 0) {
        take_no_records(file);
    }
}

void logged_file_reset(LoggedFile *file) {
    if (fstatat(folder_of(file), file->name.text, &file->left, AT_SYMLINK_NOFOLLOW) != 0) {
        take_no_records(file);
    }
    set_log_bytes(file, 0);
    file->is_in_doubt = false;
}

void logged_file_doubt(LoggedFile *file) {
    file->is_in_doubt = true;
}

static bool is_as_left(const LoggedFile *file, struct stat *status) {
    const struct stat *left = &file->left;
    return fstatat(folder_of(file), file->name.text, status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status->st_ino == left->st_ino && status->st_size == left->st_size &&
           status->st_mtim.tv_sec == left->st_mtim.tv_sec &&
           status->st_mtim.tv_nsec == left->st_mtim.tv_nsec;
}

/* A file with another name, by either kind of link, may be someone's backup. */
static int open_to_change(const LoggedFile *file) {
    struct stat status;
    return is_as_left(file, &status) && status.st_nlink == 1
               ? openat(folder_of(file), file->name.text, O_WRONLY | O_NOFOLLOW | O_CLOEXEC)
               : -1;
}

/* It is synced, so that what was cut off cannot come back behind the next record. */
static bool cut_back(LoggedFile *file, int descriptor, uint64_t bytes) {
    bool is_cut = ftruncate(descriptor, (off_t)bytes) == 0;
    if (is_cut && fsync(descriptor) == 0) {
        remember(file, descriptor);
    } else {
        take_no_records(file);
    }
    return is_cut;
}

/* A last record may be whole but not yet synced, and is about to be served. */
static bool make_log_durable(LoggedFile *file, const SnapshotLog *log) {
    uint64_t tail_bytes = file->left.st_size - log->end;
    int descriptor = open_to_change(file);
    bool is_done = descriptor >= 0 &&
                   (tail_bytes > 0 ? cut_back(file, descriptor, log->end) : fsync(descriptor) == 0);
    directory_refund(file->directory, is_done ? tail_bytes : 0);
    close_if_open(descriptor);
    return is_done;
}

bool logged_file_adopt(LoggedFile *file, const SnapshotLog *log) {
    logged_file_reset(file);
    set_log_bytes(file, log->end - log->begin);
    bool is_bare = log->records == 0 && log->tail == TAIL_NONE;
    bool takes_records = log->takes_records && (is_bare || make_log_durable(file, log));
    if (!takes_records) {
        take_no_records(file);
    }
    return takes_records;
}

static bool end_doubt(LoggedFile *file, Error *error) {
    const char *folder = directory_folder_name(file->directory, file->kind);
    file->is_in_doubt =
        file->is_in_doubt && !directory_sync(file->directory, folder_of(file), folder, error);
    return !file->is_in_doubt;
}

static bool write_record(LoggedFile *file, Run *run, const Change *change, const Graph *next,
                         int descriptor) {
    Directory *directory = file->directory;
    uint64_t bytes = snapshot_record_bytes(change);
    uint64_t end = file->left.st_size;
    if (!directory_check_in_place(directory, file->kind, &run->error) ||
        !end_doubt(file, &run->error) || !directory_charge(directory, bytes, &run->error)) {
        return false;
    }
    if (snapshot_append(run, change, next, descriptor, end) &&
        directory_sync(directory, descriptor, file->name.text, &run->error)) {
        remember(file, descriptor);
        set_log_bytes(file, file->log_bytes + bytes);
        file->appended += bytes;
        return true;
    }
    if (cut_back(file, descriptor, end)) {
        directory_refund(directory, bytes);
        return false;
    }
    error_clear(&run->error);
    directory_fail(directory, "keep, nor undo, the change to", file->name.text, &run->error);
    directory_refund(directory, end + bytes - file_bytes(folder_of(file), file->name.text));
    return false;
}

bool logged_file_append(LoggedFile *file, Run *run, const Change *change, const Graph *next) {
    pthread_mutex_lock(&file->lock);
    int descriptor = open_to_change(file);
    bool is_kept = descriptor >= 0 && write_record(file, run, change, next, descriptor);
    close_if_open(descriptor);
    pthread_mutex_unlock(&file->lock);
    return is_kept;
}

void logged_file_withdraw(LoggedFile *file, uint64_t bytes) {
    int descriptor = open_to_change(file);
    if (descriptor >= 0 && cut_back(file, descriptor, file->left.st_size - bytes)) {
        directory_refund(file->directory, bytes);
        set_log_bytes(file, file->log_bytes - bytes);
        file->appended -= bytes;
    } else {
        take_no_records(file);
    }
    close_if_open(descriptor);
}

typedef struct {
    LoggedFile *file;
    Run *run;
    int old;
    int new;
    uint64_t copied; /* How far into the old file the new one has come. */
    uint64_t charged;
} Fold;

/* Needs the lock. */
static bool check_as_left(const Fold *fold) {
    return is_as_left(fold->file, &(struct stat){0}) ||
           fail(&fold->run->error, STATUS_CONFLICT, "the file is not as the daemon left it");
}

static bool open_old(Fold *fold, uint64_t position) {
    LoggedFile *file = fold->file;
    pthread_mutex_lock(&file->lock);
    if (check_as_left(fold)) {
        fold->copied = file->left.st_size - (file->appended - position);
        fold->old = openat(folder_of(file), file->name.text, O_RDONLY | O_CLOEXEC);
    }
    pthread_mutex_unlock(&file->lock);
    return fold->old >= 0 ||
           directory_fail(file->directory, "open", file->name.text, &fold->run->error);
}

static bool charge(Fold *fold, uint64_t bytes) {
    bool has_room = directory_charge(fold->file->directory, bytes, &fold->run->error);
    fold->charged += has_room ? bytes : 0;
    return has_room;
}

static bool write_graph(Fold *fold, const Graph *graph) {
    const Directory *directory = fold->file->directory;
    Error *error = &fold->run->error;
    if (!charge(fold, snapshot_bytes(graph))) {
        return false;
    }
    fold->new = directory_create(directory, fold->file->kind, FOLDED, error);
    return fold->new >= 0 && snapshot_write(fold->run, graph, fold->new) &&
           directory_sync(directory, fold->new, FOLDED, error) &&
           (lseek(fold->new, 0, SEEK_END) >= 0 ||
            directory_fail(directory, "write", FOLDED, error));
}

/* Copies and syncs the records up to `end` in the old file. */
static bool copy_records(Fold *fold, uint64_t end) {
    const Directory *directory = fold->file->directory;
    Error *error = &fold->run->error;
    if (fold->copied == end) {
        return true;
    }
    if (!charge(fold, end - fold->copied)) {
        return false;
    }
    while (fold->copied < end && run_continues(fold->run)) {
        off_t from = (off_t)fold->copied;
        errno = EIO; /* For a file that has been cut short. */
        ssize_t count = TEMP_FAILURE_RETRY(
            sendfile(fold->new, fold->old, &from, min_u64(end - fold->copied, COPIED_BYTES)));
        if (count <= 0) {
            return directory_fail(directory, "copy records to", FOLDED, error);
        }
        fold->copied += count;
    }
    return !failed(error) && directory_sync(directory, fold->new, FOLDED, error);
}

static bool catch_up(Fold *fold) {
    LoggedFile *file = fold->file;
    for (int pass = 0; pass < CATCH_UP_PASSES; pass++) {
        pthread_mutex_lock(&file->lock);
        uint64_t end = file->left.st_size;
        pthread_mutex_unlock(&file->lock);
        if (end <= fold->copied + FEW_BYTES) {
            break;
        }
        if (!copy_records(fold, end)) {
            return false;
        }
    }
    return true;
}

static bool take_over(Fold *fold, const Graph *graph, uint64_t position) {
    LoggedFile *file = fold->file;
    pthread_mutex_lock(&file->lock);
    uint64_t old_bytes = file->left.st_size;
    bool is_in_place = check_as_left(fold) && copy_records(fold, old_bytes) &&
                       directory_put_in_place(file->directory, graph, FOLDED, &fold->run->error);
    if (is_in_place) {
        directory_refund(file->directory, old_bytes);
        remember(file, fold->new);
        set_log_bytes(file, file->appended - position);
    }
    file->is_in_doubt = !is_in_place;
    pthread_mutex_unlock(&file->lock);
    return is_in_place;
}

bool logged_file_fold(LoggedFile *file, Run *run, const Graph *graph, uint64_t position) {
    Fold fold = {file, run, .old = -1, .new = -1};
    bool is_folded = open_old(&fold, position) && write_graph(&fold, graph) && catch_up(&fold) &&
                     take_over(&fold, graph, position);
    if (!is_folded) {
        unlinkat(folder_of(file), FOLDED, 0);
        directory_refund(file->directory, fold.charged);
    }
    close_if_open(fold.new);
    close_if_open(fold.old); /* This frees its blocks, which no append should wait for. */
    return is_folded;
}
