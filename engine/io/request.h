/* What graphs, patches and vectors that are written in a request have in common. */
#pragma once

#include "engine/io/load.h"

/* Checks the id at `position` of the request's `field`, and makes it an integer if it spells one.
 */
bool request_id(Run *run, const char *field, size_t position, Id *id);
