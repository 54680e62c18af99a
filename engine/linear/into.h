/* Writing an operation's result T into `into`: C<mask> = accum(C, T), as GraphBLAS does. Each of
 * these passes over a job that has no `into`. */
#pragma once

#include "engine/linear/region.h"
#include "engine/linear/typing.h"

/* A matrix's mask has done its work before the rows are summed, and has no say in the write. */
static inline bool mask_rules_write(const LinearJob *job) {
    bool is_summed =
        job->reduce != REDUCE_NONE || (job->operation == &OP_EWISE && job->to != SUM_NONE);
    return job->mask.kind != OPERAND_NONE && !is_summed;
}

/* Replaces the result's `whole`, which is T under the mask, and adds `changed`. */
bool write_into(Run *run, const OperationInput *input, Result *result);
bool write_into_region(Run *run, const OperationInput *input, WriteRegion region, Result *result);

/* After the operation's own checks. */
bool check_into(const LinearJob *job, Error *error);

/* What the operation gives before it is written. */
Foresight foresee_made(const LinearJob *job);

/* These take what holds of T. */
Foresight foresee_into(const LinearJob *job, Foresight made);
Cost cost_with_into(const LinearJob *job, Cost cost);

void list_into_needs(const LinearJob *job, NeedVisitor visitor);

/* How values of `into` meet those of T. */
typedef struct {
    Typing typing;
    const Function *function; /* Points into `typing`. NULL for a built-in operator. */
    ValueType output;
    Ids *labels;     /* Borrowed. */
    bool reads_into; /* Otherwise nothing of it stays, and the result is T. */
} Accumulation;

bool type_accumulation(const LinearJob *job, ValueType made, Ids *labels, Accumulation *plan,
                       Error *error);
