#include "engine/base/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const void *module_load(const char *name, const char *symbol, char *why, size_t why_size) {
    char program[PATH_MAX] = "";
    char path[PATH_MAX + 64];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        snprintf(why, why_size, "the daemon cannot find its own folder: %m");
        return NULL;
    }
    const char *folder = dirname(program);
    const char *last = strrchr(folder, '/');
    bool is_installed = last && strcmp(last, "/bin") == 0;
    snprintf(path, sizeof path, "%s/%s%s/module.so", folder, is_installed ? "../lib/sparsed/" : "",
             name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const void *module = library ? dlsym(library, symbol) : NULL;
    if (!module) {
        snprintf(why, why_size, "%s", dlerror());
    }
    return module;
}
