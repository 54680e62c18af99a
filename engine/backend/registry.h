/* The registry of product kernels. A back end lists its kernels, best first, and a product takes
 * the first that supports it. The scheduler asks the same question before the job is queued. */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/matrix/matrix.h"

typedef enum { REDUCE_NONE, REDUCE_ROWS, REDUCE_SCALAR } Reduce;

/* How a product by rows gathers a row's terms. It is a hint, which never changes the answer. */
typedef enum { ACCUMULATOR_AUTO, ACCUMULATOR_DENSE, ACCUMULATOR_HASH } AccumulatorHint;

/* Each row's best entries, as the back end's top_per_row chooses them. */
typedef struct {
    uint64_t count; /* 0 keeps all. */
    bool ascending;
} KeepPerRow;

/* A matrix product whose operands both have the signature's input type. One that the multiply
 * ignores is iso 1. REDUCE_ROWS gives a vector with a column for each stored row: the mask's for
 * dot products, and otherwise A's. REDUCE_SCALAR gives any matrix whose entries are still to be
 * summed. Both are in any format, with an entry only where some product exists. */
typedef struct {
    Matrix *a;
    Matrix *b;
    Matrix *mask; /* A pattern. */
    Signature signature;
    Reduce reduce;
    bool deterministic; /* Floats are added in the same order on every run. */

    /* For KERNEL_MXM_ROWS alone. */
    bool complement;
    AccumulatorHint accumulator;
    KeepPerRow keep; /* Never with `reduce`. */
    /* With `reduce`, a kernel may set this and give partial sums of A's shape, to be reduced. */
    bool *is_partial;
} Product;

/* y = A x, with the same rule for types. */
typedef struct {
    Matrix *a; /* Not hypersparse. */
    Matrix *x; /* Full or bitmap. */
    /* NULL, or a bitmap or full pattern: y has entries only in it, or only outside it. */
    Matrix *mask;
    bool complement;
    Signature signature;
    bool deterministic;
    bool reused;      /* The matrix will be multiplied again, so a plan is worth building. */
    bool count_later; /* The caller does not read y's `entries` before waiting for the stream. */
} Spmv;

typedef enum {
    /* Gives a bitmap or full vector. */
    KERNEL_SPMV,
    /* C<mask> = A B', a dot product for each entry of the compressed mask: `b` holds the right
     * operand transposed. It is asked to reduce only where signature_sums_atomically, and never
     * with two full operands. */
    KERNEL_MXM_DOT,
    /* C<mask> = A B by rows. The operands are compressed, and the mask is in any format or NULL.
     * A may be a single long row: that is how a sparse vector is pushed. With `keep` or `reduce`
     * the whole product is never held. */
    KERNEL_MXM_ROWS,
    /* C = A B for a sparse A and a bitmap or full B, with no mask and no reduction. C is bitmap or
     * full. The same bits on every run. */
    KERNEL_SPMM,
} KernelOperation;

typedef struct {
    KernelOperation operation;
    Signature signature;
    Format format; /* Of A, as are `entries`. */
    uint64_t entries;
    Format b_format; /* In a product of matrices, as is `inner`, the number of A's columns. */
    uint32_t inner;
    uint64_t mask_entries;
    double terms; /* The multiplications of a product by rows, where the scheduler asks. */
    bool x_is_full;
    double masked_share; /* Of an SpMV's rows, those that its mask leaves out. */
    bool deterministic;
    uint64_t budget; /* The device's. */
} KernelQuery;

enum {
    IN_SPARSE = 1 << FORMAT_SPARSE,
    IN_COMPRESSED = IN_SPARSE | 1 << FORMAT_HYPERSPARSE,
    IN_FULL = 1 << FORMAT_FULL,
    IN_DENSE = 1 << FORMAT_BITMAP | IN_FULL,
};

typedef struct {
    KernelOperation operation;
    unsigned formats; /* Of A: a sum of IN_ flags. */
    /* NULL if it takes every query. On declining it points `why` at a string literal. */
    bool (*supports)(const KernelQuery *query, const char **why);
    /* Whether the ring has code of its own, and not the generic code. NULL if none has. */
    bool (*has_compiled)(Signature signature);

    /* Its time for some work, where the back end's calibrated kernel takes 1. That is SpMV for
     * SpMV, SpMM and SDDMM, and the masked product for the others. */
    double compiled_cost;
    double generic_cost;
    /* What it needs beside its operands and its result. NULL if that is next to nothing. */
    uint64_t (*scratch_bytes)(const KernelQuery *query);

    Matrix *(*spmv)(Run *run, const Spmv *spmv); /* One of these, by `operation`. */
    Matrix *(*mxm)(Run *run, const Product *product);
} Kernel;

typedef struct {
    const Kernel *kernels;
    size_t count;
    bool takes_every_ring; /* It interprets or compiles those that have no generic kernels. */
} Registry;

typedef struct {
    const Kernel *kernel; /* NULL if the back end declines. */
    const char *why_not;
    double cost;
    uint64_t scratch_bytes;
} KernelChoice;

KernelChoice registry_find(const Registry *registry, const KernelQuery *query);

/* Each runs the product on the kernel that the run's back end has for it, or fails. */
Matrix *registry_spmv(Run *run, const Spmv *spmv);
Matrix *registry_mxm(Run *run, KernelOperation operation, const Product *product);
