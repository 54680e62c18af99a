/* A job's operands as sizes, for what is decided before it runs. */
#pragma once

#include "engine/linear/linear.h"

/* Of an mxm of two matrices, once B has been matched to A's columns. Its `products` take B's rows
 * to be equally long. */
ProductShape job_product_shape(const LinearJob *job);

/* An mxm's multiplications if it had no mask, from a sample of A's entries. */
double job_sampled_products(const LinearJob *job, const ProductShape *shape);
