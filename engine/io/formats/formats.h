/* What the readers of text share. */
#pragma once

#include "engine/io/formats/reader.h"

/* A title may take up this many lines above what opens a file. */
enum { MAX_TITLE_LINES = 16 };

/* Refuses JSON, XML and the like, naming them. */
bool check_not_foreign(Scanner *head);

/* The rest serves Matrix Market and DIMACS, which declare their sizes. */

/* The delimiter of the line that gives the sizes, which is then the whole file's. */
char declared_delimiter(const Intake *intake, Field line);

/* Reads a size that may be at most `limit`. */
bool scan_size(Scanner *scanner, Field field, const char *name, uint64_t limit, uint64_t *size);

/* Sets the intake's shape. */
void declare_shape(Intake *intake, uint64_t rows, uint64_t cols);

/* Notes the fields after the `used`, or refuses them if they may be a weight's decimals. */
bool check_extra_fields(const Intake *intake, Batch *batch, Scanner *scanner, const Record *record,
                        int used);

/* After parsing: compares the entries with what `line` declared, and adds the warnings. */
bool check_declared(Intake *intake, uint64_t entries, uint64_t line);

void warn_of_title(Intake *intake, uint64_t line);
