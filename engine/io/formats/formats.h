/* What the readers of text share. */
#pragma once

#include "engine/io/formats/reader.h"

/* A title may take up this many lines above what opens a file. */
enum { MAX_TITLE_LINES = 16 };

/* Refuses JSON, XML and the like, naming them. */
bool check_not_foreign(Scanner *head);

/* The same for what is not text at all, or not UTF-8, going by its first bytes. */
bool check_not_binary(Scanner *head, const char *bytes, size_t length);

/* Moves the head past a spreadsheet's `sep=` line. Returns the dialect that the line and the
 * options give, whose delimiter may be 0. */
Dialect pass_separator_line(TextFile *file);

/* The same, and sets the head's dialect to the likeliest for edges. */
void choose_dialect(TextFile *file);

void report_delimiter(LoadReport *report, const Dialect *dialect);

/* If the header marks an export, takes up its guards on formulas and the kind of its ids. */
void believe_header(TextFile *file, const Record *names);

/* Refuses a record of several lines that may be rows between two stray quotes. */
bool check_quotes(const Loader *loader, Scanner *scanner, const Record *record);

/* After parsing: refuses a file that has tags, unless its ids are all integers. */
bool check_tags(const Loader *loader);
bool refuse_tag(Scanner *scanner);

/* Moves the head past the comments that open a file, up to the last that is no tag. */
void pass_opening_comments(Scanner *head);

/* The short cut for the lines that make up most large files: two plain integers and, if the loader
 * is weighted, a number, with one delimiter between them and nothing else. Adds entries to the
 * batch until the scanner reaches a line of any other kind, or its end. False if a line is refused
 * or memory runs out. */
bool take_plain_lines(const Loader *loader, Batch *batch, Scanner *scanner);

/* The rest serves the formats that declare their sizes. */

/* The dialect of the line that gives the sizes, which is then the whole file's. */
Dialect declared_dialect(const Loader *loader, TextField line);

/* Reads a size that may be at most `limit`. */
bool scan_size(Scanner *scanner, TextField field, const char *name, uint64_t limit, uint64_t *size);

/* Sets the loader's shape. */
void declare_shape(Loader *loader, uint64_t rows, uint64_t cols);

/* Notes the fields after the `used`, or refuses them if they may be a weight's decimals. */
bool check_extra_fields(const Loader *loader, Batch *batch, Scanner *scanner, const Record *record,
                        int used);

/* After parsing: compares the entries with what `line` declared, and adds the warnings. */
bool check_declared(Loader *loader, uint64_t entries, uint64_t line);

void warn_of_title(Loader *loader, uint64_t line);
