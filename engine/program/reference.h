/* Where a step names a local. The step's call is read once, with a gap at each such place, and the
 * local's value is written there each time that the step is checked or run. So an operation sees
 * only stored operands and plain numbers. */
#pragma once

#include "engine/call/id_values.h"

/* Each comment gives what is written. */
typedef enum {
    REFERENCE_OPERAND,  /* An Operand's `graph`, or its `number` for a scalar */
    REFERENCE_VERTICES, /* An Operand's `graph`: the outline of the local's ids on `side` */
    REFERENCE_SCALAR,   /* Scalar */
    REFERENCE_INTEGER,  /* int64_t */
    REFERENCE_COUNT,    /* uint64_t, from 1 */
    REFERENCE_REAL,     /* double */
    REFERENCE_VERTEX,   /* Id */
    REFERENCE_ARGUMENT, /* The Scalar of one of the call's own `args`, whose index is the offset */
} ReferenceKind;

enum { MAX_REFERENCE_FIELD = 40 };

typedef struct {
    ReferenceKind kind;
    int local;
    size_t offset; /* In the operation's own struct. */
    bool takes_matrix;
    bool takes_vector;
    bool lists_ids; /* A number would stand for all of them, which nobody means. */
    VertexSide side;
    char field[MAX_REFERENCE_FIELD];
} Reference;
