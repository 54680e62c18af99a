/* NVRTC, loaded on first use, so that neither building nor starting needs it installed. */
#pragma once

#include <stddef.h>

#include "engine/base/error.h"

/* The headers that a source may include, which the build embeds. They end with an empty one. */
typedef struct {
    const char *path;
    const char *text;
    size_t length;
} KernelHeader;

extern const KernelHeader KERNEL_HEADERS[];

/* Both are from malloc. */
typedef struct {
    char *image;
    char *symbol; /* Of the kernel. */
} Cubin;

/* Loads the library of this major version of CUDA, once. Returns NULL, or why it could not. */
const char *nvrtc_open(int major_version);

/* After nvrtc_open, on any thread. The architecture of compute capability 9.0 is 90. */
bool nvrtc_compile(const char *source, const char *instance, int architecture, Cubin *cubin,
                   Error *error);

void cubin_free(Cubin *cubin);
