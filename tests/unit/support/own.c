#include "tests/unit/support/own.h"

static Function multiply;
static OwnMonoid monoid;

Function own_function(const char *text, ValueType x, ValueType y, ValueType output) {
    Expression *expression = test_malloc(expression_size());
    ExpressionScope scope = {READS_BOTH | READS_POSITION, x, y, .type = TYPE_AUTO,
                             .output = output};
    Function function;
    Error error = {0};
    if (!expression_parse(text, strlen(text), text, expression, &error) ||
        !expression_compile(expression, &scope, &function, &error)) {
        fail_msg("%s", error.message);
    }
    test_free(expression);
    return function;
}

static ValueType number(Type type) {
    return (ValueType){type, NULL};
}

static Semiring with_own_monoid(const char *text, ValueType type, Scalar identity) {
    monoid = (OwnMonoid){.plus = own_function(text, type, type, type), .identity = identity};
    return (Semiring){MONOID_OWN, MULTIPLY_FIRST, .own_monoid = &monoid};
}

Semiring random_own_monoid(Random *random, Type type) {
    Scalar one = scalar_cast(scalar_int64(1), type);
    if (type == TYPE_BOOL) {
        Semiring either = with_own_monoid("x || y", number(type), scalar_zero(type));
        monoid.has_terminal = random_below(random, 2);
        monoid.terminal = one;
        return either;
    }
    if (type_is_inexact(type) || random_below(random, 2)) {
        return with_own_monoid("x + y - 1", number(type), one);
    }
    Semiring product = with_own_monoid("x * y", number(type), one);
    monoid.has_terminal = true;
    monoid.terminal = scalar_zero(type);
    return product;
}

/* The least distance, with the k that gives it. */
static Semiring nearest_parent(Type type) {
    static RecordType path = {
        .count = 2,
        .fields = {{.name = "parent", .type = TYPE_INT32}, {.name = "dist", .type = TYPE_FP64}}};
    assert_true(record_lay_out(&path));
    ValueType record = {TYPE_RECORD, &path};
    Scalar nowhere = scalar_zero(TYPE_RECORD);
    record_set(&path.fields[1], &nowhere, scalar_fp64(INFINITY));
    Semiring semiring = with_own_monoid(
        "x.dist < y.dist || x.dist == y.dist && x.parent < y.parent ? x : y", record, nowhere);
    multiply = own_function("{dist: x - 2 * y, parent: k}", number(type), number(type), record);
    semiring.multiply = MULTIPLY_OWN;
    semiring.own_multiply = &multiply;
    return semiring;
}

Semiring random_own_semiring(Random *random, Type type) {
    static const char *const MULTIPLIES[] = {"x * y", "int8(x) - 3 * int8(y)",
                                             "x + 1", "y > 0 ? 2 : 1",
                                             "1 + 1", "(i + 2 * k + 4 * j) % 7 - int8(x)"};
    static const Multiply BUILT_IN[] = {MULTIPLY_TIMES, MULTIPLY_MINUS, MULTIPLY_SECOND,
                                        MULTIPLY_PAIR,  MULTIPLY_EQ,    MULTIPLY_FIRSTJ1};
    static const Monoid MONOIDS[] = {MONOID_PLUS, MONOID_MIN, MONOID_MAX};
    uint32_t kind = random_below(random, 5);
    if (kind == 0) {
        return nearest_parent(type);
    }
    Semiring semiring =
        kind <= 2 ? random_own_monoid(random, type) : semiring_of(MONOID_PLUS, MULTIPLY_FIRST);
    if (kind == 1) {
        semiring.multiply = BUILT_IN[random_below(random, COUNT_OF(BUILT_IN))];
        bool rounds = multiply_is_positional(semiring.multiply) && type_is_inexact(type);
        semiring.multiply = rounds ? MULTIPLY_FIRST : semiring.multiply;
        return semiring;
    }
    if (kind > 2 && !type_is_complex(type)) {
        semiring.monoid = MONOIDS[random_below(random, COUNT_OF(MONOIDS))];
    }
    multiply = own_function(MULTIPLIES[random_below(random, COUNT_OF(MULTIPLIES))], number(type),
                            number(random_below(random, 2) ? TYPE_FP32 : TYPE_BOOL), number(type));
    semiring.multiply = MULTIPLY_OWN;
    semiring.own_multiply = &multiply;
    return semiring;
}
