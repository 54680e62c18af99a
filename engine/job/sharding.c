#include "engine/job/sharding.h"

#include "engine/job/operand.h"
#include "engine/job/shape.h"

/* A shard numbers its rows afresh. */
static bool reads_row_numbers(const Job *job) {
    return multiply_traits(job->semiring.multiply).reads & READS_I;
}

static Sharding mxm_sharding(const Job *job) {
    if (operand_is_vector(&job->a) || operand_is_vector(&job->b)) {
        return SHARDING_NONE;
    }
    ProductShape shape = job_product_shape(job);
    if (product_form(&shape) == FORM_SPMM && !reads_row_numbers(job)) {
        return SHARDING_SPLIT;
    }
    return shape.has_plain_mask ? SHARDING_REPLICATED : SHARDING_NONE;
}

Sharding job_sharding(const Job *job) {
    switch (job->operation) {
    case OP_SPMV:
        return reads_row_numbers(job) ? SHARDING_NONE : SHARDING_SPLIT;
    case OP_PAGERANK:
        return SHARDING_SPLIT;
    case OP_BFS:
        return job->algorithm.has_sources ? SHARDING_REPLICATED : SHARDING_SPLIT;
    case OP_MXM:
        return mxm_sharding(job);
    case OP_JACCARD:
        return job->algorithm.has_source ? SHARDING_NONE : SHARDING_REPLICATED;
    case OP_TRIANGLES:
    case OP_CLUSTERING:
    case OP_KTRUSS:
        return SHARDING_REPLICATED;
    default:
        return SHARDING_NONE;
    }
}
