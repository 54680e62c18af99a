/* How many rows a projection will choose, for the scheduler to price it by. */
#pragma once

#include "engine/project/project.h"

/* From a sample of the rows, on the host. It errs high, and is all of them if it cannot tell. */
double estimate_chosen_rows(const Projection *job);
