/* Every simulated card can reach every other. */
#include "tests/cuda_sim/device.h"

#include <dlfcn.h>

void sim::wait_for_whole_card(const char *call) {
    void *nccl = dlopen("libnccl.so.2", RTLD_NOW | RTLD_NOLOAD);
    void *unfinished = nccl ? dlsym(nccl, "nccl_sim_unfinished_broadcasts") : nullptr;
    if (unfinished && reinterpret_cast<int (*)()>(unfinished)() > 0) {
        die("%s was called during a collective, which it can deadlock", call);
    }
}

static bool exists(int device) {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && device >= 0 && device < count;
}

cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int peer) {
    *possible = device != peer;
    return sim::record(exists(device) && exists(peer) ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t, const cudaMemAccessDesc *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (list[i].location.type != cudaMemLocationTypeDevice || !exists(list[i].location.id)) {
            return sim::record(cudaErrorInvalidValue);
        }
    }
    return sim::health();
}

cudaError_t cudaMemcpyPeerAsync(void *destination, int destination_device, const void *source,
                                int source_device, size_t bytes, cudaStream_t stream) {
    if (!exists(destination_device) || !exists(source_device)) {
        return sim::record(cudaErrorInvalidDevice);
    }
    if (destination_device == sim::setting("CUDA_SIM_LOSSY_DEVICE", -1)) {
        bytes -= bytes > 0;
    }
    return cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToDevice, stream);
}
