#include "engine/job/sharding.h"

Sharding job_sharding(const Job *job) {
    switch (job->operation) {
    case OP_SPMV: /* A shard numbers its rows afresh. */
        return multiply_traits(job->semiring.multiply).reads & READS_I ? SHARDING_NONE
                                                                       : SHARDING_SPLIT;
    case OP_PAGERANK:
        return SHARDING_SPLIT;
    case OP_BFS:
        return job->algorithm.has_sources ? SHARDING_REPLICATED : SHARDING_SPLIT;
    case OP_MXM:
        return job->mask.kind != OPERAND_NONE && !job->mask.complement ? SHARDING_REPLICATED
                                                                       : SHARDING_NONE;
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
