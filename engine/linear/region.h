/* Some of a result's rows and columns. */
#pragma once

#include "engine/linear/frame.h"

/* An assignment with no `accum` takes its region out of `into` before it writes. */
typedef struct {
    Matrix *rows;    /* Vectors whose entries are the rows, and the columns, that it reaches. */
    Matrix *cols;    /* NULL for all. A vector's places are its columns. */
    bool is_covered; /* T has an entry wherever it reaches, so nothing need be taken out. */
} WriteRegion;

static inline void region_cleanup(WriteRegion *region) {
    matrix_release(region->rows);
    matrix_release(region->cols);
}

#define SCOPED_REGION CLEANUP(region_cleanup) WriteRegion

Matrix *matrix_in_region(Run *run, Matrix *matrix, WriteRegion region);

/* The number at every place in the region that the mask allows. */
Matrix *number_in_region(Run *run, const Frame *frame, Scalar number, WriteRegion region,
                         Mask mask);
