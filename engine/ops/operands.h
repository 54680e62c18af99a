/* Preparing the operands of a product. For mxm.c and spmv.c. */
#pragma once

#include "engine/ops/ops.h"

/* matrix_as_operand, in the product's type. */
Matrix *typed_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose, Type type);

/* With `estimate`, int64 products are summed in fp64. */
Signature signature_for(Semiring semiring, Type type, bool estimate);

/* A hypersparse matrix's stored rows, as a sparse matrix over the same components. Cached. */
Matrix *stored_rows_of(Run *run, Matrix *matrix);
