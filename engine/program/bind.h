/* Writing the locals' values into a step's call. */
#pragma once

#include "engine/program/frame.h"

/* The call is checked, and good until a local changes or the frame binds or evaluates again. */
bool frame_bind(Frame *frame, const ProgramStep *step, OperationCall *call);
