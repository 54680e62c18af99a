/* A result that is being written: the matrix, and its components' addresses on the run's device. */
#pragma once

#include "engine/matrix/matrix.h"

typedef struct {
    Matrix *matrix;
    void *offsets;
    uint32_t *indices;
    uint8_t *bitmap;
    void *values;
} Draft;

static inline void draft_discard(Draft *draft) {
    matrix_release(draft->matrix);
}

#define SCOPED_DRAFT CLEANUP(draft_discard) Draft

/* What a result holds: values of `iso_value`'s type, or that value alone. */
typedef struct {
    bool valued;
    Scalar iso_value;
} Content;

static inline Content content_valued(Type type) {
    return (Content){true, scalar_cast(scalar_bool(true), type)};
}

static inline Content content_of(const Matrix *matrix) {
    return matrix_is_iso(matrix) ? (Content){false, matrix->iso_value}
                                 : content_valued(matrix->type);
}

/* A bitmap or full matrix, with nothing written. A bitmap's entries are left to be counted. */
bool draft_dense(Run *run, Draft *draft, Format format, uint32_t rows, uint32_t cols,
                 Content content);

/* A sparse matrix with indices and values, but as yet no offsets. */
bool draft_entries(Run *run, Draft *draft, uint32_t rows, uint32_t cols, uint64_t entries,
                   Content content);

/* Adds offsets, still to be written, for the rows that `like` stores; all rows if it is NULL. */
bool draft_offsets(Run *run, Draft *draft, const Matrix *like);

/* A new reference to the matrix. */
Matrix *draft_finish(Draft *draft);

/* The same for a bitmap, which becomes full if it lacks nothing. */
Matrix *draft_finish_bitmap(Draft *draft, uint64_t entries);
