/* Every kernel that is made at run time compiles for an H100, which takes NVRTC but no GPU. Each
 * gets one of the rings below in turn, or with SPARSED_EVERY_RING set, all of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "cuda/compiler/nvrtc.h"
#include "cuda/compiler/source.h"
#include "engine/algebra/expression/expression.h"

#include <cmocka.h>

enum { CUDA_MAJOR_VERSION = 13, H100 = 90, RING_COUNT = 6 };

static RecordType path = {
    .count = 2,
    .fields = {{.name = "hops", .type = TYPE_INT32}, {.name = "dist", .type = TYPE_FP64}}};

static Function function_of(const char *text, Type x, Type y, Type output, double bias) {
    Argument argument = {"bias", scalar_fp64(bias), false};
    ExpressionScope scope = {.offers = READS_BOTH | READS_POSITION,
                             .x = {x, &path},
                             .y = {y, &path},
                             .arguments = {&argument, 1},
                             .type = output == TYPE_RECORD ? TYPE_AUTO : output,
                             .output = {output, &path}};
    Expression *expression = malloc(expression_size());
    Function function;
    Error error = {0};
    assert_non_null(expression);
    if (!expression_parse(text, strlen(text), "operator", expression, &error) ||
        !expression_compile(expression, &scope, &function, &error)) {
        fail_msg("%s: %s", text, error.message);
    }
    free(expression);
    return function;
}

static void list_rings(Signature rings[RING_COUNT]) {
    static Function biased;
    static Function placed;
    static Function step;
    static OwnMonoid soft_max;
    static OwnMonoid nearest;
    assert_true(record_lay_out(&path));
    biased = function_of("x * y + bias", TYPE_FP32, TYPE_FP32, TYPE_FP32, 1);
    placed = function_of("y + i - k", TYPE_BOOL, TYPE_INT16, TYPE_INT16, 0);
    step =
        function_of("{dist: x + y.dist, hops: y.hops + 1}", TYPE_FP64, TYPE_RECORD, TYPE_RECORD, 0);
    soft_max.plus =
        function_of("max(x, y) + log1p(exp(-abs(x - y)))", TYPE_FP64, TYPE_FP64, TYPE_FP64, 0);
    nearest.plus = function_of("x.dist < y.dist ? x : y", TYPE_RECORD, TYPE_RECORD, TYPE_RECORD, 0);

    rings[0] = signature_of((Semiring){MONOID_PLUS, MULTIPLY_OWN, NULL, &biased, false}, TYPE_AUTO);
    rings[1] =
        signature_of((Semiring){MONOID_OWN, MULTIPLY_OWN, &nearest, &step, false}, TYPE_AUTO);
    rings[2] = signature_of(semiring_of(MONOID_MIN, MULTIPLY_PLUS), TYPE_UINT8);
    rings[3] = signature_of((Semiring){MONOID_MAX, MULTIPLY_OWN, NULL, &placed, true}, TYPE_AUTO);
    rings[4] =
        signature_of((Semiring){MONOID_OWN, MULTIPLY_PLUS, &soft_max, NULL, false}, TYPE_FP64);
    rings[5] = signature_of(semiring_of(MONOID_PLUS, MULTIPLY_TIMES), TYPE_FC32);
}

static bool suits(KernelTemplate kernel, const Signature *ring) {
    bool needs_atomic = kernel == TEMPLATE_VALUED_TILES || kernel == TEMPLATE_ISO_TILES ||
                        kernel == TEMPLATE_ROWS_WINDOW;
    bool is_packed = kernel == TEMPLATE_PACKED_SDDMM || kernel == TEMPLATE_PACKED_SPMM ||
                     kernel == TEMPLATE_PACKED_BITMAP_SPMM;
    if (kernel == TEMPLATE_MAP) {
        return ring->semiring.multiply == MULTIPLY_OWN;
    }
    return !template_is_compiled_in(kernel, ring) &&
           (!is_packed || semiring_is_own(ring->semiring)) &&
           (!needs_atomic || type_size(ring->output) <= MAX_ATOMIC_BYTES);
}

static void open_or_skip(void) {
    const char *problem = nvrtc_open(CUDA_MAJOR_VERSION);
    if (problem) {
        print_message("%s\n", problem);
        skip();
    }
}

static bool compiles(KernelTemplate kernel, const Signature *ring, Error *error) {
    char *source = kernel_source(kernel, ring);
    Cubin cubin = {0};
    bool has_kernel = source &&
                      nvrtc_compile(source, template_instance(kernel), H100, &cubin, error) &&
                      strstr(cubin.symbol, "_kernel");
    cubin_free(&cubin);
    free(source);
    return has_kernel;
}

/* ASan slows NVRTC down but cannot see into it. There every source is still written, and only
 * the first is compiled. */
static bool passes(KernelTemplate kernel, const Signature *ring, Error *error) {
#ifdef __SANITIZE_ADDRESS__
    if (kernel > 0) {
        char *source = kernel_source(kernel, ring);
        bool is_written = source && template_instance(kernel);
        free(source);
        return is_written;
    }
#endif
    return compiles(kernel, ring, error);
}

static void every_kernel_compiles(void **state) {
    (void)state;
    open_or_skip();
    Signature rings[RING_COUNT];
    list_rings(rings);
    int rings_each = getenv("SPARSED_EVERY_RING") ? RING_COUNT : 1;
    bool has_compiled[TEMPLATE_COUNT] = {0};
    Error error = {0};
#pragma omp parallel for schedule(dynamic)
    for (int kernel = 0; kernel < TEMPLATE_COUNT; kernel++) {
        for (int turn = 0, tried = 0; turn < RING_COUNT && tried < rings_each; turn++) {
            const Signature *ring = &rings[(kernel + turn) % RING_COUNT];
            if (!suits(kernel, ring)) {
                continue;
            }
            tried++;
            has_compiled[kernel] = passes(kernel, ring, &error);
        }
    }
    assert_string_equal(error.message, "");
    for (int kernel = 0; kernel < TEMPLATE_COUNT; kernel++) {
        assert_true(has_compiled[kernel]);
    }
}

#define ARITHMETIC                                                                                 \
    "x * y / (x - y) + -x + pow(x, y) + abs(x) + (x == y) + (x != y) + !x + (x && y || x)"
#define ORDER "+ min(x, y) + max(x, y) + x % y + (x < y) + (x <= y) + (x > y) + (x >= y ? i : j)"
#define ROUNDING "+ floor(x) + ceil(x) + round(x) + isnan(x)"
#define ANALYSIS "+ sqrt(x) + exp(x) + log(x) + log1p(x) + tanh(x)"
#define BITS "+ (x & y | x ^ ~y) + (x << y) + (x >> y) + popcount(x)"

static void every_operator_of_an_expression_compiles(void **state) {
    (void)state;
    open_or_skip();
    const struct {
        Type type;
        const char *text;
    } expressions[] = {
        {TYPE_INT8, ARITHMETIC ORDER ROUNDING BITS},
        {TYPE_UINT64, ARITHMETIC ORDER BITS "+ uint8(fp32(x))"},
        {TYPE_FP32, ARITHMETIC ORDER ROUNDING ANALYSIS "+ random(i, j) + inf + nan"},
        {TYPE_FC32, ARITHMETIC ROUNDING ANALYSIS},
    };
    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        Type type = expressions[i].type;
        Function function = function_of(expressions[i].text, type, type, type, 0);
        Signature signature = map_signature(&function);
        Error error = {0};
        if (!compiles(TEMPLATE_MAP, &signature, &error)) {
            fail_msg("%s: %s", TYPE_NAMES[type], error.message);
        }
    }
}

static void assert_same_source(Signature one, Signature other, bool is_same) {
    char *first = kernel_source(TEMPLATE_SCAN, &one);
    char *second = kernel_source(TEMPLATE_SCAN, &other);
    assert_int_equal(strcmp(first, second) == 0, is_same);
    assert_null(strstr(first, "bias"));
    free(first);
    free(second);
}

static void arguments_and_a_rare_types_operators_need_no_kernel_of_their_own(void **state) {
    (void)state;
    Function one = function_of("x * y + bias", TYPE_FP32, TYPE_FP32, TYPE_FP32, 1);
    Function other = function_of("x*y+bias", TYPE_FP32, TYPE_FP32, TYPE_FP32, -2.5);
    assert_same_source(map_signature(&one), map_signature(&other), true);
    assert_same_source(map_signature(&one), signature_flip(map_signature(&one)), false);

    Signature least = signature_of(semiring_of(MONOID_MIN, MULTIPLY_PLUS), TYPE_UINT8);
    assert_same_source(least, signature_of(semiring_of(MONOID_BOR, MULTIPLY_BAND), TYPE_UINT8),
                       true);
    assert_same_source(least, signature_of(semiring_of(MONOID_MIN, MULTIPLY_DIV), TYPE_UINT8),
                       false);
    assert_same_source(least, signature_of(least.semiring, TYPE_INT8), false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_compiles),
        cmocka_unit_test(every_operator_of_an_expression_compiles),
        cmocka_unit_test(arguments_and_a_rare_types_operators_need_no_kernel_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
