#pragma once

#include "engine/algorithms/listing/listing.h"

/* The edges on some walk of up to `max_length` from the source to the target. The two patterns are
 * each other's transposes. */
Matrix *edges_between(Run *run, Matrix *forward, Matrix *backward, const PathRequest *request);
