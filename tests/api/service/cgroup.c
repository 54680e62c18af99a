/* Preloaded into a daemon under test, which then reads its cgroup's files from under $CGROUP_ROOT.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
FILE *fopen(const char *path, const char *mode) {
    char moved[PATH_MAX];
    snprintf(moved, sizeof moved, "%s%s", getenv("CGROUP_ROOT"), path);
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next(strstr(path, "/cgroup") ? moved : path, mode);
}
