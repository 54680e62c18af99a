/* The forms in which the algorithms read a graph. Each is FORMAT_SPARSE and cached with the graph,
 * and passes a NULL matrix on. */
#pragma once

#include "engine/ops/ops.h"

/* The edges as they are, without their weights. */
Matrix *directed_form(Run *run, Matrix *matrix);

/* Each edge in both directions, loops kept. */
Matrix *undirected_form(Run *run, Matrix *matrix);

/* Each edge in both directions, with no loops. */
Matrix *simple_form(Run *run, Matrix *matrix);

Matrix *without_loops(Run *run, Matrix *matrix);

/* Not cached, and in the matrix's own kind of format. */
Matrix *entries_above_zero(Run *run, Matrix *matrix);

/* The pattern of the entries whose slots are true in a buffer of bools. Not cached either. */
Matrix *marked_entries(Run *run, Matrix *matrix, Buffer *marks);

/* A + A' in `type`, marked symmetric. Not cached, and compressed but not always sparse. */
Matrix *add_transpose(Run *run, Matrix *matrix, Type type);

typedef struct {
    double least;
    double sum;
} WeightSummary;

/* Cached. Both are 0 for a matrix with no entries. */
bool summarise_weights(Run *run, Matrix *matrix, WeightSummary *summary);

/* Cached. 0 for a matrix with no entries. */
bool heaviest_weight(Run *run, Matrix *matrix, double *heaviest);

/* Fails with STATUS_INVALID if a weight is NaN. */
bool check_weights_are_numbers(Run *run, Matrix *matrix);

/* The mean of a matrix's values, 1 if it has none. Fails with STATUS_INVALID if one is negative
 * or NaN, saying that `field` needs it not to be. */
bool check_weights(Run *run, Matrix *matrix, const char *field, double *mean);

/* The edges with weights that a search can add up: int32, int64, fp32 or fp64, and none negative.
 */
Matrix *lengths_form(Run *run, Matrix *matrix);

/* For each entry of `pairs`, how many neighbours its two vertices share; no entry for none. */
Matrix *common_neighbours(Run *run, Matrix *simple, Matrix *pairs);
