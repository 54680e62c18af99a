/* Parameters that name a table's columns. */
#pragma once

#include "engine/algebra/expression/expression.h"
#include "engine/graph/table.h"
#include "engine/io/load.h"

/* A column, or an expression over the columns. */
typedef struct {
    const char *text;             /* As written. NULL if the request leaves it out. */
    const Expression *expression; /* NULL if the text is a column's name, */
    int column;                   /* and then its position. */
} RowFormula;

typedef struct {
    RowFormula *items;
    size_t count;
} ListedColumns;

typedef struct {
    bool has[MAX_COLUMNS];
} ColumnSet;

/* "the table has a, b, c", for a message about a column that it lacks. */
typedef struct {
    char text[256];
} ColumnNames;
ColumnNames column_names(const Table *table);
