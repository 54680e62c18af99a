/* Field readers for operators and what goes with them. The comment gives the target's type. */
#pragma once

#include "proto/request/request.h"

FieldReader read_expression;      /* const Expression *, from {"expr": "..."} */
FieldReader read_expression_text; /* The same, from a string */
FieldReader read_binary;          /* WrittenBinary */
FieldReader read_unary;           /* WrittenUnary */
FieldReader read_monoid;          /* WrittenMonoid */
FieldReader read_accum;           /* WrittenAccum */
FieldReader read_semiring;        /* WrittenSemiring */
FieldReader read_semiring_name;   /* The same, by name alone */
FieldReader read_arguments;       /* Arguments */
