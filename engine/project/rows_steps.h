/* Running a row function. It is interpreted, so a new one costs no compile. */
#pragma once

#include "engine/parallel/step.h"
#include "engine/project/row_function.h"

/* Where one input comes from in one segment. */
typedef struct {
    const void *values;     /* NULL for the constant. */
    Scalar constant;        /* Of the input's type. */
    const uint32_t *ranks;  /* If not NULL, a value is an index into these, */
    const uint8_t *present; /* unless this says that it is null. */
    bool is_row_number;
} RowSource;

/* A function that is bound to a table. The arrays are on the host, and point to the device. */
typedef struct {
    const Function *function;
    int input_count;
    int segment_count;
    const uint64_t *segment_starts; /* And then the table's rows. */
    const RowSource *sources;       /* Each segment's inputs in turn. */
} BoundFunction;

/* Some of a table's rows. */
typedef struct {
    uint64_t count;
    Buffer *numbers; /* Ascending uint64s, or NULL for all the rows. */
} RowList;

/* Writes a word (words.h) for each row of the list. */
DECLARE_STEP(evaluate_rows, Run *run, const BoundFunction *bound, RowList rows, uint64_t *words);

/* Keeps those for which the function, which gives a bool, holds. */
DECLARE_STEP(keep_rows, Run *run, const BoundFunction *bound, RowList *rows);
