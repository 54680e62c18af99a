/* A matrix whose rows are divided among the processes of a cluster.
 *
 * Each process holds a *part*: an ordinary matrix with the whole one's dimensions, but the entries
 * of one range of rows alone. The *distributed matrix* is a mark over that part. Its `entries`,
 * `type`, `format`, `symmetric`, `loop_free` and iso value are the whole matrix's, and so the same
 * in every process. It lists the part's components, so that their bytes are counted, but opening a
 * view of it or aliasing it fails. So no code takes a part for the whole: what can work on parts
 * asks for matrix_part. Deriving from it is collective, and its builder may be too.
 * engine/ops/distributed.h makes and moves such matrices. */
#pragma once

#include "engine/matrix/view.h"

/* Part i has the rows from first_rows[i] up to first_rows[i + 1], which may be none. */
typedef struct {
    int count;
    uint32_t first_rows[MAX_DEVICES + 1];
} RowCuts;

struct Distribution {
    Matrix *part;
    RowCuts cuts;
    int own;                            /* Which part this process holds. */
    uint64_t part_entries[MAX_DEVICES]; /* Of each part. */
    /* Collective. Leaves the flag set only if every process has it set. */
    bool (*agree)(Run *run, bool *flag);
};

static inline Span cuts_rows(const RowCuts *cuts, int part) {
    Span rows = {cuts->first_rows[part], cuts->first_rows[part + 1]};
    return rows;
}

static inline bool cuts_equal(const RowCuts *a, const RowCuts *b) {
    return a->count == b->count &&
           memcmp(a->first_rows, b->first_rows, (a->count + 1) * sizeof *a->first_rows) == 0;
}

/* Borrowed. Any other matrix is its own part. Takes NULL. */
static inline Matrix *matrix_part(Matrix *matrix) {
    return matrix_is_distributed(matrix) ? matrix->distribution->part : matrix;
}

/* The rows that its part may have. */
static inline Span matrix_own_rows(const Matrix *matrix) {
    const Distribution *distribution = matrix->distribution;
    Span all = {0, matrix->rows};
    return distribution ? cuts_rows(&distribution->cuts, distribution->own) : all;
}

/* A private mark, with a copy of the distribution and a reference to its part. The caller fills in
 * the whole matrix's flags and iso value. */
Matrix *matrix_mark(Run *run, const Distribution *distribution);

/* Fails the run if the matrix is distributed. */
bool matrix_require_whole(Run *run, const Matrix *matrix);
