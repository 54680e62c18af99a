/* The fp32 SpMV of `plus_times` and `plus_second`, on processors that read eight of x at once. */
#pragma once

#include "engine/cpu/semiring/kernels.h"

/* Takes a PULL_PLAIN pull. Returns false, having done nothing, if the portable loop is to do it. */
bool pull_by_gathering(const Arithmetic *arithmetic, const Pull *pull);
