/* mxm, SpMV and triangle counts against naive loops over dense tables. */
#include "tests/unit/support/reference.h"

/* A is rows x inner, and B inner x cols. */
typedef struct {
    uint32_t rows;
    uint32_t inner;
    uint32_t cols;
    uint32_t percent;
} Shape;

static Shape small_shape(Random *random) {
    static const uint32_t sizes[] = {0, 1, 2, 7, 19, 40};
    static const uint32_t percents[] = {0, 5, 30, 80};
    Shape shape = {.percent = percents[random_below(random, COUNT_OF(percents))]};
    shape.rows = sizes[random_below(random, COUNT_OF(sizes))];
    shape.inner = sizes[random_below(random, COUNT_OF(sizes))];
    shape.cols = sizes[random_below(random, COUNT_OF(sizes))];
    return shape;
}

static void assert_product(Run *run, Matrix *result, const CellTable *whole,
                           const MxmOptions *options, uint64_t seed) {
    SCOPED_CELL_TABLE sums = reference_reduce(whole, options->semiring, options->reduce);
    assert_matrix_equals(run, result, options->reduce == REDUCE_NONE ? whole : &sums,
                         case_label(seed).text);
}

static void check_mxm(Run *run, Random *random, Shape shape, uint64_t seed) {
    MxmOptions options = {.type = random_type(random)};
    options.semiring = random_semiring(random, options.type);
    options.reduce = (Reduce)random_below(random, 3);
    options.transpose_b = random_below(random, 2);
    SCOPED_SAMPLE a =
        sample_random(run, random, random_type(random), shape.rows, shape.inner, shape.percent);
    SCOPED_SAMPLE b =
        sample_random(run, random, options.type, options.transpose_b ? shape.cols : shape.inner,
                      options.transpose_b ? shape.inner : shape.cols, shape.percent);
    SCOPED_SAMPLE mask = sample_random(run, random, TYPE_INT32, shape.rows, shape.cols, 40);
    SCOPED_CELL_TABLE b_transposed = reference_transpose(&b.table);
    SCOPED_CELL_TABLE expected = reference_multiply(
        &a.table, options.transpose_b ? &b_transposed : &b.table, options.semiring, options.type);
    uint32_t masking = random_below(random, 4);
    if (masking > 0) {
        options.mask = (Mask){mask.matrix, masking == 1};
        reference_mask(&expected, &mask.table, options.mask.complement);
    }
    SCOPED_MATRIX *result = matrix_mxm(run, a.matrix, b.matrix, &options);
    assert_product(run, result, &expected, &options, seed);
}

static void assert_kernels_ran(const Run *run, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int found = 0;
        while (found < run->kernel_count && strcmp(run->kernels[found], names[i]) != 0) {
            found++;
        }
        if (found == run->kernel_count) {
            fail_msg("no case ran %s", names[i]);
        }
    }
}

static void small_products(void **state) {
    for (uint64_t seed = 0; seed < 2000; seed++) {
        Random random = {seed};
        check_mxm(fixture_run(state), &random, small_shape(&random), seed);
    }
}

/* Large enough for several threads, with rows longer than a batch and rows cut into pieces. */
static void products_shared_among_threads(void **state) {
    static const Shape shapes[] = {
        {90, 90, 90, 30}, {24, 900, 24, 2}, {1, 60, 1500, 70}, {30, 4, 2500, 1}, {400, 30, 40, 9}};
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random random = {seed};
        check_mxm(fixture_run(state), &random, shapes[seed % COUNT_OF(shapes)], seed);
    }
    static const char *const kernels[] = {"dot_by_row", "dot_by_column", "rows_direct",
                                          "rows_hash"};
    assert_kernels_ran(fixture_run(state), kernels, COUNT_OF(kernels));
}

/* A sparse matrix times a dense one, and masked products of two full ones. */
static void products_with_dense_operands(void **state) {
    static const Shape shapes[] = {
        {9, 12, 3, 30}, {6, 9, 300, 50}, {3, 2600, 17, 70}, {3, 2600, 2, 70}};
    Run *run = fixture_run(state);
    for (uint64_t seed = 0; seed < 160; seed++) {
        Random random = {seed};
        Shape shape = shapes[seed % COUNT_OF(shapes)];
        MxmOptions options = {.type = random_type(&random)};
        options.semiring = random_semiring(&random, options.type);
        bool is_sampled = random_below(&random, 3) == 0;
        Layout left = {.format = is_sampled ? FORMAT_FULL : FORMAT_SPARSE};
        Layout right = {.format =
                            is_sampled || random_below(&random, 3) ? FORMAT_FULL : FORMAT_BITMAP};
        SCOPED_SAMPLE a =
            sample_in(run, &random, left, options.type, shape.rows, shape.inner, shape.percent);
        SCOPED_SAMPLE b = sample_in(run, &random, right, options.type, shape.inner, shape.cols, 80);
        SCOPED_SAMPLE mask = sample_in(run, &random, (Layout){.format = FORMAT_SPARSE}, TYPE_BOOL,
                                       shape.rows, shape.cols, 40);
        SCOPED_CELL_TABLE expected =
            reference_multiply(&a.table, &b.table, options.semiring, options.type);
        if (is_sampled) {
            options.mask.pattern = mask.matrix;
            reference_mask(&expected, &mask.table, false);
        }
        SCOPED_MATRIX *result = matrix_mxm(run, a.matrix, b.matrix, &options);
        assert_product(run, result, &expected, &options, seed);
    }
    assert_kernels_ran(run, (const char *const[]){"spmm", "sddmm"}, 2);
}

static void symmetric_products(void **state) {
    Run *run = fixture_run(state);
    for (uint64_t seed = 0; seed < 300; seed++) {
        Random random = {seed};
        uint32_t size = seed % 10 ? 12 : 90;
        MxmOptions options = {.type = random_type(&random), .transpose_b = true};
        options.semiring = random_semiring(&random, options.type);
        options.reduce = (Reduce)random_below(&random, 3);
        SCOPED_SAMPLE a = sample_random(run, &random, options.type, size, 50, 20);
        SCOPED_SAMPLE mask =
            sample_symmetric(run, &random, layout_random(&random), TYPE_BOOL, size, 40);
        options.mask.pattern = mask.matrix;
        SCOPED_CELL_TABLE transposed = reference_transpose(&a.table);
        SCOPED_CELL_TABLE expected =
            reference_multiply(&a.table, &transposed, options.semiring, options.type);
        reference_mask(&expected, &mask.table, false);
        SCOPED_MATRIX *result = matrix_mxm(run, a.matrix, a.matrix, &options);
        assert_product(run, result, &expected, &options, seed);
    }
    assert_kernels_ran(run, (const char *const[]){"dot_mirrored"}, 1);
}

static void check_spmv(Run *run, Random *random, Shape shape, uint64_t seed) {
    static const uint32_t x_percents[] = {1, 50, 100};
    SpmvOptions options = {.type = random_type(random)};
    options.semiring = random_semiring(random, options.type);
    options.transpose_a = random_below(random, 2);
    options.reused = random_below(random, 2);
    SCOPED_SAMPLE a =
        sample_random(run, random, options.type, options.transpose_a ? shape.inner : shape.rows,
                      options.transpose_a ? shape.rows : shape.inner, shape.percent);
    uint32_t x_percent = x_percents[random_below(random, COUNT_OF(x_percents))];
    SCOPED_SAMPLE x = sample_random(run, random, random_type(random), 1, shape.inner, x_percent);
    SCOPED_SAMPLE mask = sample_random(run, random, TYPE_BOOL, 1, shape.rows, 50);
    SCOPED_CELL_TABLE a_transposed = reference_transpose(&a.table);
    SCOPED_CELL_TABLE column = reference_transpose(&x.table);
    SCOPED_CELL_TABLE product = reference_multiply(options.transpose_a ? &a_transposed : &a.table,
                                                   &column, options.semiring, options.type);
    SCOPED_CELL_TABLE expected = reference_transpose(&product);
    if (random_below(random, 2)) {
        options.mask = (Mask){mask.matrix, random_below(random, 2)};
        reference_mask(&expected, &mask.table, options.mask.complement);
    }
    SCOPED_MATRIX *y = matrix_spmv(run, a.matrix, x.matrix, &options);
    assert_matrix_equals(run, y, &expected, case_label(seed).text);
}

static void small_spmvs(void **state) {
    for (uint64_t seed = 0; seed < 2000; seed++) {
        Random random = {seed};
        check_spmv(fixture_run(state), &random, small_shape(&random), seed);
    }
}

/* Rows that span several parts, parts that hold only empty rows, and everything between. */
static void spmvs_shared_among_threads(void **state) {
    static const Shape shapes[] = {{3, 20000, 1, 70}, {20000, 2, 1, 1}, {250, 250, 1, 60}};
    for (uint64_t seed = 0; seed < 120; seed++) {
        Random random = {seed};
        check_spmv(fixture_run(state), &random, shapes[seed % COUNT_OF(shapes)], seed);
    }
}

static void any_gives_one_of_the_products(void **state) {
    Run *run = fixture_run(state);
    SCOPED_MATRIX *a = matrix_parse(run, TYPE_INT32, "-5 -5 .; . . 4; . . .");
    SCOPED_MATRIX *x = matrix_parse(run, TYPE_INT32, "2 2 3");
    SCOPED_CELL_TABLE expected = table_parse(TYPE_INT32, "-10 12 .");
    Semiring any_times = semiring_of(MONOID_ANY, MULTIPLY_TIMES);
    SCOPED_MATRIX *y = matrix_spmv(run, a, x, &(SpmvOptions){any_times, .type = TYPE_INT32});
    assert_matrix_equals(run, y, &expected, "spmv");
    for (int masked = 0; masked < 2; masked++) {
        MxmOptions options = {
            any_times, TYPE_INT32, {masked ? x : NULL, false}, .transpose_b = true};
        SCOPED_MATRIX *product = matrix_mxm(run, x, a, &options);
        assert_matrix_equals(run, product, &expected, "mxm");
    }
}

static void min_passes_over_nan(void **state) {
    Run *run = fixture_run(state);
    SCOPED_MATRIX *a = matrix_parse(run, TYPE_FP32, "nan 3 nan; 4 nan 2; nan . nan; inf nan .");
    SCOPED_MATRIX *x = matrix_parse(run, TYPE_FP32, "1 1 1");
    SCOPED_CELL_TABLE expected = table_parse(TYPE_FP32, "4 3 nan inf");
    SpmvOptions options = {semiring_of(MONOID_MIN, MULTIPLY_PLUS), .type = TYPE_FP32};
    SCOPED_MATRIX *y = matrix_spmv(run, a, x, &options);
    assert_matrix_equals(run, y, &expected, "min_plus");
}

/* Sums of these values depend on their order. */
static Matrix *uneven_vector(Run *run, uint32_t size) {
    SCOPED_CELL_TABLE table = table_empty(TYPE_FP32, 1, size);
    for (uint32_t i = 0; i < size; i++) {
        table.cells[i] = (Cell){true, scalar_cast(scalar_fp64(1.0 / (i % 97 + 1)), TYPE_FP32)};
    }
    return table_to_matrix(run, &table, (Layout){.format = FORMAT_FULL});
}

static void spmv_gives_the_same_bits_with_any_threads_or_plan(void **state) {
    static const Generator generators[] = {
        {GENERATOR_WHEEL, .spokes = 50000, .weighted = true, .type = TYPE_FP32},
        {GENERATOR_KRONECKER, .scale = 12, .edge_factor = 9, .weighted = true, .type = TYPE_FP32},
    };
    Run *run = fixture_run(state);
    for (size_t i = 0; i < COUNT_OF(generators); i++) {
        SCOPED_MATRIX *a = run->device->backend->generate(run, &generators[i]);
        SCOPED_MATRIX *x = uneven_vector(run, a->cols);
        SpmvOptions options = {semiring_of(MONOID_PLUS, MULTIPLY_TIMES), TYPE_FP32,
                               .deterministic = true};
        run->threads = 1;
        SCOPED_MATRIX *first = matrix_spmv(run, a, x, &options);
        SCOPED_CELL_TABLE expected = table_from_matrix(run, first);
        for (run->threads = 2; run->threads < 6; run->threads++) {
            options.reused = run->threads % 2;
            SCOPED_MATRIX *y = matrix_spmv(run, a, x, &options);
            assert_matrix_equals(run, y, &expected, GENERATOR_NAMES[generators[i].kind]);
        }
    }
    static const char *const kernels[] = {"spmv_by_row", "spmv_by_length"};
    assert_kernels_ran(run, kernels, COUNT_OF(kernels));
}

/* Added plainly in fp32, a million tenths would be 1% too much. */
static void long_sums_of_an_own_multiply_keep_their_digits(void **state) {
    enum { TERMS = 1000000 };
    Run *run = fixture_run(state);
    ValueType fp32 = {TYPE_FP32, NULL};
    Function tenth = own_function("k < 0 ? x : 0.1", fp32, fp32, fp32);
    SCOPED_MATRIX *ones = matrix_constant(run, 1, TERMS, scalar_cast(scalar_int64(1), TYPE_FP32));
    SCOPED_MATRIX *row = matrix_as_sparse(run, ones);
    Semiring semiring = {MONOID_PLUS, MULTIPLY_OWN, .own_multiply = &tenth};
    SCOPED_MATRIX *cell = matrix_parse(run, TYPE_BOOL, "1");
    MxmOptions masked = {semiring, TYPE_FP32, {cell, false}, .transpose_b = true};
    SCOPED_MATRIX *column = matrix_transpose(run, row);
    Matrix *sums[] = {matrix_spmv(run, row, ones, &(SpmvOptions){semiring, .type = TYPE_FP32}),
                      matrix_mxm(run, row, row, &masked),
                      matrix_mxm(run, row, column, &(MxmOptions){semiring, .type = TYPE_FP32})};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        SCOPED_CELL_TABLE sum = table_from_matrix(run, sums[i]);
        assert_true(fabs(scalar_to_double(sum.cells[0].value) / (TERMS / 10.0) - 1) < 2e-6);
        matrix_release(sums[i]);
    }
}

static bool is_edge(const CellTable *graph, uint32_t u, uint32_t v) {
    return u != v && table_at(graph, u, v)->present;
}

static int64_t triangles_through(const CellTable *graph, uint32_t u) {
    int64_t count = 0;
    for (uint32_t v = 0; v < graph->rows; v++) {
        for (uint32_t w = 0; is_edge(graph, u, v) && w < v; w++) {
            count += is_edge(graph, u, w) && is_edge(graph, v, w);
        }
    }
    return count;
}

static void triangles(void **state) {
    static const uint32_t sizes[] = {0, 1, 5, 30, 170};
    Run *run = fixture_run(state);
    for (uint64_t seed = 0; seed < 40; seed++) {
        Random random = {seed};
        uint32_t size = sizes[seed % COUNT_OF(sizes)];
        SCOPED_SAMPLE graph =
            sample_symmetric(run, &random, layout_random(&random), TYPE_FP32, size, 30);
        SCOPED_CELL_TABLE expected = table_empty(TYPE_INT64, 1, size);
        int64_t corners = 0;
        for (uint32_t u = 0; u < size; u++) {
            expected.cells[u] = (Cell){true, scalar_int64(triangles_through(&graph.table, u))};
            corners += expected.cells[u].value.as.int64;
        }
        uint64_t total = 0;
        assert_true(matrix_count_triangles(run, graph.matrix, &total, NULL));
        assert_int_equal(3 * total, corners);
        SCOPED_MATRIX *by_vertex = NULL;
        assert_true(matrix_count_triangles(run, graph.matrix, &total, &by_vertex));
        assert_int_equal(3 * total, corners);
        assert_matrix_equals(run, by_vertex, &expected, case_label(seed).text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(small_products),
        RANK_TEST(small_products),
        HOST_TEST(products_shared_among_threads),
        HOST_TEST(products_with_dense_operands),
        HOST_TEST(symmetric_products),
        HOST_TEST(small_spmvs),
        RANK_TEST(small_spmvs),
        HOST_TEST(spmvs_shared_among_threads),
        HOST_TEST(any_gives_one_of_the_products),
        HOST_TEST(min_passes_over_nan),
        HOST_TEST(spmv_gives_the_same_bits_with_any_threads_or_plan),
        HOST_TEST(long_sums_of_an_own_multiply_keep_their_digits),
        HOST_TEST(triangles),
        RANK_TEST(triangles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
