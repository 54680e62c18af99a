/* A summed, masked product of one symmetric graph with itself visits each triangle a fixed number
 * of times. If every product has the same value, the sum follows from the number of triangles,
 * which can be counted in any vertex order. */
#pragma once

#include "engine/linear/linear.h"

/* Judged from the operands' properties alone. Constant time. */
bool is_triangle_product(const LinearJob *job, Type type);

bool triangle_product_sum(Run *run, const LinearJob *job, Type type, Scalar *sum);
