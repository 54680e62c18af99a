#pragma once

#include <jansson.h>

/* As json_loads, but an integer past int64, such as a uint64 value, becomes a string of its digits,
 * which the daemon takes too. */
json_t *parse_json(const char *text, size_t flags, json_error_t *error);
