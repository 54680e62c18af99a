#pragma once

#include "engine/project/project.h"

bool run_projection(Run *run, const OperationInput *input, Result *result);
