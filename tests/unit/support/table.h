/* Small dense matrices: the plain form in which tests state inputs and expected results. Turning
 * one into a Matrix, and comparing one with a Matrix, use none of the back ends' code. */
#pragma once

#include "engine/matrix/view.h"
#include "tests/unit/support/fixture.h"

typedef struct {
    bool present;
    Scalar value;
} Cell;

typedef struct {
    uint32_t rows;
    uint32_t cols;
    Type type;
    Cell *cells;
} CellTable;

CellTable table_empty(Type type, uint32_t rows, uint32_t cols);

/* Rows end with ';' or the text, and '.' is an absent entry: "1 . 2; . . 3". */
CellTable table_parse(Type type, const char *text);

void table_cast(CellTable *table, Type type);
void table_free(CellTable *table);

#define SCOPED_CELL_TABLE CLEANUP(table_free) CellTable

static inline Cell *table_at(const CellTable *table, uint32_t row, uint32_t col) {
    return &table->cells[(size_t)row * table->cols + col];
}

uint64_t table_entries(const CellTable *table);

/* A seeded stream of numbers. */
typedef struct {
    uint64_t state;
} Random;

uint32_t random_below(Random *random, uint32_t limit);

/* How a matrix is stored. */
typedef struct {
    Format format;
    bool iso; /* The table's values are all equal. */
    bool wide_offsets;
} Layout;

Layout layout_random(Random *random);

/* About `percent` of the cells are present, but some rows are empty and some nearly full; all
 * cells are if the layout is full. Values lie in -2..2, so that sums are exact in any order. */
CellTable table_random(Random *random, Type type, uint32_t rows, uint32_t cols, uint32_t percent,
                       Layout layout);

/* Copies the lower triangle over the upper. */
void table_mirror(CellTable *table);

/* A private matrix on the run's device. A hypersparse one also lists some of its empty rows. */
Matrix *table_to_matrix(Run *run, const CellTable *table, Layout layout);

/* A sparse matrix, written as for table_parse. */
Matrix *matrix_parse(Run *run, Type type, const char *text);

/* Also checks that the matrix keeps its format's rules. */
CellTable table_from_matrix(Run *run, Matrix *matrix);

/* `label` says which case this is, should it fail. */
void assert_matrix_equals(Run *run, Matrix *matrix, const CellTable *expected, const char *label);
