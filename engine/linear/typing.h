/* The types of a linear algebra job. With a `type` it computes as GraphBLAS does. With none, they
 * are chosen so that the answer is right, and overflow.h refuses what int64 cannot hold. */
#pragma once

#include "engine/linear/linear.h"

typedef struct {
    Semiring semiring; /* The job's, or one with the same meaning. */
    Type written[2];   /* What numbers written for `a` and for `b` are taken as. */
    Type input;        /* What both operands are cast to. */
    Type output;
    bool gives_ids;  /* The values are positions, to be shown as the ids that stand there. */
    bool is_checked; /* Its integer arithmetic may not wrap. */
} Typing;

/* For any linear job, even one that job_check will refuse. */
Typing job_typing(const LinearJob *job);

/* What a dense export shows for an entry that the job's result lacks. */
Scalar typing_fill(const LinearJob *job, const Typing *typing);
