/* Measures the scheduler's rates. */
#pragma once

#include "daemon/work/workers.h"

/* Call it once, before any other work. It stays within the budgets and leaves nothing resident.
 * A node with no device has no choice to make, and keeps its typical rates. */
bool calibrate(Engine *engine, Workers *workers, Error *error);
