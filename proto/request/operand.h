/* Field readers for operands. The comment gives the target's type. */
#pragma once

#include "proto/request/request.h"

/* A field's `takes`. IS_NAMED rules out a matrix that is a part of the form. */
enum { TAKES_MATRIX = 1, TAKES_VECTOR = 2, IS_MASK = 4, IS_NAMED = 8 };

FieldReader read_operand;       /* Operand */
FieldReader read_members;       /* The same: a list of ids, or a vector */
FieldReader read_named_operand; /* The same: the name of a graph or a vector */
FieldReader read_table_operand; /* The same: a table's name */
FieldReader read_graph;         /* Graph *: a graph's name */
FieldReader read_literal;       /* Literal: an array, or {"ids", "values"} */
