/* An array of two dimensions as a graph, whose matrix is full. */
#pragma once

#include "engine/graph/graph.h"

/* Fails unless both dimensions are from 1 to MAX_DIMENSION. */
bool array_check_shape(uint64_t rows, uint64_t cols, Error *error);

/* A full matrix over these values, which are row after row and are not looked at. Passes NULL on.
 */
Matrix *array_matrix(Run *run, Buffer *values, Type type, uint32_t rows, uint32_t cols);

/* For one job, with rows and columns that both match by position. Passes NULL on. */
Graph *array_operand(Run *run, Matrix *matrix);
