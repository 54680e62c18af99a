/* Writing the locals' values into a step's call. */
#pragma once

#include "engine/program/state.h"

/* The call is checked, and good until a local changes or the state binds or evaluates again. */
bool state_bind(ProgramState *state, const ProgramStep *step, OperationCall *call);
