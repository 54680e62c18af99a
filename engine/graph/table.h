/* A table: rows with named, typed columns. Immutable and reference-counted.
 *
 * Its rows are a series of segments, so an append copies none of the rows before it and leaves them
 * resident. In a segment each column is a vector of its own, so a job prefetches only the columns
 * that it reads. The catalog holds a table as a Graph whose `table` is set. */
#pragma once

#include "engine/graph/graph.h"

enum { MAX_COLUMN_NAME_BYTES = 255 };

typedef enum {
    HOLDS_NUMBERS, /* Or bools. */
    HOLDS_TEXT,    /* As int32 indices into each segment's dictionary. */
    HOLDS_TIMES,   /* As int64 ticks since 1970 in UTC. */
} ColumnContent;

typedef struct {
    char name[MAX_COLUMN_NAME_BYTES + 1];
    ColumnContent content;
    Type type;                /* Of the stored values. */
    int64_t ticks_per_second; /* Of times: 1, 10^3, 10^6 or 10^9. */
    bool has_zone;            /* Of times: the file gave one, so an export says UTC. */
} ColumnSchema;

typedef struct {
    Matrix *values; /* A shared vector: full, or a bitmap in which a null is absent. Never iso. */
    /* Of text: IDS_TEXT and interned, so indices are in the order of the bytes. Unlike a vertex's
     * id, a text may be empty, or longer than MAX_ID_BYTES. */
    Ids *dictionary;
} TableColumn;

typedef struct {
    uint32_t rows;        /* At least 1. */
    TableColumn *columns; /* In the order of the schema. */
} TableSegment;

typedef struct Table {
    int references;
    uint64_t rows;
    int column_count;
    ColumnSchema *schema;
    int segment_count; /* 0 for no rows. */
    TableSegment *segments;
} Table;

/* With a copy of the schema, and `segment_count` segments of zeroed columns. The caller fills them
 * in and sets `rows`; the table releases whatever they have by then. */
Table *table_create(Run *run, const ColumnSchema *schema, int column_count, int segment_count);

/* Both take NULL. */
Table *table_retain(Table *table);
void table_release(Table *table);

/* The position of the column with this name, or -1. */
int table_find_column(const Table *table, const char *name, size_t length);
int schema_find_column(const ColumnSchema *schema, int column_count, const char *name,
                       size_t length);

/* Reads the option `columns`, which has names with commas between them, into their positions.
 * Returns how many, or 0 if it fails. `owner` is "table" or "file". */
int schema_choose_columns(const ColumnSchema *schema, int column_count, const char *owner,
                          const char *list, int *chosen, Error *error);

/* For a file that is to be appended. */
bool refuse_extra_column(Error *error, const char *name);

uint64_t table_bytes(const Table *table);

/* The rows of both. `added` must have the same columns, in any order. It needs a run on the host,
 * as do the three that follow. */
Table *table_append(Run *run, const Table *table, const Table *added);

/* A private vector for a column of a segment. The caller sets its values and which are present. */
Matrix *column_create(Run *run, Type type, uint32_t rows, uint32_t nulls);

/* For so many rows of such a vector. `present` is NULL if they all are. */
void column_set_present(Matrix *vector, uint32_t first_row, const uint8_t *present, uint32_t rows);

/* Shares the vector, interns the dictionary if there is one, and retains both in `column`. */
bool column_keep(Run *run, TableColumn *column, Matrix *values, Ids *dictionary);

/* "text", "timestamp", or the name of a number's type. */
const char *column_type_name(const ColumnSchema *column);

/* Sets the content and type by such a name. False if it is none. */
bool column_set_type(ColumnSchema *column, const char *name);

/* Of times: "s", "ms", "us" or "ns". */
const char *column_unit_name(const ColumnSchema *column);

/* For messages, with a time's unit and zone. */
typedef struct {
    char text[32];
} ColumnTypeText;
ColumnTypeText column_full_type(const ColumnSchema *column);

/* For the catalog. Its matrix is empty, and it has no ids. Retains the table. */
Graph *graph_of_table(Run *run, Table *table);

static inline void table_cleanup(Table **variable) {
    table_release(*variable);
}

#define SCOPED_TABLE CLEANUP(table_cleanup) Table
