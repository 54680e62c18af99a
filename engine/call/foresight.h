/* What is known of a call's result before it runs. A program is checked and priced by it. */
#pragma once

#include "engine/call/operand.h"

typedef enum { RESULT_SCALAR, RESULT_VECTOR, RESULT_MATRIX } ResultKind;

/* The pointers are borrowed from the call. */
typedef struct {
    ResultKind kind;
    ValueType type;
    Extent extent; /* An estimate. A vector has one row. */
    Ids *row_ids;  /* Either is NULL where it is not known. */
    Ids *col_ids;
    Ids *labels; /* As a graph's. */
} Foresight;

Foresight foresee_scalar(Type type);

/* A full vector over these ids. */
Foresight foresee_vector(Ids *ids, Type type);

/* The operand as selected and transposed, with values of another type. */
Foresight foresee_like(const Operand *operand, ValueType type);

/* A stored operand as selected and transposed, with its own values. */
Foresight foresee_operand(const Operand *operand);
