/* Making a step's result into a local. It then means what it would if it had been stored, but stays
 * where it is. */
#pragma once

#include "engine/call/id_values.h"
#include "engine/program/state.h"

/* Gives the step's own graph its name, and what it inherits from the call's operands. */
void describe_local(const ProgramState *state, const ProgramStep *step, OperationCall call,
                    Graph *graph);

bool local_from_result(ProgramState *state, const ProgramStep *step, OperationCall call,
                       const Result *result, Local *local);

Local local_from_number(ProgramState *state, const ProgramStep *step, Scalar number);

/* Marks the locals that an algorithm is about to read, if they still have an array's zeros. */
bool settle_array_zeros(ProgramState *state, const ProgramStep *step);
