/* Values that stand for ids. Text ids are held as positions among their `labels`, which keep their
 * order, so an operator that only chooses or compares values may read them. */
#pragma once

#include "engine/call/vertex_fields.h"
#include "engine/linear/frame.h"
#include "engine/linear/typing.h"

static inline Ids *operand_labels(const Operand *operand) {
    return operand->kind == OPERAND_STORED ? operand->graph->labels : NULL;
}

/* Whether the labels stand for whole values, and not for some fields of a record. */
static inline bool operand_is_labelled(const Operand *operand) {
    return operand_labels(operand) && !operand->graph->record;
}

/* Refuses a product or an element-wise job whose operators would compute with labels. */
bool check_labels(const LinearJob *job, const Typing *typing, Error *error);

/* Those that such a job's result takes over from its operands, or NULL. */
Ids *inherited_labels(const LinearJob *job, const Typing *typing);

/* Those of the records that an element-wise function gives, as far as they are known before it
 * runs. */
Ids *likely_labels(const LinearJob *job, const Function *function, const Foresight *result);

/* match_vertex_fields for such a function of `a` and `b`. */
bool match_entry_fields(Run *run, const LinearJob *job, const Function *function,
                        const Frame *frame, Matrix **a, Matrix **b, Ids **labels);

/* The same for an operator of two entries, which may be built in. */
bool match_labels(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                  Matrix **a, Matrix **b, Ids **labels);

/* NULL for a built-in multiply. */
static inline const Function *typing_function(const Typing *typing) {
    return typing->semiring.multiply == MULTIPLY_OWN ? &typing->own_multiply : NULL;
}
