// A run-time kernel's code, compiled and loaded. Only the compiler's threads make and drop these.
#pragma once

#include "cuda/device/card.cuh"

extern "C" {
#include "cuda/compiler/nvrtc.h"
}

struct KernelLibrary {
    Cubin cubin;
    void *handle;
    void *kernel; // The runtime takes it wherever it takes a kernel's address, on any card.
};

// NULL, or why this process can make no kernels.
const char *why_no_compiler();

bool open_library(Device *device, const char *source, const char *instance, KernelLibrary *library,
                  Error *error);

// First waits for all that is queued on the engine's cards. Takes one that failed to open.
void close_library(Engine *engine, KernelLibrary *library);
