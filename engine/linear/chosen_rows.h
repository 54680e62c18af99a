/* A product of which only some rows are wanted. The host copies those rows of A and of the mask,
 * and the product of the copies has the shape and the ids of the whole. */
#pragma once

#include "engine/linear/overflow.h"

/* The records' `choose_rows`. */
void product_choose_rows(void *parameters, IdList vertices);

/* Fills in `a`, already transposed, and `mask`. Ids that are not rows are passed over. */
bool match_chosen_rows(Run *run, MatchedJob *operands);

/* Estimated from a few of the rows. */
typedef struct {
    double entries;      /* Of A, in all the chosen rows. */
    double drawn_length; /* The mean length of the row of `b` that one of them draws on. */
} RowSample;

/* `b` is NULL unless A's columns are its rows, as they are stored. */
RowSample sample_chosen_rows(const LinearJob *job, const View *b);
