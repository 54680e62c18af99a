/* Preloaded into a daemon under test. Each fault is on while a file of its name is in $FAULTS. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX];
} FaultPath;

static FaultPath path_of(const char *fault) {
    FaultPath path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("FAULTS"), fault);
    return path;
}

static bool is_on(const char *fault) {
    return access(path_of(fault).text, F_OK) == 0;
}

static bool is_a_folds(int descriptor) {
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/.fold.partial");
}

/* No fault: the file `syncs` gains a byte for each. */
static void count_sync(void) {
    int tally = open(path_of("syncs").text, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (tally >= 0 && (write(tally, ".", 1) != 1 || close(tally) != 0)) {
        abort();
    }
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int fsync(int descriptor) {
    count_sync();
    while (is_on("endless-sync") || (is_on("endless-fold") && is_a_folds(descriptor))) {
        usleep(1000);
    }
    struct stat status;
    bool is_folder = fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_on(is_folder ? "folder-sync" : "file-sync") || unlink(path_of("next-sync").text) == 0) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(SYS_fsync, descriptor);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int ftruncate(int descriptor, off_t bytes) {
    if (is_on("truncate")) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(SYS_ftruncate, descriptor, bytes);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
void *realloc(void *memory, size_t bytes) {
    if (bytes > 1 << 20 && is_on("large-realloc")) {
        errno = ENOMEM;
        return NULL;
    }
    void *(*next)(void *, size_t) = dlsym(RTLD_NEXT, "realloc");
    return next(memory, bytes);
}

/* An array of 12,345 int64 values, with the engine's header. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
void *malloc(size_t bytes) {
    while (bytes == 12345 * 8 + 16 && is_on("endless-array")) {
        usleep(1000);
    }
    static void *(*next)(size_t);
    if (!next) {
        next = dlsym(RTLD_NEXT, "malloc");
    }
    return next(bytes);
}
