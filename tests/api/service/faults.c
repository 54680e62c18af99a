/* Preloaded into a daemon under test. Each fault is on while a file of its name is in $FAULTS. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_on(const char *fault) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), fault);
    return access(path, F_OK) == 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int fsync(int descriptor) {
    while (is_on("endless-sync")) {
        usleep(1000);
    }
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode) && is_on("folder-sync")) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(SYS_fsync, descriptor);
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
