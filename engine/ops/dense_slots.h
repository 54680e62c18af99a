/* The CPU's own loops for some cases of slots_steps.h and index_steps.h, in which a slot is found
 * without a search. A step decides on formats and types at each slot, which a GPU hides behind its
 * loads and the CPU does not. */
#pragma once

#include "engine/ops/ops.h"

static inline bool is_dense_on_cpu(const Run *run, const Matrix *matrix) {
    return device_is_cpu(run->device) && format_is_dense(matrix->format);
}

/* look_up_values, for a dense source. */
bool cpu_look_up_dense(Run *run, Matrix *pattern, Matrix *source, Lookup lookup, Scalar fill,
                       void *values);

/* gather_values, for a dense source. */
bool cpu_gather_dense(Run *run, Matrix *positions, Matrix *source, void *values, uint8_t *found);

/* pass_through, for three dense matrices. */
bool cpu_pass_through_dense(Run *run, Matrix *joined, Matrix *a, Matrix *b, void *values);

/* count_agreement, for two matrices with the same slots and one type, which is not complex. */
bool cpu_count_agreement_by_slot(Run *run, Matrix *a, Matrix *b, uint64_t *agreement);

/* The entries of a compressed matrix for which `flags`, with the same slots, stores true. */
Matrix *cpu_keep_flagged(Run *run, Matrix *matrix, Matrix *flags);
