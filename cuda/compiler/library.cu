#include "cuda/compiler/library.cuh"

#include "cuda/device/launch_lock.cuh"

// The runtime has loaded libraries since CUDA 12.8. The stand-in for it does not.
#if defined(__NVCC__) && CUDART_VERSION >= 12080

const char *why_no_compiler() {
    return nvrtc_open(CUDART_VERSION / 1000);
}

static cudaError_t load(KernelLibrary *library) {
    cudaLibrary_t handle = nullptr;
    cudaError_t status = cudaLibraryLoadData(&handle, library->cubin.image, nullptr, nullptr, 0,
                                             nullptr, nullptr, 0);
    if (status != cudaSuccess) {
        return status;
    }
    library->handle = handle;
    cudaKernel_t kernel = nullptr;
    status = cudaLibraryGetKernel(&kernel, handle, library->cubin.symbol);
    library->kernel = kernel;
    // Loading is lazy. This has it done now, and not by the first job.
    cudaFuncAttributes attributes;
    return status == cudaSuccess
               ? cudaFuncGetAttributes(&attributes, static_cast<const void *>(library->kernel))
               : status;
}

bool open_library(Device *device, const char *source, const char *instance, KernelLibrary *library,
                  Error *error) {
    return nvrtc_compile(source, instance, card_of(device).architecture, &library->cubin, error) &&
           use_device(device, error) &&
           cuda_check(device, between_collectives([&] { return load(library); }),
                      "loading a kernel that NVRTC compiled", error);
}

// Errors here are of no use to anyone: a job meets its own when it waits for its stream.
void close_library(Engine *engine, KernelLibrary *library) {
    if (library->handle) {
        between_collectives([&] {
            for (int i = 0; i < engine->device_count; i++) {
                const Device &device = engine->devices[i];
                if (!device_is_cpu(&device) && cudaSetDevice(device.ordinal) == cudaSuccess) {
                    cudaDeviceSynchronize();
                }
            }
            cudaLibraryUnload(static_cast<cudaLibrary_t>(library->handle));
        });
    }
    cubin_free(&library->cubin);
}

#else

const char *why_no_compiler() {
    return "the job's GPU kernels need NVRTC, which takes a build with CUDA 12.8 or later";
}

bool open_library(Device *, const char *, const char *, KernelLibrary *, Error *error) {
    return fail(error, STATUS_NO_DEVICE, "%s", why_no_compiler());
}

void close_library(Engine *, KernelLibrary *) {
}

#endif
