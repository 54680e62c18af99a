/* What a program will read, and what it will cost, from its steps and their bounds. */
#pragma once

#include "engine/program/program.h"

/* Rehearses the program, and fills in `composition` and `returns_scalar`. */
bool program_survey(Program *program, RunControl *control, Error *error);

Cost program_cost(const void *parameters);
void program_list_needs(const void *parameters, NeedVisitor visitor);
