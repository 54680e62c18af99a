/* Turns FIELD=VALUE arguments into a JSON body or a query. The daemon checks what they mean. */
#pragma once

#include <jansson.h>

#include "clients/cli/invocation.h"

/* A value is JSON if it parses as JSON, and otherwise text. Names and ids stay text even where they
 * look like numbers, and a list may be written a,b,c: `schemas`, by field, tells which those are.
 */
void fields_to_json(Fields fields, const json_t *schemas, json_t *object);

/* The same for a body with at most one list, which is named, and no names or ids. */
void plain_fields_to_json(Fields fields, const char *list, json_t *object);

/* Makes each operand that is a .npy file, as in x=@x.npy, name a part of a multipart form, and adds
 * its path to `files` under that name. */
void fields_take_files(json_t *job, json_t *schemas, json_t *files);

/* The whole FIELD=VALUE argument, or NULL. */
char *fields_find(Fields fields, const char *name);

/* A new string: the pattern's %s is the escaped name, and the fields are the query. */
char *route(const char *pattern, const char *name, Fields query);
