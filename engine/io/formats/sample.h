/* The first rows of a table, on which its layout is decided. */
#pragma once

#include "engine/io/formats/formats.h"

enum { SAMPLE_ROWS = 128 };

typedef struct {
    const LoadOptions *options;
    int count;
    bool is_whole; /* The file has no more rows. */
    Record *rows;
    Scanner before[SAMPLE_ROWS + 1];
    Fault fault; /* A broken row ends the sample, and parsing will meet it again. */
} Sample;

/* The sample must be closed even if this fails. */
bool take_sample(const TextFile *file, Sample *sample);
void sample_close(Sample *sample);

#define SCOPED_SAMPLE CLEANUP(sample_close) Sample

/* Parsing will start at this row. */
void move_head(TextFile *file, const Sample *sample, int row);

/* A row past the last has no fields. An arrow between two ids comes as an empty field. */
const Record *sample_row(const Sample *sample, int row);
TextField sample_field(const Sample *sample, int row, int column);

static inline uint64_t sample_line(const Sample *sample, int row) {
    return sample->before[row + 1].line;
}

/* These look at one column, from `row` down. They are false if there is no such row. */
bool sample_is_digits(const Sample *sample, int row, int column);
bool sample_is_distinct(const Sample *sample, int row, int column);
bool sample_counts_up(const Sample *sample, int row, int column);

/* Whether each row below has one field more than this one, and starts with a name of its own. */
bool has_row_names(const Sample *sample, int row);

/* Whether the record has fields from this column on, and they are all digits. */
bool record_is_digits(const Record *record, int from);

/* A number, but not "Nan" or "Inf", which are likelier to be names. */
bool is_figure(TextField field);
