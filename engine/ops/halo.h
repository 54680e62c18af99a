/* For an iteration that multiplies a square matrix by a vector, and makes the next vector from the
 * product, entry by entry. Each of a job's ranks keeps some rows of the product and of the
 * vector. Of the rest it receives only its halo: the entries that its rows read.
 *
 * Where each rank has the whole matrix, or the transport has no all-to-all, the rows are all of
 * them and the product is matrix_spmv. The functions are collective. */
#pragma once

#include "engine/ops/divide_steps.h"
#include "engine/ops/ops.h"

typedef struct {
    Span own;
    Matrix *matrix; /* The whole, or the shard with the own rows. */
    SpmvOptions options;
    /* The rest is for a shard. */
    Matrix *vector;
    Buffer *wanted; /* The columns that `sent` lists. */
    Buffer *messages[2];
    HaloSide sent;
    HaloSide received;
} Halo;

/* The options have no mask, a type of 4 or 8 bytes, and a multiply that reads no positions. Each
 * exchange will also add up `sum_count` doubles. */
bool halo_open(Run *run, Matrix *square, const SpmvOptions *options, int sum_count, Halo *halo);
void halo_close(Halo *halo);

#define SCOPED_HALO CLEANUP(halo_close) Halo

/* A private full vector, whose own entries the caller is to write. It may reuse the last one's. */
Matrix *halo_vector(Run *run, const Halo *halo);

/* The address of a private full vector's own entries. */
static inline void *halo_own_values(const Halo *halo, Matrix *vector) {
    return (char *)values_of(vector) + halo->own.begin * type_size(vector->type);
}

/* Completes the last halo_vector, and replaces `sums`, on the device, by their totals. It is only
 * queued. */
bool halo_exchange(Run *run, const Halo *halo, double *sums);

/* The own rows of the product, numbered from 0. */
Matrix *halo_spmv(Run *run, const Halo *halo, Matrix *x);

/* Opens a view of the own entries of a dense vector, numbered from 0. */
bool halo_view(Run *run, const Halo *halo, Matrix *dense, View *view);

/* Gives every rank all of a private full vector, of which each has written its own entries. */
bool halo_gather(Run *run, const Halo *halo, Matrix *vector);
