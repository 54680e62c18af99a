/* A program that comes from a file. */
#pragma once

#include <jansson.h>

/* Adds the file's fields to those of the command line, which win. The file has a whole job, or its
 * list of steps. "-" is standard input, and NULL adds nothing. */
void program_add_file(json_t *job, const char *path);

/* Moves each NAME=@FILE that is no field of a job to `files`, as the part of that name. */
void program_take_parts(json_t *job, const json_t *schemas, json_t *files);

/* A field of the job as a query has it, NAME=VALUE, or NULL. The text goes into `keeper`, a list.
 */
char *program_field(const json_t *job, const char *name, json_t *keeper);
