/* Reading some columns of a dataset, a slice of rows at a time. */
#pragma once

#include "engine/io/arrow/dataset.h"

enum { SLICE_ROWS = 1 << 16 };

typedef struct {
    Pool *scratch; /* Freed after the slice. */
    const DatasetPart *part;
    uint64_t first_row;   /* In that part. */
    uint64_t position;    /* Rises in the order of the dataset's rows. */
    uint64_t count;       /* At least 1. */
    ColumnCells *columns; /* As the scan lists them. */
} RowSlice;

typedef struct {
    const int *columns; /* Each is readable. */
    int column_count;
    bool (*take)(void *context, const RowSlice *slice);
    void *context;
    const Span *pieces; /* If set, only these are read. They are numbered through all the parts. */
    bool in_order;      /* Or else many threads take slices at once. */
    uint64_t
        first_rows; /* If set, only the first slice is read, and it has at most so many rows. */
} DatasetScan;

bool dataset_scan(const Dataset *dataset, const DatasetScan *scan);

/* Fails the run, naming the row, its part and the column. `fault` goes on from the column's name.
 */
bool slice_refuse(const RowSlice *slice, uint64_t row, const ColumnCells *cells, Status status,
                  const char *fault);

/* A column as integers, or NULL if it holds text or may have to. False on failure. */
bool slice_integer_ids(const RowSlice *slice, const ColumnCells *cells, const int64_t **integers);

/* Any column as ids, of which those that spell an integer are one. NULL on failure. */
Id *slice_ids(const RowSlice *slice, const ColumnCells *cells, bool must_be_integers);

/* Writes a column's numbers as `type`. `imaginary` may be NULL. */
bool slice_numbers(const RowSlice *slice, const ColumnCells *real, const ColumnCells *imaginary,
                   Type type, void *values);
