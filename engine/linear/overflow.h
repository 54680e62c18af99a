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

/* A job with its operands matched by id, which can be evaluated more than once. */
typedef struct MatchedJob {
    const LinearJob *job;
    const Typing *typing; /* Borrowed, since it is too large to clear or copy for each job. */
    /* The job's result under some semiring, with int64 terms summed in fp64 if `estimate`. */
    Matrix *(*evaluate)(Run *run, const struct MatchedJob *operands, Semiring semiring,
                        bool estimate);
    Matrix *a;
    Matrix *b; /* Or x. */
    Matrix *mask;

    /* For a product. */
    KeepPerRow keep;        /* What the product itself keeps. */
    bool goes_straight_out; /* Nothing more is done with it. */
    bool is_reused;
} MatchedJob;

static inline void matched_job_free(MatchedJob *operands) {
    matrix_release(operands->a);
    matrix_release(operands->b);
    matrix_release(operands->mask);
}

/* Fails with STATUS_OVERFLOW unless `result`, from the job's own semiring, is exact. */
bool overflow_check(Run *run, OverflowRisk risk, const MatchedJob *operands, Matrix *result);

/* Fails with STATUS_OVERFLOW if an estimated sum is clearly outside int64. Sets `is_near_limit` if
 * one is too close to tell, and otherwise leaves it alone. */
bool overflow_check_estimate(Run *run, const MatchedJob *operands, bool *is_near_limit);
