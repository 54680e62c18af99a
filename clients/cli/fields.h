/* Turns FIELD=VALUE arguments into a JSON body or a query. The daemon checks what they mean. */
#pragma once

#include <jansson.h>

#include "clients/cli/invocation.h"

/* A value is JSON if it parses as JSON, and otherwise text. Names and ids stay text even where they
 * look like numbers, and a list may be written a,b,c. */
ExitCode fields_to_json(Fields fields, json_t *object);

/* The whole FIELD=VALUE argument, or NULL. */
char *fields_find(Fields fields, const char *name);

/* A new string: the pattern's %s is the escaped name, and the fields are the query. */
char *route(const char *pattern, const char *name, Fields query);
