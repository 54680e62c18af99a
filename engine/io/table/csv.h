/* A CSV file as a table. Its text is kept as it arrives, while each block is surveyed for what its
 * columns could be. Once that has settled their types, the blocks are read again for the values. */
#pragma once

#include "engine/io/formats/text_file.h"
#include "engine/io/table/builder.h"
#include "engine/io/table/load.h"
#include "engine/io/table/spelling.h"

/* Adds to the report. */
Table *csv_read(InputStream *stream, const TableOptions *options, LoadReport *report);

/* The rest is for the files of this reader. */

/* A field to quote in a message. */
typedef struct {
    TextField field;
    uint64_t line; /* 0 for none. */
} Witness;

enum { SAMPLED_VALUES = 16 };

typedef struct {
    Spelling spelling;
    int sampled; /* The first values, which show whether text comes as a surprise. */
    int sampled_words;
    bool has_fields;  /* That are not empty. */
    Witness first;    /* The first value. */
    Witness misfit;   /* The one that left the column no type but text. */
    Witness doubtful; /* The first that has two readings, or a comma. */
} ColumnSurvey;

typedef struct {
    char *text;
    Scanner start; /* Over that. */
    Fault fault;
    uint64_t lines;
    uint64_t rows;
    uint64_t last_empty_rows;
    uint64_t repeated_header_line; /* Of the first, or 0. */
    TableBatch *batch;
    ColumnSurvey columns[];
} CsvBlock;

typedef struct {
    bool is_unnamed;  /* The header, if there is one, leaves it empty. */
    bool is_left_out; /* By `columns`. */
    bool has_type;    /* From the options, not from its fields. */
    ColumnSurvey survey;
    Decimal decimal;
    DateOrder date_order;
} CsvColumn;

typedef struct {
    Run *run;
    const TableOptions *options;
    const Loader *loader;
    LoadReport *report;

    Dialect dialect;
    bool has_header;
    bool quotes_mean_text; /* As they do in an export whose header is marked. */
    Record *first_row;     /* The header, if there is one. It points into the file's first block. */
    int least_width;
    int width;
    int column_count; /* Without the last ones, if they have neither a name nor a value. */
    ColumnSchema *schema;
    CsvColumn *columns;
    int kept[MAX_COLUMNS]; /* The file's column for each of the table's. */
    int kept_count;

    CsvBlock **blocks;
    size_t block_count;
    size_t block_capacity;
} Csv;

/* csv_head.c: finds the dialect and the columns, and moves the file's head to the first row. */
bool csv_read_head(Csv *csv, TextFile *file);

/* csv_rows.c */
bool csv_survey(Csv *csv, TextFile *file);
Table *csv_build(Csv *csv);

/* csv_types.c: completes the schema from the survey, or says what is ambiguous. */
bool csv_settle_types(Csv *csv);

/* csv_values.c: stores a field that is no null, in a column of numbers or times, or refuses its
 * line. */
bool csv_store_value(const Csv *csv, int column, Scanner *scanner, TextField field, void *values,
                     uint64_t row);
