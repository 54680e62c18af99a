/* The products on one device, and preparing their operands. For this folder. */
#pragma once

#include "engine/ops/ops.h"

Matrix *local_spmv(Run *run, Matrix *a, Matrix *x, const SpmvOptions *options);
Matrix *local_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);

/* The whole product as an SpMM, whatever the operands' formats: no mask, `reduce` or `keep`. */
Matrix *local_spmm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options);

/* Applies `reduce` or `keep` to a product that was computed with neither. */
Matrix *matrix_cut_down(Run *run, Matrix *product, const MxmOptions *options);

/* A vector mask over a hypersparse matrix's rows, as a dense pattern over its stored rows. */
Matrix *mask_by_stored_row(Run *run, Matrix *matrix, Matrix *mask);

/* matrix_as_operand, in the product's type. */
Matrix *typed_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose, Type type);

/* With `estimate`, int64 products are summed in fp64. */
Signature signature_for(Semiring semiring, Type type, bool estimate);

/* A hypersparse matrix's stored rows, as a sparse matrix over the same components. Cached. */
Matrix *stored_rows_of(Run *run, Matrix *matrix);

/* The way back for a result, which has a column or a row for each row that `matrix` stores: the
 * same with one for each row that it has. Both pass a NULL result on. */
Matrix *columns_by_row_number(Run *run, Matrix *vector, const Matrix *matrix);
Matrix *rows_by_row_number(Run *run, Matrix *result, const Matrix *matrix);

/* Of the neighbours that the ends of each edge share. With `by_vertex` they are summed by row over
 * the whole graph, and otherwise in any way over one direction of each edge. */
bool triangles_from_sums(Run *run, Matrix *sums, uint64_t *total, Matrix **by_vertex);
