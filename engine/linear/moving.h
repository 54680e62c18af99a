/* What copy, extract and assign have in common: they move values, and compute none. */
#pragma once

#include "engine/linear/frame.h"
#include "engine/linear/into.h"

/* The values of `a` as they are, or in the job's `type`. */
bool type_moved(const LinearJob *job, Typing *typing, Error *error);

/* Those of `a`, unless a `type` makes numbers of them. */
Ids *moved_labels(const LinearJob *job);

/* With the kind and the ids of `shape`. */
Foresight foresee_moved(const LinearJob *job, const Operand *shape);

/* Casts the values and makes them the result, with what `a` knows of their meaning. */
bool answer_with_moved(Run *run, const LinearJob *job, const Frame *frame, Matrix *values,
                       const Typing *typing, Result *result);

/* Of `rows`, `cols` and `index`. `whole` is the operand that they choose from. */
bool check_choice(const LinearJob *job, Named whole, Error *error);

/* The job's `rows` and `cols` among the frame's ids. */
bool find_region(Run *run, const OperationInput *input, const Frame *frame, WriteRegion *region);

/* The job's `index` over the frame, with each id that it holds as a position among `targets`. */
Matrix *index_positions(Run *run, const OperationInput *input, const Frame *frame, Ids *targets);

#define CHOICE_PARAMETERS                                                                          \
    PARAMETER(LinearJob, rows, PARAMETER_MEMBERS,                                                  \
              "Only these rows, or ids of a vector: a list, or a vector's entries."),              \
        PARAMETER(LinearJob, cols, PARAMETER_MEMBERS, "Only these columns.")
