/* Tests that keep or drop a matrix's entries: `select`, masks and the `vertices` option. */
#pragma once

#include "engine/algebra/compare.h"
#include "engine/matrix/view.h"

typedef enum {
    SELECT_ALL,
    SELECT_LOWER,
    SELECT_UPPER,
    SELECT_OFFDIAG,
    SELECT_DIAG,
    SELECT_VALUE,
    SELECT_EXPRESSION, /* An operand's, which never reaches a filter. */
} SelectKind;

typedef struct {
    SelectKind kind;
    Comparison comparison; /* For SELECT_VALUE, with `bound`. */
    Scalar bound;
} Select;

/* An entry passes if it passes `select`, and `pattern` if there is one. */
typedef struct {
    Select select;
    Matrix *pattern;
    bool complement;
    bool by_row; /* The pattern is a vector of rows, not a matrix of entries. */
    bool by_col; /* Or of columns. */
} Filter;

/* `pattern` is a view of filter->pattern with READ_PATTERN and READ_LOOKUP, if there is one. */
PORTABLE bool filter_passes(const Filter *filter, const View *pattern, const View *matrix,
                            uint32_t row, uint32_t col, uint64_t slot) {
    if (filter->pattern) {
        uint64_t found = filter->by_row ? view_find(pattern, 0, row)
                                        : view_find(pattern, filter->by_col ? 0 : row, col);
        if ((found != NO_SLOT) == filter->complement) {
            return false;
        }
    }
    switch (filter->select.kind) {
    case SELECT_LOWER:
        return col < row;
    case SELECT_UPPER:
        return col > row;
    case SELECT_OFFDIAG:
        return col != row;
    case SELECT_DIAG:
        return col == row;
    case SELECT_VALUE:
        return scalar_compare(view_value(matrix, slot), filter->select.comparison,
                              filter->select.bound);
    default:
        return true;
    }
}
