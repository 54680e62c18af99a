/* Field readers for operands. The target is an Operand unless a comment gives another type. */
#pragma once

#include "proto/request/request.h"

FieldReader read_graph;         /* Graph *: a graph's name */
FieldReader read_graph_operand; /* A stored graph, perhaps with `select` and `transpose`. */
FieldReader read_matrix;
FieldReader read_vector;
FieldReader read_matrix_or_vector;
FieldReader read_matrix_mask;
FieldReader read_vector_mask;
FieldReader read_matrix_or_vector_mask;

/* Literal: an array, or {"ids", "values"}. */
FieldReader read_literal;
