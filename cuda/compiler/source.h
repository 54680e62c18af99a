/* The source of a kernel that is made at run time: one template of cuda/kernels, for one ring. It
 * holds no value that a job may change, and no word of a client's. */
#pragma once

#include "engine/algebra/function.h"

/* What of a ring a template is given as R. */
typedef enum { TAKES_RING, TAKES_SUMS, TAKES_PRODUCTS } RingPart;

/* X(constant, header, instance, what it takes) */
#define TEMPLATE_LIST(X)                                                                           \
    X(TEMPLATE_SCAN, "spmv/scan", "scan_kernel<R>", TAKES_RING)                                    \
    X(TEMPLATE_WINDOWS, "spmv/windows", "window_kernel<R>", TAKES_RING)                            \
    X(TEMPLATE_VALUED_TILES, "spmv/tiles", "tile_kernel<true, R>", TAKES_RING)                     \
    X(TEMPLATE_ISO_TILES, "spmv/tiles", "tile_kernel<false, R>", TAKES_RING)                       \
    X(TEMPLATE_MASKED, "spmv/masked", "masked_kernel<R>", TAKES_RING)                              \
    X(TEMPLATE_DENSE, "spmv/dense", "dense_kernel<R>", TAKES_RING)                                 \
    X(TEMPLATE_DOT_SHARED, "mxm/dot_shared", "shared_row_kernel<R>", TAKES_RING)                   \
    X(TEMPLATE_DOT_HASHED, "mxm/dot_hashed", "hashed_row_kernel<R>", TAKES_RING)                   \
    X(TEMPLATE_DOT_SHORT, "mxm/dot_pairs", "thread_kernel<R>", TAKES_RING)                         \
    X(TEMPLATE_DOT_SEARCH, "mxm/dot_pairs", "warp_kernel<false, R>", TAKES_RING)                   \
    X(TEMPLATE_DOT_MERGE, "mxm/dot_pairs", "warp_kernel<true, R>", TAKES_RING)                     \
    X(TEMPLATE_SDDMM, "mxm/sddmm", "sddmm_kernel<R, false>", TAKES_RING)                           \
    X(TEMPLATE_PACKED_SDDMM, "mxm/sddmm", "sddmm_kernel<R, true>", TAKES_RING)                     \
    X(TEMPLATE_SPMM, "mxm/spmm", "spmm_kernel<R, false, true>", TAKES_RING)                        \
    X(TEMPLATE_PACKED_SPMM, "mxm/spmm", "spmm_kernel<R, true, false>", TAKES_RING)                 \
    X(TEMPLATE_PACKED_BITMAP_SPMM, "mxm/spmm", "spmm_kernel<R, true, true>", TAKES_RING)           \
    X(TEMPLATE_ROWS_SORTED, "rows/sorted", "ordered_sum_kernel<R>", TAKES_RING)                    \
    X(TEMPLATE_ROWS_WINDOW, "rows/window_sums", "window_sum_kernel<R>", TAKES_RING)                \
    X(TEMPLATE_ROWS_REDUCE, "rows/reduce", "slot_kernel<R>", TAKES_RING)                           \
    X(TEMPLATE_ROWS_EXPAND, "rows/expand", "term_kernel<R>", TAKES_RING)                           \
    X(TEMPLATE_CARRIES, "spmv/carry", "add_carries_kernel<R>", TAKES_SUMS)                         \
    X(TEMPLATE_JOIN, "pieces", "join_kernel<R>", TAKES_SUMS)                                       \
    X(TEMPLATE_REDUCE, "reduce", "reduce_kernel<R>", TAKES_SUMS)                                   \
    X(TEMPLATE_MAP, "map", "map_kernel<R>", TAKES_PRODUCTS)

#define TEMPLATE_CONSTANT(constant, ...) constant,
typedef enum { TEMPLATE_LIST(TEMPLATE_CONSTANT) TEMPLATE_COUNT } KernelTemplate;
#undef TEMPLATE_CONSTANT

/* How the source names its kernel. */
const char *template_instance(KernelTemplate kernel);

bool template_is_compiled_in(KernelTemplate kernel, const Signature *signature);

/* A mapping's function as a multiply, which is how TEMPLATE_MAP takes it. */
Signature map_signature(const Function *function);

/* From malloc; NULL if there is no memory. */
char *kernel_source(KernelTemplate kernel, const Signature *signature);
