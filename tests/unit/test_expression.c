/* The expression language: its values, its types, its faults and its limits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/algebra/expression/interpret.h"
#include "engine/algebra/expression/syntax.h"

#include <cmocka.h>

#define EVERY_INPUT (READS_BOTH | READS_POSITION)

static const uint32_t AT[3] = {3, 5, 7};

static Argument named_numbers[5];
static RecordType path = {.count = 3,
                          .fields = {{.name = "hops", .type = TYPE_INT32},
                                     {.name = "dist", .type = TYPE_FP64},
                                     {.name = "parent", .type = TYPE_INT32, .is_vertex = true}}};

static int set_up(void **state) {
    (void)state;
    named_numbers[0] = (Argument){"bias", scalar_fp64(-0.3), false};
    named_numbers[1] = (Argument){"n", scalar_int64(300), false};
    named_numbers[2] = (Argument){"$rr", scalar_fp64(8), true};
    named_numbers[3] = (Argument){"count($v)", scalar_int64(11), true};
    named_numbers[4] = (Argument){"changed($v)", scalar_int64(0), true};
    return !record_lay_out(&path);
}

static ExpressionScope scope_of(Type x, Type y, Type type) {
    return (ExpressionScope){.offers = EVERY_INPUT,
                             .x = {x, &path},
                             .y = {y, &path},
                             .arguments = {named_numbers, COUNT_OF(named_numbers)},
                             .type = type,
                             .output = {TYPE_AUTO, NULL}};
}

static bool compile(const char *text, ExpressionScope scope, Function *function, Error *error) {
    static Expression expression;
    return expression_parse(text, strlen(text), "operator", &expression, error) &&
           expression_compile(&expression, &scope, function, error);
}

static Function compiled(const char *text, ExpressionScope scope) {
    Function function;
    Error error = {0};
    if (!compile(text, scope, &function, &error)) {
        fail_msg("%s: %s", text, error.message);
    }
    return function;
}

typedef struct {
    const char *text;
    Type stored; /* Of x and y. */
    Type type;
    double x;
    double y;
    Type output;
    double expected;
} Example;

static const Example EXAMPLES[] = {
    {"1 + 2 * 3 - 4 / 2 % 3", TYPE_INT32, TYPE_AUTO, 0, 0, TYPE_INT64, 5},
    {"x - y - 1", TYPE_INT32, TYPE_AUTO, 9, 4, TYPE_INT64, 4},
    {"1 | 6 ^ 3 & 5 << 1 + 0", TYPE_INT32, TYPE_AUTO, 0, 0, TYPE_INT64, 5},
    {"x < y == y > x && !0 || false", TYPE_INT32, TYPE_AUTO, 1, 2, TYPE_BOOL, 1},
    {"x < 0 ? -1 : x > 0 ? 1 : 0", TYPE_FP32, TYPE_AUTO, 4, 0, TYPE_FP32, 1},
    {"let x = x + 1 in let d = x * x in d + x", TYPE_INT8, TYPE_AUTO, 20, 0, TYPE_INT64, 462},
    {"(let a = 2 in a) + 0x1F + 1e1 + .5", TYPE_INT8, TYPE_AUTO, 0, 0, TYPE_FP64, 43.5},
    {"100 * i + 10 * k + j", TYPE_FP32, TYPE_AUTO, 0, 0, TYPE_INT64, 357},
    {"min(max(x + bias, 0), 32)", TYPE_FP32, TYPE_AUTO, 2, 0, TYPE_FP32, 2.0F - 0.3F},
    {"x * 0.1", TYPE_FP32, TYPE_AUTO, 3, 0, TYPE_FP32, 3 * 0.1F},
    {"x * 1e300", TYPE_FP32, TYPE_AUTO, 1, 0, TYPE_FP64, 1e300},
    {"x * (1 / 2)", TYPE_FP32, TYPE_AUTO, 3, 0, TYPE_FP32, 1.5},
    {"x * 0.5", TYPE_INT32, TYPE_AUTO, 3, 0, TYPE_FP64, 1.5},
    {"x * 0.5", TYPE_INT32, TYPE_INT32, 5, 0, TYPE_INT32, 2},
    {"x * y", TYPE_INT32, TYPE_AUTO, 1e9, 1e9, TYPE_INT64, 1e18},
    {"x + y", TYPE_BOOL, TYPE_AUTO, 1, 1, TYPE_INT64, 2},
    {"(x + y) / 2", TYPE_INT32, TYPE_INT8, 100, 100, TYPE_INT8, -28},
    {"x < n && x < 300", TYPE_INT8, TYPE_INT8, 100, 0, TYPE_BOOL, 1},
    {"x * $rr", TYPE_FP32, TYPE_AUTO, 2, 0, TYPE_FP64, 16},
    {"x * $rr", TYPE_FP64, TYPE_FP32, 2, 0, TYPE_FP32, 16},
    {"count($v) + changed( $v )", TYPE_FP32, TYPE_AUTO, 0, 0, TYPE_INT64, 11},
    {"sqrt(x) + pow(y, -1)", TYPE_INT32, TYPE_AUTO, 9, 4, TYPE_FP64, 3.25},
    {"pow(x, y)", TYPE_INT32, TYPE_INT8, 2, 9, TYPE_INT8, 127},
    {"x / y", TYPE_INT32, TYPE_AUTO, -7, 2, TYPE_INT64, -3},
    {"x / y", TYPE_INT32, TYPE_INT32, -7, 0, TYPE_INT32, INT32_MIN},
    {"x / y + x % y", TYPE_INT32, TYPE_INT32, INT32_MIN, -1, TYPE_INT32, INT32_MIN},
    {"x % y", TYPE_INT32, TYPE_AUTO, 7, 0, TYPE_INT64, 0},
    {"x % y", TYPE_FP64, TYPE_AUTO, -7.5, 2, TYPE_FP64, -1.5},
    {"(x << 256) + (x >> 256) + (8 << -2)", TYPE_INT32, TYPE_AUTO, -5, 0, TYPE_INT64, 1},
    {"uint8(x) >> 1", TYPE_INT32, TYPE_AUTO, -1, 0, TYPE_UINT8, 127},
    {"uint8(x) + uint8(y)", TYPE_FP64, TYPE_AUTO, 1e9, -3, TYPE_UINT8, 255},
    {"int32(nan) + int8(-inf)", TYPE_FP64, TYPE_AUTO, 0, 0, TYPE_INT32, -128},
    {"popcount(~x)", TYPE_INT32, TYPE_UINT16, 1, 0, TYPE_UINT16, 15},
    {"x + i", TYPE_UINT64, TYPE_AUTO, 1, 0, TYPE_UINT64, 4},
    {"-9223372036854775808 < 0", TYPE_BOOL, TYPE_AUTO, 0, 0, TYPE_BOOL, 1},
    {"floor(x) + ceil(x) + round(y)", TYPE_FP64, TYPE_AUTO, 1.5, -2.5, TYPE_FP64, 0},
    {"isnan(x / y) && min(nan, 1) == 1", TYPE_FP32, TYPE_AUTO, 0, 0, TYPE_BOOL, 1},
    {"abs(sqrt(x) + y)", TYPE_FC32, TYPE_AUTO, -9, 4, TYPE_FP32, 5},
    {"abs(pow(x, 1 + sqrt(y)))", TYPE_FC64, TYPE_AUTO, 0, -1, TYPE_FP64, 0},
    {"isnan(x / y)", TYPE_FC64, TYPE_AUTO, 1, 0, TYPE_BOOL, 1},
    {"exp(0) + log(1) + log1p(0) + tanh(x)", TYPE_FP32, TYPE_AUTO, 0, 0, TYPE_FP32, 1},
};

static void examples_have_their_types_and_values(void **state) {
    (void)state;
    for (const Example *example = EXAMPLES; example < EXAMPLES + COUNT_OF(EXAMPLES); example++) {
        Function function =
            compiled(example->text, scope_of(example->stored, example->stored, example->type));
        Scalar x = scalar_cast(scalar_fp64(example->x), function.x.type);
        Scalar y = scalar_cast(scalar_fp64(example->y), function.y.type);
        Scalar result = function_evaluate(&function, x, y, AT);
        if (result.type != example->output || scalar_to_double(result) != example->expected) {
            fail_msg("%s gives the %s %.17g", example->text, TYPE_NAMES[result.type],
                     scalar_to_double(result));
        }
    }
}

static void records_are_read_and_built(void **state) {
    (void)state;
    ExpressionScope scope = scope_of(TYPE_FP32, TYPE_RECORD, TYPE_RECORD);
    scope.output = (ValueType){TYPE_RECORD, &path};
    Scalar before = scalar_zero(TYPE_RECORD);
    record_set(&path.fields[0], &before, scalar_int64(2));
    record_set(&path.fields[1], &before, scalar_fp64(1.5));
    Function step = compiled("{dist: x + y.dist, parent: k, hops: y.hops + 1}", scope);
    assert_int_equal(step.reads, READS_BOTH | READS_K);
    Scalar after = function_evaluate(&step, scalar_cast(scalar_fp64(2), TYPE_FP32), before, AT);
    assert_int_equal(record_get(&path.fields[0], after).as.int32, 3);
    assert_true(record_get(&path.fields[1], after).as.fp64 == 3.5);
    assert_int_equal(record_get(&path.fields[2], after).as.int32, AT[1]);

    scope.x.type = TYPE_RECORD;
    Function nearer = compiled("x.dist < y.dist ? x : y", scope);
    assert_true(scalar_same_bits(function_evaluate(&nearer, after, before, AT), before));
    assert_true(scalar_same_bits(function_evaluate(&nearer, before, after, AT), before));
}

static void assert_refused(const char *text, ExpressionScope scope, const char *words) {
    Function function;
    Error error = {0};
    if (compile(text, scope, &function, &error) || error.status != STATUS_BAD_EXPRESSION ||
        strncmp(error.message, "operator: ", strlen("operator: ")) != 0 ||
        !strstr(error.message, words)) {
        fail_msg("%.80s: wanted \"%s\" but got \"%s\"", text, words, error.message);
    }
}

static void faults_name_their_column(void **state) {
    (void)state;
    static const char *const FAULTS[][2] = {
        {"", "expected a value before the end, at column 1"},
        {"x + * 2", "found '*', at column 5"},
        {"x 2", "expected an operator but found '2', at column 3"},
        {"(x", "expected ')' before the end, at column 3"},
        {"x; 1", "unexpected character ';', at column 2"},
        {"x \xc3\xa9", "unexpected byte 0xc3, at column 3"},
        {"1 + 2x", "'2x' is not a number, at column 5"},
        {"18446744073709551616", "out of range"},
        {"-9223372036854775809", "out of range"},
        {"1e999", "out of range"},
        {"x + z", "unknown name 'z', at column 5"},
        {"(let a = 1 in a) + a", "unknown name 'a', at column 20"},
        {"system(x)", "unknown function 'system', at column 1"},
        {"min(x)", "expected ','"},
        {"count($w)", "count($w) has no value here, at column 7"},
        {"x & 1", "'&' takes integers: cast to one, as in int64(x), at column 3"},
        {"fc64(x) < 1", "complex ones have no order"},
        {"uint64(x) + int64(x)", "has a uint64 and a signed integer"},
        {"y + 1", "not a record"},
        {"x.dist", "has no fields, at column 3"},
        {"y.cost", "'cost' is not a field"},
        {"{dist: 1, hops: 2}", "lacks its field 'parent'"},
        {"{dist: 1, dist: 2}", "'dist' is given twice, at column 11"},
        {"x ? y : 1", "two records of one type"},
    };
    ExpressionScope scope = scope_of(TYPE_FP32, TYPE_RECORD, TYPE_AUTO);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        assert_refused(FAULTS[i][0], scope, FAULTS[i][1]);
    }
    scope.output.type = TYPE_FP32;
    assert_refused("y", scope, "gives a record where a number is needed");
    scope.offers = READS_X;
    assert_refused("x + y", scope, "'y' has no meaning here, at column 5");
    assert_refused("{dist: 1}", scope, "needs a record type");
    scope.arguments = (Arguments){&(Argument){"x", scalar_int64(1), false}, 1};
    assert_refused("x", scope, "the arg needs another name");
}

/* The text lasts until the next call. */
static const char *wrapped(const char *before, const char *middle, const char *after, int times) {
    static char text[2 * MAX_EXPRESSION_BYTES];
    char *end = text;
    for (int i = 0; i < times; i++) {
        end = stpcpy(end, before);
    }
    end = stpcpy(end, middle);
    for (int i = 0; i < times; i++) {
        end = stpcpy(end, after);
    }
    return text;
}

static void limits_are_exact(void **state) {
    (void)state;
    static const struct {
        const char *before, *middle, *after;
        int most;
        const char *fault;
    } LIMITS[] = {
        {" ", "x", "", MAX_EXPRESSION_BYTES - 1, "at most 4096 bytes"},
        {"(", "x", ")", MAX_EXPRESSION_DEPTH, "depth of at most 32"},
        {"!", "x", "", MAX_EXPRESSION_DEPTH, "depth of at most 32"},
        {"let a = 1 in ", "a", "", MAX_EXPRESSION_DEPTH, "depth of at most 32"},
        {"", "-x", "+1", MAX_EXPRESSION_NODES / 2 - 1, "at most 256 nodes"},
        {"", "-x", "+i<1.5", MAX_EXPRESSION_NODES / 4 - 1, "at most 256 nodes"},
    };
    ExpressionScope scope = scope_of(TYPE_FP32, TYPE_FP32, TYPE_AUTO);
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++) {
        const char *before = LIMITS[i].before;
        compiled(wrapped(before, LIMITS[i].middle, LIMITS[i].after, LIMITS[i].most), scope);
        assert_refused(wrapped(before, LIMITS[i].middle, LIMITS[i].after, LIMITS[i].most + 1),
                       scope, LIMITS[i].fault);
    }
}

static void an_arguments_value_leaves_the_code_alone(void **state) {
    (void)state;
    const Scalar values[] = {scalar_int64(1), scalar_int64(-(1LL << 40) - 1)};
    for (Type type = 0; type < TYPE_FC64; type++) {
        char texts[2][1024];
        for (int i = 0; i < 2; i++) {
            ExpressionScope scope = scope_of(type, type, type);
            scope.arguments = (Arguments){&(Argument){"secret", values[i], false}, 1};
            Function function = compiled("x < secret ? x + secret : 0", scope);
            size_t length = function_print(&function, texts[i], sizeof texts[i]);
            assert_int_equal(length, strlen(texts[i]));
            assert_int_equal(length, function_print(&function, NULL, 0));
        }
        assert_string_equal(texts[0], texts[1]);
        assert_null(strstr(texts[0], "secret"));
    }
}

static void random_numbers_are_even_and_follow_the_seed(void **state) {
    (void)state;
    enum { DRAWS = 10000, BINS = 10 };
    Function function = compiled("random(x, i)", scope_of(TYPE_INT64, TYPE_BOOL, TYPE_AUTO));
    int bins[BINS] = {0};
    for (uint32_t n = 0; n < DRAWS; n++) {
        uint32_t at[3] = {n, 0, 0};
        double draw = function_evaluate(&function, scalar_int64(1), scalar_bool(0), at).as.fp64;
        assert_true(draw >= 0 && draw < 1);
        assert_true(draw !=
                    function_evaluate(&function, scalar_int64(2), scalar_bool(0), at).as.fp64);
        bins[(int)(draw * BINS)]++;
    }
    for (int bin = 0; bin < BINS; bin++) {
        assert_in_range(bins[bin], 880, 1120);
    }
}

/* Many live values make the batches short. */
static void batches_agree_with_single_values(void **state) {
    (void)state;
    enum { COUNT = 700 };
    const char *texts[] = {"x", "$rr / 3", "x + $rr / 3 * i",
                           wrapped("fc64(x * i) + (", "x", ")", 30)};
    double xs[COUNT];
    uint32_t rows[COUNT];
    Complex results[COUNT];
    for (uint32_t n = 0; n < COUNT; n++) {
        xs[n] = n / 7.0;
        rows[n] = 3 * n;
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Function function = compiled(texts[i], scope_of(TYPE_FP64, TYPE_BOOL, TYPE_AUTO));
        function_run(&function, &(FunctionInputs){{[INPUT_X] = xs, [INPUT_I] = rows}}, COUNT,
                     results);
        for (uint32_t n = 0; n < COUNT; n++) {
            uint32_t at[3] = {rows[n], 0, 0};
            Scalar single = function_evaluate(&function, scalar_fp64(xs[n]), scalar_bool(0), at);
            assert_true(scalar_same_bits(single, scalar_load(single.type, results, n)));
        }
    }
}

static bool commutes(const char *text) {
    ExpressionScope scope = {.offers = READS_BOTH | READS_POSITION,
                             .x = {.type = TYPE_FP32},
                             .y = {.type = TYPE_FP32},
                             .type = TYPE_AUTO,
                             .output = {.type = TYPE_AUTO}};
    return compiled(text, scope).commutes;
}

static void only_functions_that_commute_are_said_to(void **state) {
    (void)state;
    const char *const symmetric[] = {"x * y", "exp(x) + exp(y) + 1", "min(x, y) / max(y, x)",
                                     "x * 2 + y * 2", "x > 0 && y > 0"};
    const char *const others[] = {"x - y",     "x * 2 + y * 3", "x * y * x", "x < y", "x * y + i",
                                  "pow(x, y)", "x > 0 ? x : y", "x + 1 + y", "x"};
    for (size_t i = 0; i < COUNT_OF(symmetric); i++) {
        assert_true(commutes(symmetric[i]));
    }
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_false(commutes(others[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(examples_have_their_types_and_values),
        cmocka_unit_test(records_are_read_and_built),
        cmocka_unit_test(faults_name_their_column),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(only_functions_that_commute_are_said_to),
        cmocka_unit_test(an_arguments_value_leaves_the_code_alone),
        cmocka_unit_test(random_numbers_are_even_and_follow_the_seed),
        cmocka_unit_test(batches_agree_with_single_values),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
