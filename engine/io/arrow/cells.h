/* Arrow's many layouts of a column, as the few that the engine knows. */
#pragma once

#include "engine/device/pool.h"
#include "engine/graph/table.h"
#include "engine/io/arrow/module.h"
#include "engine/io/npy.h"

typedef enum {
    ENCODING_UNREAD, /* Nested, or of a kind that has no counterpart here. */
    ENCODING_NULLS,  /* It has no value, and so no type. */
    ENCODING_BITS,
    ENCODING_NUMBERS,
    ENCODING_DECIMALS,
    ENCODING_DAYS,
    ENCODING_TEXT,
    ENCODING_TEXT_VIEWS,
    ENCODING_UUIDS,
} CellEncoding;

typedef struct {
    CellEncoding encoding;
    NpyDtype item;           /* A number, a decimal, or an offset into text. */
    NpyDtype index;          /* Into a dictionary of such cells. Its size is 0 if there is none. */
    int scale;               /* Of decimals. */
    const char *description; /* Of what is not read: "lists". */
} CellLayout;

/* Sets all of `column` but its name. */
CellLayout cell_layout(const struct ArrowSchema *field, ColumnSchema *column);

/* The value of a key in a schema's metadata. Its `text` is NULL if there is none. */
Id arrow_metadata(const struct ArrowSchema *schema, const char *key);

/* Some rows of one column. A null is the number 0, or the empty text. */
typedef struct {
    const ColumnSchema *column;
    uint64_t count;
    const uint8_t *present; /* NULL if there are no nulls. */
    const void *numbers;    /* Of the column's type; times too. */
    Id *texts;
    bool has_rounded; /* Some decimal had more digits than its float. */
} ColumnCells;

/* Fills in cells whose `column` and `count` are set. They last as long as the array and the pool.
 */
bool cells_decode(Pool *pool, const CellLayout *layout, const struct ArrowArray *array,
                  ColumnCells *cells);

/* The same with one value in every row: a text, an integer, or for NULL a null. */
bool cells_repeat(Pool *pool, const Id *value, ColumnCells *cells);

/* The first row with a null, or `count`. */
uint64_t cells_first_null(const ColumnCells *cells);

/* Writes the numbers as `type`. Returns the first row that does not fit, or `count`. */
uint64_t cells_convert(const ColumnCells *cells, Type type, void *values);

/* The same for complex numbers, from their two parts. */
uint64_t cells_convert_complex(const ColumnCells *real, const ColumnCells *imaginary, Type type,
                               void *values);

/* The type of a column's numbers in a load: `given`, unless that is TYPE_DECLARED, for the column's
 * own, or TYPE_AUTO, which widens it as text would be. */
Type loaded_type(const ColumnSchema *column, bool is_complex, Type given);
