#pragma once

#include "engine/program/program.h"

bool program_run(Run *run, const OperationInput *input, Result *result);
