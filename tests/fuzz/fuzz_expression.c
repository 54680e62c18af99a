/* An expression: four bytes that choose the types of x, y, the job and the result, and its text. */
#include "engine/algebra/expression/interpret.h"
#include "engine/algebra/expression/syntax.h"
#include "tests/fuzz/harness.h"

enum { TYPE_BYTES = 4, SAMPLES = 9 };

static RecordType path = {.count = 3,
                          .fields = {{.name = "dist", .type = TYPE_FP64},
                                     {.name = "hops", .type = TYPE_UINT8},
                                     {.name = "parent", .type = TYPE_INT32, .is_vertex = true}}};

static ValueType type_from(uint8_t byte, int choices) {
    return (ValueType){(Type)(byte % choices), &path};
}

static void fill_awkwardly(Type type, int shift, void *values) {
    static const double VALUES[SAMPLES] = {0, -1, 1, 64, -0.5, 1e300, -1e300, INFINITY, NAN};
    for (int n = 0; n < SAMPLES; n++) {
        Scalar number = scalar_fp64(VALUES[(n * shift + 1) % SAMPLES]);
        Scalar value = scalar_cast(number, type);
        for (int i = 0; type == TYPE_RECORD && i < path.count; i++) {
            record_set(&path.fields[i], &value, number);
        }
        scalar_store(value, values, (uint64_t)n);
    }
}

/* A batch must give what single values do. Their NaNs may differ in sign. */
static void run_on_samples(const Function *function) {
    static const uint32_t POSITIONS[SAMPLES + 2] = {0, 1, INT32_MAX, 2, 63, 64};
    RecordBytes xs[SAMPLES];
    RecordBytes ys[SAMPLES];
    RecordBytes results[SAMPLES];
    fill_awkwardly(function->x.type, 1, xs);
    fill_awkwardly(function->y.type, 4, ys);
    FunctionInputs inputs = {{xs, ys, POSITIONS, POSITIONS + 1, POSITIONS + 2}};
    function_run(function, &inputs, SAMPLES, results);
    for (uint64_t n = 0; n < SAMPLES; n++) {
        Scalar single = function_evaluate(function, scalar_load(function->x.type, xs, n),
                                          scalar_load(function->y.type, ys, n), POSITIONS + n);
        REQUIRE(single.type == TYPE_RECORD || isnan(scalar_to_double(single)) ||
                isnan(scalar_imaginary(single)) ||
                scalar_same_bits(single, scalar_load(single.type, results, n)));
    }
}

void fuzz(Run *run, FuzzBytes input) {
    static Expression expression;
    static Function function;
    if (input.size < TYPE_BYTES) {
        return;
    }
    REQUIRE(record_lay_out(&path));
    const Argument arguments[] = {{"n", scalar_int64(INT64_MIN), false},
                                  {"bias", scalar_fp64(-0.3), false},
                                  {"z", scalar_fc64(1, -2), false},
                                  {"$r", scalar_uint64(UINT64_MAX), true},
                                  {"count($v)", scalar_int64(3), true}};
    ExpressionScope scope = {.offers = READS_BOTH | READS_POSITION,
                             .x = type_from(input.data[0], TYPE_COUNT),
                             .y = type_from(input.data[1], TYPE_COUNT),
                             .arguments = {arguments, COUNT_OF(arguments)},
                             .type = type_from(input.data[2], TYPE_AUTO + 1).type,
                             .output = type_from(input.data[3], TYPE_AUTO + 1)};
    const char *text = (const char *)input.data + TYPE_BYTES;
    if (!expression_parse(text, input.size - TYPE_BYTES, "text", &expression, &run->error) ||
        !expression_compile(&expression, &scope, &function, &run->error)) {
        REQUIRE(run->error.status == STATUS_BAD_EXPRESSION);
        REQUIRE(strstr(run->error.message, ", at column ") != NULL);
        return;
    }
    REQUIRE(function.reads == expression_reads(&expression));
    REQUIRE(function_print(&function, NULL, 0) > 0);
    run_on_samples(&function);
}
