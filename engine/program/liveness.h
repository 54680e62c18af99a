/* Which locals each step leaves for later ones, so that the rest can be freed at once. */
#pragma once

#include "engine/program/program.h"

void program_trace_locals(Program *program);
