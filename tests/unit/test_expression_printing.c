/* Random expressions: their printed text, compiled by the host's C++ compiler, against the
 * interpreter. Run from the repository's root. */
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/algebra/expression/interpret.h"
#include "tests/unit/support/reference.h"

enum { FUNCTIONS = 400, SAMPLES = 40, TEXT_BYTES = 1 << 16 };

#define C_TYPE(constant, name, c_type, member, kind, numpy) #c_type,
static const char *const C_TYPES[TYPE_COUNT] = {TYPE_LIST(C_TYPE)};

static RecordType pair = {
    .count = 2, .fields = {{.name = "a", .type = TYPE_INT16}, {.name = "b", .type = TYPE_FP64}}};

typedef struct {
    char *text;
    Function function;
} Drawn;

static void write_expression(FILE *out, Random *random, int depth);

/* Each @ becomes an expression. */
static void write_form(FILE *out, Random *random, int depth, const char *form) {
    for (; *form; form++) {
        if (*form == '@') {
            write_expression(out, random, depth - 1);
        } else {
            (void)fputc(*form, out);
        }
    }
}

static void write_expression(FILE *out, Random *random, int depth) {
    static const char *const LEAVES[] = {
        "x", "y",  "x",   "y",   "i",   "k",    "j", "0",
        "3", "-1", "0.1", "inf", "nan", "true", "n", "0xffffffffffffffff"};
    static const char *const FORMS[] = {"(@ ? @ : @)", "(let y = @ in @)", "!@", "{b: @, a: @}.a",
                                        "(@ ? {a: @, b: @} : {a: 1, b: 2}).b"};
    char form[32];
    uint32_t kind = depth == 0 ? 0 : 1 + random_below(random, 8);
    if (kind == 0) {
        (void)fputs(LEAVES[random_below(random, COUNT_OF(LEAVES))], out);
        return;
    }
    if (kind == 1) {
        (void)snprintf(form, sizeof form, "%s(@)", TYPE_NAMES[random_type(random)]);
    } else if (kind <= 3) {
        (void)snprintf(form, sizeof form, "%s(@)", UNARY_NAMES[random_below(random, UNARY_COUNT)]);
    } else if (kind <= 7) {
        BinaryTraits binary = BINARY_TRAITS[random_below(random, BINARY_COUNT)];
        (void)snprintf(form, sizeof form, binary.precedence ? "(@ %s @)" : "%s(@, @)",
                       binary.spelling);
    }
    write_form(out, random, depth, kind <= 7 ? form : FORMS[random_below(random, COUNT_OF(FORMS))]);
}

/* One time in four it gives a record. False if its types do not fit. */
static bool draw(Random *random, Expression *expression, Drawn *drawn) {
    size_t length = 0;
    bool gives_record = random_below(random, 4) == 0;
    FILE *out = open_memstream(&drawn->text, &length);
    assert_non_null(out);
    write_form(out, random, 2 + (int)random_below(random, 3), gives_record ? "{a: @, b: @}" : "@");
    assert_int_equal(fclose(out), 0);
    Argument n = {"n", random_below(random, 2) ? scalar_int64(70) : scalar_fp64(-2.5), false};
    ExpressionScope scope = {.offers = READS_BOTH | READS_POSITION, .arguments = {&n, 1}};
    scope.x.type = random_type(random);
    scope.y.type = random_type(random);
    scope.type = random_below(random, 2) ? random_type(random) : TYPE_AUTO;
    scope.output = (ValueType){gives_record ? TYPE_RECORD : TYPE_AUTO, &pair};
    Error error = {0};
    assert_true(expression_parse(drawn->text, length, "text", expression, &error));
    bool fits = expression_compile(expression, &scope, &drawn->function, &error);
    if (!fits) {
        free(drawn->text);
    }
    return fits;
}

typedef void Printed(const void *x, const void *y, const uint32_t *at, const RecordBytes *arguments,
                     void *result);

static void write_function(FILE *out, int number, const Function *function) {
    static char body[TEXT_BYTES];
    assert_true(function_print(function, body, sizeof body) < sizeof body);
    const char *x = C_TYPES[function->x.type];
    const char *y = C_TYPES[function->y.type];
    (void)fprintf(out,
                  "extern \"C\" void f%d(%s *xs, %s *ys, Position *ats, const RecordBytes "
                  "*arguments, %s *out) {\n"
                  "auto x = *xs; auto y = *ys; auto at = *ats;\n*out = [&] {\n%s}();\n}\n",
                  number, x, y, C_TYPES[function->output.type], body);
}

/* Without built-in functions, so that the C library works out those of constants too. */
static void *compile_library(const Drawn *drawn) {
    char source[] = "/tmp/sparsed-printed-XXXXXX";
    char library[sizeof source + 3];
    FILE *out = fdopen(mkstemp(source), "w");
    assert_non_null(out);
    (void)snprintf(library, sizeof library, "%s.so", source);
    (void)fputs("#include \"engine/algebra/functions.h\"\n#include \"engine/algebra/ring.h\"\n",
                out);
    for (int i = 0; i < FUNCTIONS; i++) {
        write_function(out, i, &drawn[i].function);
    }
    assert_int_equal(fclose(out), 0);
    char *command[] = {"c++",          "-std=c++17", "-I.",   "-ffp-contract=off",
                       "-fno-builtin", "-shared",    "-fPIC", "-o",
                       library,        "-xc++",      source,  NULL};
    pid_t compiler = 0;
    int status = -1;
    if (posix_spawnp(&compiler, command[0], NULL, NULL, command, environ) == 0) {
        waitpid(compiler, &status, 0);
    }
    void *loaded = status == 0 ? dlopen(library, RTLD_NOW) : NULL;
    unlink(source);
    unlink(library);
    assert_non_null(loaded);
    return loaded;
}

static Scalar awkward_value(Random *random, Type type) {
    static const double VALUES[] = {0, 1, -1, 2, 7, -64, 0.3, -2.5, 1e30, -1e30, INFINITY, NAN};
    double re = VALUES[random_below(random, COUNT_OF(VALUES))];
    return scalar_cast(scalar_fc64(re, random_below(random, 2)), type);
}

static bool same_number(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

/* A NaN's sign and payload depend on the order in which a compiler gives the operands. */
static bool same_value(Scalar a, Scalar b) {
    if (a.type == TYPE_RECORD) {
        return same_value(record_get(&pair.fields[0], a), record_get(&pair.fields[0], b)) &&
               same_value(record_get(&pair.fields[1], a), record_get(&pair.fields[1], b));
    }
    return scalar_same_bits(a, b) ||
           (type_is_inexact(a.type) && same_number(scalar_to_double(a), scalar_to_double(b)) &&
            same_number(scalar_imaginary(a), scalar_imaginary(b)));
}

static void assert_agreement(Random *random, const Drawn *drawn, Printed *printed) {
    const Function *function = &drawn->function;
    RecordBytes xs[SAMPLES];
    RecordBytes ys[SAMPLES];
    RecordBytes results[SAMPLES];
    uint32_t positions[SAMPLES + 2] = {0};
    for (uint32_t n = 0; n < SAMPLES; n++) {
        scalar_store(awkward_value(random, function->x.type), xs, n);
        scalar_store(awkward_value(random, function->y.type), ys, n);
        positions[n] = random_below(random, 100);
    }
    FunctionInputs inputs = {{xs, ys, positions, positions + 1, positions + 2}};
    function_run(function, &inputs, SAMPLES, results);
    for (uint32_t n = 0; n < SAMPLES; n++) {
        Scalar x = scalar_load(function->x.type, xs, n);
        Scalar y = scalar_load(function->y.type, ys, n);
        Scalar expected = scalar_zero(function->output.type);
        printed(&x.as, &y.as, positions + n, &function->arguments[0].as.record, &expected.as);
        if (!same_value(expected, scalar_load(expected.type, results, n))) {
            fail_msg("%s differs for the %s %g and the %s %g", drawn->text, TYPE_NAMES[x.type],
                     scalar_to_double(x), TYPE_NAMES[y.type], scalar_to_double(y));
        }
    }
}

static void printed_functions_agree_with_the_interpreter(void **state) {
    (void)state;
    static Drawn drawn[FUNCTIONS];
    assert_true(record_lay_out(&pair));
    Random random = {1};
    Expression *expression = test_malloc(expression_size());
    for (int count = 0; count < FUNCTIONS;) {
        count += draw(&random, expression, &drawn[count]);
    }
    test_free(expression);
    void *library = compile_library(drawn);
    for (int i = 0; i < FUNCTIONS; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "f%d", i);
        Printed *printed = (Printed *)dlsym(library, name);
        assert_non_null(printed);
        assert_agreement(&random, &drawn[i], printed);
        free(drawn[i].text);
    }
    dlclose(library);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_functions_agree_with_the_interpreter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
