/* Products at their limits: vast dimensions, results that cannot fit, and runs that are stopped. */
#include "engine/base/clock.h"
#include "tests/unit/support/reference.h"

enum { SIZE = 60, MEGABYTE = 1 << 20 };

/* The same entries, spread out to the last row and column that a matrix can have. */
static Matrix *spread_out(Run *run, Matrix *matrix) {
    uint32_t map[SIZE];
    for (uint32_t i = 0; i < SIZE; i++) {
        map[i] = MAX_DIMENSION - 1 - (SIZE - 1 - i) * (MAX_DIMENSION / SIZE);
    }
    SCOPED_BUFFER *buffer = buffer_from_host(run, map, SIZE, sizeof *map);
    bool is_vector = matrix->rows == 1;
    Relabel relabel = {is_vector ? 1 : MAX_DIMENSION, MAX_DIMENSION, is_vector ? NULL : buffer,
                       buffer};
    return matrix_relabel(run, matrix, &relabel);
}

static void assert_is_spread_from(Run *run, Matrix *vast, Matrix *small) {
    assert_succeeded(run);
    SCOPED_MATRIX *expected = spread_out(run, small);
    SCOPED_MATRIX *gaps = matrix_ewise(run, vast, expected, MULTIPLY_MINUS, false, vast->type);
    Select nonzero = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)};
    SCOPED_MATRIX *wrong = matrix_select(run, gaps, nonzero);
    assert_succeeded(run);
    assert_true(small->entries > 0);
    assert_int_equal(vast->entries, small->entries);
    assert_int_equal(gaps->entries, small->entries);
    assert_int_equal(wrong->entries, 0);
}

static void vast_dimensions_need_no_vast_memory(void **state) {
    Run *run = fixture_run(state);
    run->device->budget = 4 * MEGABYTE;
    Random random = {5};
    Layout sparse = {.format = FORMAT_SPARSE};
    SCOPED_SAMPLE a = sample_in(run, &random, sparse, TYPE_INT64, SIZE, SIZE, 20);
    SCOPED_SAMPLE x = sample_in(run, &random, sparse, TYPE_INT64, 1, SIZE, 50);
    SCOPED_MATRIX *vast = spread_out(run, a.matrix);
    for (int variant = 0; variant < 6; variant++) {
        MxmOptions options = {semiring_of(MONOID_PLUS, MULTIPLY_TIMES), TYPE_INT64,
                              .reduce = variant % 2};
        options.mask = (Mask){variant < 2 ? NULL : a.matrix, variant >= 4};
        SCOPED_MATRIX *expected = matrix_mxm(run, a.matrix, a.matrix, &options);
        options.mask.pattern = variant < 2 ? NULL : vast;
        SCOPED_MATRIX *product = matrix_mxm(run, vast, vast, &options);
        assert_is_spread_from(run, product, expected);
    }
    SpmvOptions options = {semiring_of(MONOID_MIN, MULTIPLY_MINUS), .type = TYPE_INT64};
    SCOPED_MATRIX *vast_x = spread_out(run, x.matrix);
    SCOPED_MATRIX *expected = matrix_spmv(run, a.matrix, x.matrix, &options);
    SCOPED_MATRIX *y = matrix_spmv(run, vast, vast_x, &options);
    assert_is_spread_from(run, y, expected);
}

/* Its square is full. */
static Matrix *wheel(Run *run, int64_t spokes) {
    Generator generator = {GENERATOR_WHEEL, .spokes = spokes, .type = TYPE_INT64};
    Matrix *matrix = run->device->backend->generate(run, &generator);
    assert_non_null(matrix);
    return matrix;
}

static void a_result_that_cannot_fit_is_refused_before_it_is_counted(void **state) {
    Run *run = fixture_run(state);
    RunControl control = {0};
    SCOPED_MATRIX *a = wheel(run, 100000);
    run->control = &control;
    Product product = {
        a, a, .signature = built_in_signature(MONOID_PLUS, MULTIPLY_TIMES, a->type, a->type)};
    assert_null(registry_mxm(run, KERNEL_MXM_ROWS, &product));
    assert_failed_with(run, STATUS_NO_MEMORY, "`mask`");
    assert_int_equal(control.progress_ppm, 0);
}

static void a_fused_reduction_needs_no_room_for_the_product(void **state) {
    enum { SPOKES = 2000 };
    Run *run = fixture_run(state);
    RunControl control = {0};
    run->device->budget = 2 * MEGABYTE;
    SCOPED_MATRIX *a = wheel(run, SPOKES);
    MxmOptions options = {semiring_of(MONOID_PLUS, MULTIPLY_PAIR), .type = TYPE_INT64};
    assert_null(matrix_mxm(run, a, a, &options));
    assert_failed_with(run, STATUS_NO_MEMORY, "`reduce`");

    options.reduce = REDUCE_SCALAR;
    run->control = &control;
    run->threads = 1;
    SCOPED_MATRIX *sum = matrix_mxm(run, a, a, &options);
    SCOPED_CELL_TABLE total = table_from_matrix(run, sum);
    /* The walks of two steps: each vertex's degree, squared. */
    assert_int_equal(total.cells[0].value.as.int64, SPOKES * SPOKES + SPOKES * 3 * 3);
    assert_true(control.progress_ppm > 500000);
}

static void long_products_stop_at_their_deadline(void **state) {
    Run *run = fixture_run(state);
    SCOPED_MATRIX *a = wheel(run, 200000);
    MxmOptions options = {semiring_of(MONOID_PLUS, MULTIPLY_PAIR), TYPE_INT64,
                          .reduce = REDUCE_ROWS};
    run->deadline_ms = clock_ms() + 50;
    assert_null(matrix_mxm(run, a, a, &options));
    assert_failed_with(run, STATUS_TIMEOUT, "timeout");

    SCOPED_MATRIX *wide = matrix_constant(run, a->rows, 1 << 24, scalar_int64(1));
    options.mask.pattern = a;
    options.transpose_b = true;
    run->deadline_ms = clock_ms() + 50;
    assert_null(matrix_mxm(run, wide, wide, &options));
    assert_failed_with(run, STATUS_TIMEOUT, "timeout");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(vast_dimensions_need_no_vast_memory),
        HOST_TEST(a_result_that_cannot_fit_is_refused_before_it_is_counted),
        HOST_TEST(a_fused_reduction_needs_no_room_for_the_product),
        HOST_TEST(long_products_stop_at_their_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
