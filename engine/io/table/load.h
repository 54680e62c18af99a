/* Making a table from a file. It needs a run on the host. */
#pragma once

#include "engine/graph/table.h"
#include "engine/io/load.h"
#include "engine/io/text/time.h"

typedef enum {
    TABLE_CSV,
    TABLE_PARQUET,
    TABLE_ARROW,
    TABLE_FORMAT_COUNT,
    TABLE_AUTO = TABLE_FORMAT_COUNT
} TableFormat;

extern const char *const TABLE_FORMAT_NAMES[TABLE_FORMAT_COUNT];

/* The name, content and type of some columns. */
typedef struct {
    ColumnSchema *items;
    int count;
} GivenTypes;

/* All of it is borrowed. */
typedef struct {
    /* Of these, a table has `header`, `delimiter`, `comments`, `quotes`, `encoding`, `decimal`,
     * `member` and `max_unpacked_bytes`. */
    LoadOptions file;
    TableFormat format;
    const char *columns; /* Those to keep, with commas between them, or NULL for all. */
    GivenTypes types;
    uint64_t skip_lines;
    DateOrder date_order;
    const char *null;  /* Text that is a null in every column, or NULL. */
    const Table *like; /* The table that the rows are to join, whose types they take. */
} TableOptions;

TableOptions table_load_defaults(void);

/* The catalog's holder of the table, with the load's report. May fail before it has read
 * everything. */
Graph *table_load(Run *run, ByteSource source, const TableOptions *options);
