/* The order in which triangles are counted. engine/cpu defines this, for the host and CPU ranks. */
#pragma once

#include "engine/matrix/matrix.h"

/* Writes each vertex's new name, by falling degree, and returns the entries that then lie below the
 * diagonal. */
Matrix *lower_triangle_by_degree(Run *run, Matrix *pattern, uint32_t *names);
