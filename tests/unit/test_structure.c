/* The operations on single matrices, and ewise, against naive loops over dense tables. */
#include <stdlib.h>

#include "engine/algebra/arithmetic.h"
#include "tests/unit/support/reference.h"

typedef void Check(Run *run, Random *random, const Sample *a, const char *label);

/* Many small matrices, and a few that are shared among threads: wide, tall and square. */
static void for_random_matrices(void **state, Check *check) {
    static const uint32_t sizes[] = {0, 1, 2, 9, 33};
    static const uint32_t percents[] = {0, 3, 40, 90};
    static const uint32_t large[][2] = {{1, 45000}, {15000, 3}, {210, 210}, {2, 20000}};
    Run *run = fixture_run(state);
    for (uint64_t seed = 0; seed < 500; seed++) {
        Random random = {seed};
        bool is_large = seed % 25 == 0;
        const uint32_t *shape = large[seed / 25 % COUNT_OF(large)];
        uint32_t rows = is_large ? shape[0] : sizes[random_below(&random, COUNT_OF(sizes))];
        uint32_t cols = is_large ? shape[1] : sizes[random_below(&random, COUNT_OF(sizes))];
        uint32_t percent = percents[random_below(&random, COUNT_OF(percents))];
        SCOPED_SAMPLE a = sample_random(run, &random, random_type(&random), rows, cols, percent);
        check(run, &random, &a, case_label(seed).text);
    }
}

static size_t cell_count(const CellTable *table) {
    return (size_t)table->rows * table->cols;
}

static void check_conversions(Run *run, Random *random, const Sample *a, const char *label) {
    SCOPED_MATRIX *sparse = matrix_as_sparse(run, a->matrix);
    assert_matrix_equals(run, sparse, &a->table, label);
    assert_int_equal(sparse->format, FORMAT_SPARSE);
    SCOPED_MATRIX *dense = matrix_as_dense(run, a->matrix);
    assert_matrix_equals(run, dense, &a->table, label);
    assert_true(format_is_dense(dense->format));

    SCOPED_CELL_TABLE expected = table_empty(random_type(random), a->table.rows, a->table.cols);
    for (size_t i = 0; i < cell_count(&expected); i++) {
        Cell cell = a->table.cells[i];
        expected.cells[i] = (Cell){cell.present, scalar_cast(cell.value, expected.type)};
    }
    SCOPED_MATRIX *cast = matrix_cast(run, a->matrix, expected.type);
    assert_matrix_equals(run, cast, &expected, label);
}

static void check_transpose(Run *run, Random *random, const Sample *a, const char *label) {
    (void)random;
    SCOPED_CELL_TABLE expected = reference_transpose(&a->table);
    SCOPED_MATRIX *transposed = matrix_transpose(run, a->matrix);
    assert_matrix_equals(run, transposed, &expected, label);
}

static void check_filter(Run *run, Random *random, const Sample *a, const char *label) {
    const CellTable *table = &a->table;
    Filter filter = {.select = {(SelectKind)random_below(random, SELECT_EXPRESSION), COMPARE_GE,
                                scalar_int64(1)}};
    bool is_complex = type_is_complex(table->type);
    filter.select.comparison = is_complex ? COMPARE_NE : COMPARE_GE;
    filter.complement = random_below(random, 2);
    filter.by_row = random_below(random, 2);
    SCOPED_SAMPLE mask = sample_random(run, random, TYPE_BOOL, filter.by_row ? 1 : table->rows,
                                       filter.by_row ? table->rows : table->cols, 50);
    filter.pattern = random_below(random, 2) ? mask.matrix : NULL;
    SCOPED_CELL_TABLE expected = table_empty(table->type, table->rows, table->cols);
    for (size_t i = 0; i < cell_count(table); i++) {
        size_t row = i / table->cols;
        size_t col = i % table->cols;
        Cell cell = table->cells[i];
        double re = scalar_to_double(cell.value);
        bool passes = is_complex ? re != 1 || scalar_imaginary(cell.value) != 0 : re >= 1;
        const bool selected[] = {[SELECT_ALL] = true,
                                 [SELECT_LOWER] = col<row, [SELECT_UPPER] = col> row,
                                 [SELECT_OFFDIAG] = col != row,
                                 [SELECT_DIAG] = col == row,
                                 [SELECT_VALUE] = passes};
        bool in_mask = mask.table.cells[filter.by_row ? row : i].present;
        cell.present &=
            selected[filter.select.kind] && (!filter.pattern || in_mask != filter.complement);
        expected.cells[i] = cell;
    }
    SCOPED_MATRIX *kept = matrix_filter(run, a->matrix, &filter);
    assert_matrix_equals(run, kept, &expected, label);
}

/* A shuffle of `count` indices, some dropped; or, one time in three, no change and no buffer. */
static uint32_t *random_map(Run *run, Random *random, uint32_t count, Buffer **buffer) {
    bool changes = random_below(random, 3) > 0;
    uint32_t *map = calloc(count + 1, sizeof *map);
    assert_non_null(map);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = changes ? random_below(random, i + 1) : i;
        map[i] = map[other];
        map[other] = changes && random_below(random, 8) == 0 ? NO_INDEX : i;
    }
    *buffer = changes ? buffer_from_host(run, map, count, sizeof *map) : NULL;
    return map;
}

static void check_relabel(Run *run, Random *random, const Sample *a, const char *label) {
    const CellTable *table = &a->table;
    SCOPED_BUFFER *row_buffer = NULL;
    SCOPED_BUFFER *col_buffer = NULL;
    uint32_t *row_map = random_map(run, random, table->rows, &row_buffer);
    uint32_t *col_map = random_map(run, random, table->cols, &col_buffer);
    Relabel relabel = {table->rows + 1, table->cols + 1, row_buffer, col_buffer};
    SCOPED_CELL_TABLE expected = table_empty(table->type, relabel.rows, relabel.cols);
    for (size_t i = 0; i < cell_count(table); i++) {
        uint32_t row = row_map[i / table->cols];
        uint32_t col = col_map[i % table->cols];
        if (row != NO_INDEX && col != NO_INDEX) {
            *table_at(&expected, row, col) = table->cells[i];
        }
    }
    free(row_map);
    free(col_map);
    SCOPED_MATRIX *moved = matrix_relabel(run, a->matrix, &relabel);
    assert_matrix_equals(run, moved, &expected, label);
}

static void check_ewise(Run *run, Random *random, const Sample *a, const char *label) {
    Type type = a->table.type;
    Multiply multiply = (Multiply)random_below(random, MULTIPLY_COUNT);
    if (multiply_is_positional(multiply)) {
        multiply = MULTIPLY_MINUS;
    }
    Pairing pairing = {.multiply = multiply,
                       .fill = {scalar_cast(scalar_int64(3), type), scalar_zero(type)}};
    pairing.is_union = random_below(random, 2);
    pairing.fills = random_below(random, 2);
    Layout layout = layout_random(random);
    if (!format_is_dense(a->matrix->format) && random_below(random, 4) > 0) {
        layout.format = random_below(random, 2) ? FORMAT_SPARSE : FORMAT_HYPERSPARSE;
    }
    SCOPED_SAMPLE b = sample_in(run, random, layout, type, a->table.rows, a->table.cols, 50);
    SCOPED_CELL_TABLE expected = table_empty(type, a->table.rows, a->table.cols);
    for (size_t i = 0; i < cell_count(&expected); i++) {
        Cell left = a->table.cells[i];
        Cell right = b.table.cells[i];
        if (left.present && right.present) {
            expected.cells[i] = (Cell){true, scalar_multiply(multiply, left.value, right.value)};
        } else if (pairing.is_union && pairing.fills && (left.present || right.present)) {
            Scalar x = left.present ? left.value : pairing.fill[0];
            Scalar y = right.present ? right.value : pairing.fill[1];
            expected.cells[i] = (Cell){true, scalar_multiply(multiply, x, y)};
        } else if (pairing.is_union) {
            expected.cells[i] = left.present ? left : right;
        }
    }
    table_cast(&expected, multiply_is_comparison(multiply) ? TYPE_BOOL : type);
    SCOPED_MATRIX *result = matrix_pair_up(run, a->matrix, b.matrix, pairing, type);
    assert_matrix_equals(run, result, &expected, label);
}

static void check_map(Run *run, Random *random, const Sample *a, const char *label) {
    static const char *const TEXTS[] = {"x * x + 1",    "7",        "x + 0.5 * y", "y",
                                        "1000 * i + j", "x ? j : y"};
    const CellTable *table = &a->table;
    Function function =
        own_function(TEXTS[random_below(random, COUNT_OF(TEXTS))], (ValueType){table->type, NULL},
                     (ValueType){TYPE_FP64, NULL}, (ValueType){TYPE_AUTO, NULL});
    bool y_is_x = random_below(random, 2);
    SCOPED_MATRIX *number = matrix_constant(run, table->rows, table->cols, scalar_fp64(3));
    bool is_vector = table->rows == 1 && random_below(random, 2);
    SCOPED_CELL_TABLE expected = table_empty(function.output.type, table->rows, table->cols);
    for (size_t i = 0; i < cell_count(table); i++) {
        Cell cell = table->cells[i];
        uint32_t col = (uint32_t)(i % table->cols);
        uint32_t at[3] = {is_vector ? col : (uint32_t)(i / table->cols), 0, is_vector ? 0 : col};
        Scalar y = y_is_x ? scalar_cast(cell.value, TYPE_FP64) : scalar_fp64(3);
        expected.cells[i] = (Cell){cell.present, function_evaluate(&function, cell.value, y, at)};
    }
    SCOPED_MATRIX *mapped =
        matrix_map(run, (Mapping){&function, a->matrix, y_is_x ? a->matrix : number, is_vector});
    assert_matrix_equals(run, mapped, &expected, label);
}

static void check_reductions(Run *run, Random *random, const Sample *a, const char *label) {
    const CellTable *table = &a->table;
    Monoid monoid = random_built_in_semiring(random, table->type).monoid;
    Semiring semiring = semiring_of(monoid, MULTIPLY_FIRST);
    if (random_below(random, 3) == 0 ||
        (type_is_complex(table->type) && semiring_needs_order(semiring))) {
        semiring = random_own_monoid(random, table->type);
    }
    SCOPED_CELL_TABLE row_sums = reference_reduce(table, semiring, REDUCE_ROWS);
    table_cast(&row_sums, monoid_is_logical(semiring.monoid) ? TYPE_BOOL : table->type);
    SCOPED_MATRIX *by_row = matrix_sum_rows(run, a->matrix, semiring);
    assert_matrix_equals(run, by_row, &row_sums, label);

    SCOPED_CELL_TABLE total = reference_reduce(table, semiring, REDUCE_SCALAR);
    Scalar sum;
    assert_true(matrix_sum(run, a->matrix, semiring, &sum));
    if (total.cells[0].present) {
        SCOPED_MATRIX *as_matrix = matrix_constant(run, 1, 1, sum);
        assert_matrix_equals(run, as_matrix, &total, label);
    }

    SCOPED_CELL_TABLE counts = table_empty(TYPE_INT64, 1, table->rows);
    for (uint32_t row = 0; row < table->rows; row++) {
        CellTable one_row = {1, table->cols, table->type, table_at(table, row, 0)};
        counts.cells[row] = (Cell){true, scalar_int64((int64_t)table_entries(&one_row))};
    }
    SCOPED_MATRIX *lengths = matrix_row_lengths(run, a->matrix);
    assert_matrix_equals(run, lengths, &counts, label);
}

/* Lists the present cells from `begin` to `end`: best first, or in id order if `direction` is 0. */
static size_t *list_cells(const CellTable *table, size_t begin, size_t end, int direction) {
    size_t *cells = calloc(end - begin + 1, sizeof *cells);
    assert_non_null(cells);
    size_t count = 0;
    for (int key = -2; key <= 2; key++) {
        for (size_t i = begin; i < end; i++) {
            if (table->cells[i].present &&
                direction * scalar_to_int64(table->cells[i].value) == key) {
                cells[count++] = i;
            }
        }
    }
    return cells;
}

static void assert_entries(Entries *entries, const CellTable *table, const size_t *cells) {
    for (uint64_t i = 0; i < entries->count; i++) {
        assert_int_equal((size_t)entries->rows[i] * table->cols + entries->cols[i], cells[i]);
        assert_int_equal(scalar_to_int64(scalar_load(table->type, entries->values, i)),
                         scalar_to_int64(table->cells[cells[i]].value));
    }
    entries_free(entries);
}

static void check_reading(Run *run, Random *random, const Sample *a, const char *label) {
    (void)label;
    uint32_t total = (uint32_t)a->matrix->entries;
    uint32_t first = random_below(random, total + 1);
    uint32_t count = random_below(random, total - first + 1);
    Entries entries = {0};
    size_t *cells = list_cells(&a->table, 0, cell_count(&a->table), 0);
    assert_true(run->device->backend->entries(run, a->matrix, first, count, &entries));
    assert_int_equal(entries.count, count);
    assert_entries(&entries, &a->table, cells + first);
    free(cells);

    bool ascending = random_below(random, 2);
    cells = list_cells(&a->table, 0, cell_count(&a->table), ascending ? 1 : -1);
    const uint32_t tops[] = {1, 10, total / 2 + 1, total};
    for (size_t i = 0; total > 0 && i < COUNT_OF(tops); i++) {
        uint64_t top = min_u64(tops[i], total);
        assert_true(run->device->backend->top(run, a->matrix, top, ascending, &entries));
        assert_int_equal(entries.count, top);
        assert_entries(&entries, &a->table, cells);
    }
    free(cells);
}

static void check_top_per_row(Run *run, Random *random, const Sample *a, const char *label) {
    const CellTable *table = &a->table;
    uint32_t count = random_below(random, 8);
    bool ascending = random_below(random, 2);
    SCOPED_CELL_TABLE expected = table_empty(table->type, table->rows, table->cols);
    for (size_t begin = 0; begin < cell_count(table); begin += table->cols) {
        size_t *cells = list_cells(table, begin, begin + table->cols, ascending ? 1 : -1);
        uint64_t length =
            table_entries(&(CellTable){1, table->cols, .cells = table->cells + begin});
        for (uint64_t i = 0; i < min_u64(count, length); i++) {
            expected.cells[cells[i]] = table->cells[cells[i]];
        }
        free(cells);
    }
    SCOPED_MATRIX *best = matrix_top_per_row(run, a->matrix, count, ascending);
    assert_matrix_equals(run, best, &expected, label);
}

static void conversions(void **state) {
    for_random_matrices(state, check_conversions);
}

static void transposes(void **state) {
    for_random_matrices(state, check_transpose);
}

static void filters(void **state) {
    for_random_matrices(state, check_filter);
}

static void relabellings(void **state) {
    for_random_matrices(state, check_relabel);
}

static void unions_and_intersections(void **state) {
    for_random_matrices(state, check_ewise);
}

static void maps(void **state) {
    for_random_matrices(state, check_map);
}

static void reductions(void **state) {
    for_random_matrices(state, check_reductions);
}

static void ranges_and_tops(void **state) {
    for_random_matrices(state, check_reading);
}

static void tops_of_rows(void **state) {
    for_random_matrices(state, check_top_per_row);
}

static void generators_give_their_draws_both_ways(void **state) {
    static const Generator generators[] = {
        {GENERATOR_WHEEL, .spokes = 9},
        {GENERATOR_GRID2D, .width = 1},
        {GENERATOR_GRID2D, .width = 7, .self_loops = true},
        {GENERATOR_GRID3D, .width = 4, .weighted = true, .type = TYPE_FP64},
        {GENERATOR_KRONECKER, .scale = 9, .edge_factor = 80, .weighted = true, .type = TYPE_FP32},
        {GENERATOR_UNIFORM, .scale = 6, .edge_factor = 4, .seed = 3, .type = TYPE_INT32},
    };
    Run *run = fixture_run(state);
    for (const Generator *generator = generators; generator < generators + COUNT_OF(generators);
         generator++) {
        uint32_t size = (uint32_t)generator_vertices(generator);
        SCOPED_CELL_TABLE expected = table_empty(generator->type, size, size);
        for (uint64_t number = 0; number < generator_draws(generator); number++) {
            Draw draw = generator_draw(generator, number);
            if (draw.from != NO_INDEX) {
                Cell cell = {true, generator->weighted
                                       ? generator_weight(generator, draw.from, draw.to)
                                       : scalar_cast(scalar_int64(1), generator->type)};
                *table_at(&expected, draw.from, draw.to) = cell;
                *table_at(&expected, draw.to, draw.from) = cell;
            }
        }
        SCOPED_MATRIX *graph = run->device->backend->generate(run, generator);
        assert_matrix_equals(run, graph, &expected, GENERATOR_NAMES[generator->kind]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(conversions),
        RANK_TEST(transposes),
        HOST_TEST(filters),
        RANK_TEST(relabellings),
        HOST_TEST(maps),
        HOST_TEST(reductions),
        RANK_TEST(unions_and_intersections),
        HOST_TEST(tops_of_rows),
        RANK_TEST(ranges_and_tops),
        HOST_TEST(generators_give_their_draws_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
