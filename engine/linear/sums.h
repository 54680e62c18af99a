/* The sums of `reduce`, and of an ewise that has one. */
#pragma once

#include "engine/linear/frame.h"
#include "engine/linear/typing.h"

/* Of values of this kind by the job's monoid. */
bool type_sum(const LinearJob *job, OperandValues values, Typing *typing, Error *error);

/* Refuses a vector's rows or columns, and a monoid that is none. */
bool check_sum(const LinearJob *job, bool is_vector, const Typing *typing, Error *error);

/* `values` is what is summed. */
Foresight foresee_sum(const LinearJob *job, Foresight values, const Typing *typing);

/* Gives the result its `value`, or its vector. The mask is over that vector, and may be absent. */
bool answer_with_sum(Run *run, const LinearJob *job, const Frame *frame, Matrix *values,
                     const Typing *typing, const Operand *mask, Ids *labels, Result *result);

/* For an Operation's single_number_hint. */
const char *sum_number_hint(const void *parameters);
