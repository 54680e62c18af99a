/* Parsing JSON within the host's budget. */
#pragma once

#include <jansson.h>

#include "engine/device/charge.h"

/* Leaves what the tree takes on `charge`, which held nothing. NULL with `error` set if it does not
 * fit, and otherwise with `problem` set if the text is not JSON. */
json_t *tree_parse(Engine *engine, const char *text, size_t length, Charge *charge,
                   json_error_t *problem, Error *error);
