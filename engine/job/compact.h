/* Holding a small result in memory that follows its entries. */
#pragma once

#include "engine/call/result.h"

/* A kernel leaves a slot for each vertex, or an offset for each row, however few are used. This
 * compresses such a result where it lies, and does nothing at all to any other. */
bool result_compact(Run *run, Result *result);
