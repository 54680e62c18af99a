/* A job's operands as sizes, for what is decided before it runs. */
#pragma once

#include "engine/job/job.h"

/* After `select` and `transpose`. A vector that is written in the request has `vector_length`. */
Extent operand_extent(const Operand *operand, double vector_length);

/* Of an mxm of two matrices, once B has been matched to A's columns. Its `products` take B's rows
 * to be equally long. */
ProductShape job_product_shape(const Job *job);

/* An mxm's multiplications if it had no mask, from a sample of A's entries. */
double job_sampled_products(const Job *job, const ProductShape *shape);
