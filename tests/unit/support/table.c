#include "tests/unit/support/table.h"

#include <math.h>
#include <stdlib.h>

CellTable table_empty(Type type, uint32_t rows, uint32_t cols) {
    CellTable table = {rows, cols, type, calloc((size_t)rows * cols + 1, sizeof(Cell))};
    assert_non_null(table.cells);
    return table;
}

CellTable table_parse(Type type, const char *text) {
    CellTable table = table_empty(type, 1, (uint32_t)strlen(text));
    uint32_t count = 0;
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        char *end = NULL;
        double value = strtod(text, &end);
        if (*text == ';') {
            table.rows++;
        } else {
            table.cells[count++] = (Cell){end != text, scalar_cast(scalar_fp64(value), type)};
        }
        text = end == text ? text + 1 : end;
    }
    assert_int_equal(count % table.rows, 0);
    table.cols = count / table.rows;
    return table;
}

void table_cast(CellTable *table, Type type) {
    table->type = type;
    for (size_t i = 0; i < (size_t)table->rows * table->cols; i++) {
        table->cells[i].value = scalar_cast(table->cells[i].value, type);
    }
}

void table_free(CellTable *table) {
    free(table->cells);
}

uint64_t table_entries(const CellTable *table) {
    uint64_t entries = 0;
    for (size_t i = 0; i < (size_t)table->rows * table->cols; i++) {
        entries += table->cells[i].present;
    }
    return entries;
}

uint32_t random_below(Random *random, uint32_t limit) {
    random->state = scramble(random->state);
    return (uint32_t)(random->state % limit);
}

Layout layout_random(Random *random) {
    Layout layout = {.format = (Format)random_below(random, FORMAT_COUNT)};
    layout.iso = random_below(random, 4) == 0;
    layout.wide_offsets = random_below(random, 4) == 0;
    return layout;
}

static Scalar random_value(Random *random, Type type) {
    double re = (double)random_below(random, 5) - 2;
    double im = type_is_complex(type) ? (double)random_below(random, 3) - 1 : 0;
    return scalar_cast(scalar_fc64(re, im), type);
}

CellTable table_random(Random *random, Type type, uint32_t rows, uint32_t cols, uint32_t percent,
                       Layout layout) {
    CellTable table = table_empty(type, rows, cols);
    Scalar iso_value = random_value(random, type);
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t kind = rows == 1 ? UINT32_MAX : random_below(random, 16);
        uint32_t row_percent = kind == 0 ? 95 : kind < 4 ? 0 : percent;
        for (uint32_t col = 0; col < cols; col++) {
            if (layout.format == FORMAT_FULL || random_below(random, 100) < row_percent) {
                Scalar value = layout.iso ? iso_value : random_value(random, type);
                *table_at(&table, row, col) = (Cell){true, value};
            }
        }
    }
    return table;
}

void table_mirror(CellTable *table) {
    for (uint32_t i = 0; i < table->rows; i++) {
        for (uint32_t j = 0; j < i; j++) {
            *table_at(table, j, i) = *table_at(table, i, j);
        }
    }
}

static void *allocate(Run *run, Matrix *matrix, Component component, uint64_t count, size_t size) {
    void *data = matrix_allocate(run, matrix, component, count, size);
    assert_non_null(data);
    return memset(data, 0, count * size);
}

static uint32_t row_length(const CellTable *table, uint32_t row) {
    return (uint32_t)table_entries(
        &(CellTable){1, table->cols, table->type, table_at(table, row, 0)});
}

static bool is_stored(const CellTable *table, const Matrix *matrix, uint32_t row) {
    return matrix->format == FORMAT_SPARSE || row % 5 == 3 || row_length(table, row) > 0;
}

static void list_rows(Run *run, const CellTable *table, Matrix *matrix) {
    uint64_t cells = row_hash_cells(matrix->stored_rows);
    uint32_t *list = allocate(run, matrix, COMPONENT_ROW_LIST, matrix->stored_rows, sizeof *list);
    uint32_t *hash = allocate(run, matrix, COMPONENT_ROW_HASH, cells, sizeof *hash);
    memset(hash, UINT8_MAX, cells * sizeof *hash);
    for (uint32_t row = 0, position = 0; row < table->rows; row++) {
        if (is_stored(table, matrix, row)) {
            uint64_t cell = hash_cell(row, hash_secret(), cells);
            while (hash[cell] != NO_INDEX) {
                cell = (cell + 1) % cells;
            }
            hash[cell] = position;
            list[position++] = row;
        }
    }
}

static void write_rows(Run *run, const CellTable *table, Matrix *matrix) {
    matrix->stored_rows = 0;
    for (uint32_t row = 0; row < table->rows; row++) {
        matrix->stored_rows += is_stored(table, matrix, row);
    }
    void *offsets = allocate(run, matrix, COMPONENT_OFFSETS, matrix->stored_rows + 1,
                             matrix->wide_offsets ? sizeof(uint64_t) : sizeof(uint32_t));
    for (uint32_t row = 0, position = 0, offset = 0; row < table->rows; row++) {
        if (is_stored(table, matrix, row)) {
            offset += row_length(table, row);
            offset_store(offsets, matrix->wide_offsets, ++position, offset);
        }
    }
    if (matrix->format == FORMAT_HYPERSPARSE) {
        list_rows(run, table, matrix);
    }
}

Matrix *table_to_matrix(Run *run, const CellTable *table, Layout layout) {
    Matrix *matrix = matrix_create(run, layout.format, table->type, table->rows, table->cols);
    assert_non_null(matrix);
    bool dense = format_is_dense(layout.format);
    matrix->entries = table_entries(table);
    matrix->wide_offsets = layout.wide_offsets && !dense;
    uint64_t slots = matrix_slots(matrix);
    uint8_t *bitmap =
        layout.format == FORMAT_BITMAP ? allocate(run, matrix, COMPONENT_BITMAP, slots, 1) : NULL;
    uint32_t *indices =
        dense ? NULL : allocate(run, matrix, COMPONENT_INDICES, slots, sizeof *indices);
    void *values =
        layout.iso ? NULL : allocate(run, matrix, COMPONENT_VALUES, slots, type_size(table->type));
    for (size_t i = 0, slot = 0; i < (size_t)table->rows * table->cols; i++) {
        Cell cell = table->cells[i];
        if (bitmap) {
            bitmap[slot] = cell.present;
        }
        if (indices && cell.present) {
            indices[slot] = (uint32_t)(i % table->cols);
        }
        if (values && (cell.present || dense)) { /* An absent slot's value must not matter. */
            scalar_store(cell.present ? cell.value : scalar_cast(scalar_int64(77), table->type),
                         values, slot);
        } else if (cell.present) {
            matrix->iso_value = cell.value;
        }
        slot += dense || cell.present;
    }
    if (!dense) {
        write_rows(run, table, matrix);
    }
    return matrix;
}

Matrix *matrix_parse(Run *run, Type type, const char *text) {
    SCOPED_CELL_TABLE table = table_parse(type, text);
    return table_to_matrix(run, &table, (Layout){.format = FORMAT_SPARSE});
}

static void read_row(const View *view, uint32_t position, CellTable *table) {
    uint32_t row = view_row_at(view, position);
    assert_true(row < view->rows && view_position_of(view, row) == position);
    assert_true(position == 0 || view_row_at(view, position - 1) < row);
    Span span = view_stored_row(view, position);
    assert_true(span.begin <= span.end && span.end <= view->slots);
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        uint32_t col = view_column(view, slot);
        assert_true(col < view->cols && (slot == span.begin || view_column(view, slot - 1) < col));
        *table_at(table, row, col) = (Cell){view_present(view, slot), view_value(view, slot)};
    }
}

CellTable table_from_matrix(Run *run, Matrix *matrix) {
    assert_succeeded(run);
    assert_non_null(matrix);
    View view;
    assert_true(matrix_view(run, matrix, READ_ENTRIES | READ_LOOKUP, &view));
    assert_int_equal(view_offset(&view, 0), 0);
    assert_int_equal(view_offset(&view, view.stored_rows), view.slots);
    assert_true(view.values || view.iso_value.type == view.type);
    CellTable table = table_empty(matrix->type, matrix->rows, matrix->cols);
    for (uint32_t position = 0; position < view.stored_rows; position++) {
        read_row(&view, position, &table);
    }
    assert_int_equal(table_entries(&table), matrix->entries);
    return table;
}

static bool same_number(double x, double y) {
    return x == y || (isnan(x) && isnan(y));
}

static bool same_cell(Cell a, Cell b) {
    if (!a.present || !b.present) {
        return a.present == b.present;
    }
    if (a.value.type == TYPE_RECORD) {
        return scalar_same_bits(a.value, b.value);
    }
    return same_number(scalar_to_double(a.value), scalar_to_double(b.value)) &&
           scalar_to_int64(a.value) == scalar_to_int64(b.value) &&
           same_number(scalar_imaginary(a.value), scalar_imaginary(b.value));
}

void assert_matrix_equals(Run *run, Matrix *matrix, const CellTable *expected, const char *label) {
    CellTable actual = table_from_matrix(run, matrix);
    if (actual.rows != expected->rows || actual.cols != expected->cols ||
        actual.type != expected->type) {
        fail_msg("%s: got %u x %u %s, expected %u x %u %s", label, actual.rows, actual.cols,
                 TYPE_NAMES[actual.type], expected->rows, expected->cols,
                 TYPE_NAMES[expected->type]);
    }
    for (size_t i = 0; i < (size_t)actual.rows * actual.cols; i++) {
        Cell got = actual.cells[i];
        Cell want = expected->cells[i];
        if (!same_cell(got, want)) {
            fail_msg("%s: at (%zu, %zu) got %g%s, expected %g%s", label, i / actual.cols,
                     i % actual.cols, scalar_to_double(got.value), got.present ? "" : " (absent)",
                     scalar_to_double(want.value), want.present ? "" : " (absent)");
        }
    }
    table_free(&actual);
}
