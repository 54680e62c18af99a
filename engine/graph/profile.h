/* A small summary of a matrix's pattern, from which to draw it. */
#pragma once

#include "engine/matrix/matrix.h"

enum { PROFILE_SIDE = 128, PROFILE_DEGREE_BINS = 33 };

typedef struct {
    /* The matrix is cut into `down` by `across` blocks, each of `block_rows` by `block_cols`. */
    uint32_t block_rows;
    uint32_t block_cols;
    uint32_t down;
    uint32_t across;
    uint64_t entries[PROFILE_SIDE][PROFILE_SIDE];

    /* Bin 0 counts the empty rows, and bin b those of 2^(b-1) to 2^b - 1 entries. */
    uint64_t rows_by_degree[PROFILE_DEGREE_BINS];
    uint64_t max_degree;
} Profile;

static inline int degree_bin(uint64_t degree) {
    return degree == 0 ? 0 : 64 - __builtin_clzll(degree);
}

/* For a run on the host. Free it with memory_free. */
Profile *matrix_profile(Run *run, Matrix *matrix);

/* Adds that of a matrix of the same shape, which has entries only in rows where this has none. */
void profile_add_part(Profile *profile, const Profile *part);
