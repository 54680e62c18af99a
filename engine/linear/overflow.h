/* Holding a job with no `type` to exact integers. A bound from the operands' largest magnitudes
 * settles nearly every job. The rest are computed again, in ways that cannot wrap. */
#pragma once

#include "engine/linear/typing.h"

typedef struct {
    bool in_terms; /* A single product, sum or difference of the operands. */
    bool in_sums;
} OverflowRisk;

/* Also refuses a comparison that fp64 would get wrong by rounding an integer. */
bool overflow_risk(Run *run, const LinearJob *job, const Typing *typing, OverflowRisk *risk);

/* The job's result under another semiring, with int64 terms summed in fp64 if `estimate`. */
typedef Matrix *Evaluate(Run *run, const void *operands, Semiring semiring, bool estimate);

/* Fails with STATUS_OVERFLOW unless `result`, from the job's own semiring, is exact. */
bool overflow_check(Run *run, OverflowRisk risk, Semiring semiring, Evaluate *evaluate,
                    const void *operands, Matrix *result);

/* Fails with STATUS_OVERFLOW if an estimated sum is clearly outside int64. Sets `is_near_limit` if
 * one is too close to tell, and otherwise leaves it alone. */
bool overflow_check_estimate(Run *run, Semiring semiring, Evaluate *evaluate, const void *operands,
                             bool *is_near_limit);
