/* Makes a table from batches of rows, which several threads may fill side by side. It needs a run
 * on the host. */
#pragma once

#include "engine/graph/table.h"

typedef struct TableBuilder TableBuilder;
typedef struct TableBatch TableBatch;

/* One column of a batch. All of it is copied. */
typedef struct {
    const uint8_t *present; /* For each row 1, or 0 for a null. NULL if there are no nulls. */
    /* For each row, of the column's type; a bool is a byte. Of text, these are int32 indices into
     * `texts`, or NULL if that has an item for each row. A null's value is not read. */
    const void *values;
    IdList texts; /* Each has its `text` set, also if it is empty. They may repeat. */
} ColumnRows;

/* Copies the schema, after it has checked the number of columns and their names. */
TableBuilder *table_builder_create(Run *run, const ColumnSchema *schema, int column_count);
void table_builder_free(TableBuilder *builder);

/* The next rows of the table. One thread at a time. The builder owns the batch. */
TableBatch *table_builder_add(TableBuilder *builder, uint64_t rows);

/* The same for a reader that takes rows out of order. The batches end up in the order of their
 * positions, which must differ. */
TableBatch *table_builder_insert(TableBuilder *builder, uint64_t rows, uint64_t position);

/* Each column of each batch is set once, by any thread. */
bool table_batch_set(TableBatch *batch, int column, ColumnRows rows);

/* Refuses text that is not UTF-8. Afterwards the builder can only be freed. */
Table *table_builder_finish(TableBuilder *builder);

static inline void table_builder_cleanup(TableBuilder **variable) {
    table_builder_free(*variable);
}

#define SCOPED_TABLE_BUILDER CLEANUP(table_builder_cleanup) TableBuilder
