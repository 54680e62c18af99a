/* Parquet or Arrow files as one set of typed columns. */
#pragma once

#include "engine/device/charge.h"
#include "engine/io/arrow/cells.h"
#include "engine/io/arrow/library.h"
#include "engine/io/arrow/parts.h"

/* pandas' name for an index that has none. */
#define UNNAMED_INDEX "__index_level_0__"

typedef enum {
    STORED_IN_FIELD,
    STORED_IN_PATH,  /* As the folder key=value above the part. */
    STORED_AS_RANGE, /* A pandas index, which its metadata gives by a start and a step. */
} ColumnStorage;

/* Where one part has a column. */
typedef struct {
    ColumnStorage storage;
    int field;
    CellLayout layout;
    Id key; /* Its text is NULL for a null. */
    int64_t start;
    int64_t step;
} PartColumn;

typedef struct {
    ColumnSchema schema;
    bool is_index;      /* A data frame's. */
    bool has_long_name; /* Which `schema` has the start of. */
    PartColumn stored;  /* In the first part that gives it a type. */
} DatasetColumn;

typedef struct {
    ArrowClient client;
    ArrowFile *file;
    int piece_count;
    int64_t rows; /* -1 if the file does not say. */
    uint64_t bytes;
    PartColumn *columns; /* In the order of the dataset's. */
} DatasetPart;

typedef struct {
    Run *run;
    const ArrowModule *module;
    DatasetColumn *columns;
    int column_count;
    DatasetPart *parts; /* In the order of their paths. */
    size_t part_count;
    Pool memory;
    Charge footers;
} Dataset;

/* Refuses parts whose columns differ. They must outlast the dataset, which may be closed even if
 * this fails. */
bool dataset_open(Run *run, FileParts *parts, Dataset *dataset);
void dataset_close(Dataset *dataset);

#define SCOPED_DATASET CLEANUP(dataset_close) Dataset

/* "parquet" or "arrow". */
const char *dataset_format(const Dataset *dataset);

/* The format, and the number of parts if it is not a single file. */
void dataset_report(const Dataset *dataset, LoadReport *report);

/* The column with exactly this name, or -1. */
int dataset_find(const Dataset *dataset, const char *name);

static inline bool column_is_unnamed_index(const DatasetColumn *column) {
    return strcmp(column->schema.name, UNNAMED_INDEX) == 0;
}

/* Whether it is an index that pandas made up, counting the rows from 0. */
bool column_counts_rows(const DatasetColumn *column);

/* Refuses a column that cannot be read, saying what it holds and how to do without it. */
bool dataset_check_readable(const Dataset *dataset, int column, const char *advice);

/* The same for one that does not hold numbers; or that holds neither numbers nor text. `use`
 * says what it would be used as. */
bool dataset_check_numbers(const Dataset *dataset, int column, const char *use);
bool dataset_check_ids(const Dataset *dataset, int column);
