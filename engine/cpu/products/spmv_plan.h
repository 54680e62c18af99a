/* How an SpMV is cut into parts, and the plan that speeds up a sparse matrix that is reused. */
#pragma once

#include "engine/cpu/support/parts.h"

/* The rows and their slots are laid out as one sequence (a row, its slots, the next row, ...) and
 * cut evenly, so that neither a hub nor a stretch of empty rows unbalances the parts. */
Split spmv_split(const Run *run, const View *a);

/* What a part holds: the end of the row before `whole`, whole rows, and the start of the next. */
typedef struct {
    Span slots;
    Span whole;
    bool has_head;
    bool has_tail;
} SpmvPart;

SpmvPart spmv_piece(const View *a, Part part);

/* A matrix that fits the cache loses most of its time in mispredicting where each row ends. Its
 * plan takes nearby rows of equal length together: it orders each piece's whole rows, counted from
 * the first. A larger matrix is faster read straight through, and gets NULL. Cached. */
bool spmv_plan(Run *run, Matrix *matrix, const uint32_t **order);
