/* Making distributed matrices, and moving their rows: engine/matrix/distribution.h. All of these
 * are collective, on a run of any device. A rank that has a NULL operand has failed, and returns.
 */
#pragma once

#include "engine/comm/comm.h"
#include "engine/matrix/distribution.h"

/* Marks the ranks' parts as one matrix. They must agree in dimensions and type, and need not in
 * being iso. Unless all are hypersparse, all are made sparse. `symmetric` is about the whole, and
 * must be the same in all. */
Matrix *matrix_distribute(Run *run, Matrix *part, const RowCuts *cuts, bool symmetric);

/* The same with the cuts of another distributed matrix. It is not marked symmetric. */
Matrix *matrix_distribute_like(Run *run, Matrix *part, const Matrix *like);

/* Whether the union of the parts equals its transpose, values included. No entry is sent: keyed
 * hashes of the entries and of their mirrors are summed, in 128 bits. The run is on the host. */
bool parts_are_symmetric(Run *run, Matrix *part, bool *symmetric);

/* Gives rank i the entries that all ranks' matrices, which are ordinary ones of the same shape and
 * type, have in the rows wanted[i]. Where several have entries in one row, a lower rank's must lie
 * to the left. The result is private, sparse or hypersparse, and has the same shape. */
Matrix *matrix_exchange_rows(Run *run, Matrix *own, const Span *wanted);

/* The same with all the rows for every rank. */
Matrix *matrix_all_gather(Run *run, Matrix *own);

/* The same with the rows of each part: scattering, or moving the cuts. */
Matrix *matrix_deal_rows(Run *run, Matrix *own, const RowCuts *cuts);

/* Deals the rows out at cuts that balance the entries, and marks the parts. */
Matrix *matrix_distribute_evenly(Run *run, Matrix *own);
