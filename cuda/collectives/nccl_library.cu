#include "cuda/collectives/nccl_library.cuh"

#include <dlfcn.h>
#include <stdio.h>

template <class Function> static bool find(void *library, const char *name, Function *function) {
    *function = reinterpret_cast<Function>(dlsym(library, name));
    return *function != nullptr;
}

static Nccl load() {
    Nccl loaded = {};
    void *library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    bool found = library && find(library, "ncclGetUniqueId", &loaded.get_unique_id) &&
                 find(library, "ncclCommInitRankConfig", &loaded.init_rank) &&
                 find(library, "ncclCommGetAsyncError", &loaded.get_async_error) &&
                 find(library, "ncclCommAbort", &loaded.abort) &&
                 find(library, "ncclGroupStart", &loaded.group_start) &&
                 find(library, "ncclGroupEnd", &loaded.group_end) &&
                 find(library, "ncclBroadcast", &loaded.broadcast) &&
                 find(library, "ncclSend", &loaded.send) &&
                 find(library, "ncclRecv", &loaded.receive) &&
                 find(library, "ncclGetErrorString", &loaded.error_string);
    if (!found) {
        snprintf(loaded.problem, sizeof loaded.problem,
                 "NCCL 2.14 or later could not be loaded: %.110s", dlerror());
    }
    return loaded;
}

const Nccl &nccl() {
    static const Nccl loaded = load();
    return loaded;
}
