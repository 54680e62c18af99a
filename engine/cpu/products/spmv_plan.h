/* How an SpMV or SpMM is cut into parts, and the plan that speeds up a sparse matrix that is
 * reused. */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/cpu/support/parts.h"
#include "engine/matrix/draft.h"

/* The rows and their slots are laid out as one sequence (a row, its slots, the next row, ...) and
 * cut evenly, so that neither a hub nor a stretch of empty rows unbalances the parts. */
Split spmv_split(const Run *run, const View *a);

/* What a part holds: the end of the row before `whole`, whole rows, and the start of the next. A
 * short row is never cut, and belongs to the part in which it begins. */
typedef struct {
    Span slots;
    Span whole;
    bool has_head;
    bool has_tail;
} SpmvPart;

SpmvPart spmv_piece(const View *a, Part part);

/* One part's sums for a row that began in an earlier part: one for each column of the result. */
typedef struct {
    uint64_t row;
    void *sums; /* NULL if the part has no carry. */
    uint8_t *present;
} RowCarry;

/* Adds the parts' carries, in order, to a dense result with `width` sums for each row of A. It has
 * `entries` without them. */
Matrix *finish_with_carries(Run *run, const Semiring *semiring, const RowCarry *carries,
                            uint64_t parts, Draft *result, uint64_t width, uint64_t entries);

/* A matrix that fits the cache loses most of its time in mispredicting where each row ends. Its
 * plan takes nearby rows of equal length together: it orders each piece's whole rows, counted from
 * the first. A larger matrix is faster read straight through, and gets NULL. Cached. */
bool spmv_plan(Run *run, Matrix *matrix, const uint32_t **order);
