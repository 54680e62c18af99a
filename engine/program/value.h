/* Making a step's result into a local. It then means what it would if it had been stored, but stays
 * where it is. */
#pragma once

#include "engine/program/state.h"

/* Integer labels become the values themselves, so that later steps can compute with them. */
static inline bool labels_are_spelled(const Ids *labels, Type type) {
    return labels && labels->kind != IDS_TEXT && type != TYPE_RECORD;
}

/* Gives the step's own graph its name, and what it inherits from the call's operands. */
void describe_local(const ProgramState *state, const ProgramStep *step, OperationCall call,
                    Graph *graph);

bool local_from_result(ProgramState *state, const ProgramStep *step, OperationCall call,
                       const Result *result, Local *local);

Local local_from_number(ProgramState *state, const ProgramStep *step, Scalar number);

/* Marks the locals that an algorithm is about to read, if they still have an array's zeros. */
bool settle_array_zeros(ProgramState *state, const ProgramStep *step);
