/* Tables and progress bars. Users' text never reaches the terminal as control characters. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "clients/cli/invocation.h"

/* A new string that shows any value on one line. NULL gives an empty one. */
char *display_text(const json_t *value);

/* A JSON string such as "1.5 GiB". */
json_t *display_bytes(const json_t *number);

/* A row of these fields of an object. */
json_t *pick_cells(const json_t *object, const char *const *keys);

/* Takes an array of rows, each an array, and releases it. The columns are aligned on a terminal,
 * and separated by tabs elsewhere. */
void print_table(json_t *rows);

/* An object's fields, one a line. */
void print_object(json_t *object);

/* The `warnings` of a job or a load, on standard error. */
void print_warnings(const json_t *owner);

/* A table of resident components, if there are any. */
void print_resident(const json_t *items);

/* Draws a bar on standard error if that is a terminal. A negative fraction is unknown. */
void show_progress(const char *label, double fraction);
void clear_progress(void);
