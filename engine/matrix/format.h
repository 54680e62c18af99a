/* The formats, which matrix.h describes. This header compiles under NVRTC. */
#pragma once

#include "engine/base/portable.h"

/* X(constant, name) */
#define FORMAT_LIST(X)                                                                             \
    X(FORMAT_SPARSE, "sparse")                                                                     \
    X(FORMAT_HYPERSPARSE, "hypersparse")                                                           \
    X(FORMAT_BITMAP, "bitmap")                                                                     \
    X(FORMAT_FULL, "full")

#define FORMAT_CONSTANT(constant, name) constant,
typedef enum { FORMAT_LIST(FORMAT_CONSTANT) FORMAT_COUNT, FORMAT_AUTO = FORMAT_COUNT } Format;
#undef FORMAT_CONSTANT

extern const char *const FORMAT_NAMES[FORMAT_COUNT];

#define NO_INDEX UINT32_MAX
#define NO_SLOT UINT64_MAX

PORTABLE bool format_is_dense(Format format) {
    return format == FORMAT_BITMAP || format == FORMAT_FULL;
}
