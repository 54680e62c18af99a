/* Exact comparisons of numbers, texts and times, and the arithmetic of times. */
#include "engine/project/row_terms.h"

/* A value in two parts, of which the second breaks a tie of the first. */
typedef struct {
    Subterm major;
    Subterm minor;
} TwoParts;

static Subterm emit_integer(RowTranslator *rows, int64_t integer) {
    return emit_scalar(&rows->translator, scalar_int64(integer));
}

static Subterm converted(RowTranslator *rows, Subterm term, Type type) {
    return cast_term(&rows->translator, term, typed(type));
}

static Binary mirrored(Binary comparison) {
    switch (comparison) {
    case BINARY_LT:
        return BINARY_GT;
    case BINARY_LE:
        return BINARY_GE;
    case BINARY_GT:
        return BINARY_LT;
    case BINARY_GE:
        return BINARY_LE;
    default:
        return comparison;
    }
}

/* What it gives for a left side that is below (negative) or above (positive) the right. */
static Subterm emit_verdict(RowTranslator *rows, Binary comparison, int order) {
    Binary less = order < 0 ? comparison : mirrored(comparison);
    bool holds = less == BINARY_LT || less == BINARY_LE || less == BINARY_NE;
    return emit_scalar(&rows->translator, scalar_bool(holds));
}

static Subterm compare_unless_equal(RowTranslator *rows, Binary comparison, Subterm a, Subterm b,
                                    Subterm if_equal) {
    Subterm are_equal = emit_binary(rows, BINARY_EQ, a, b);
    return emit_choice(rows, are_equal, if_equal, emit_binary(rows, comparison, a, b));
}

/* If rounding the integer makes them meet, the float is whole, and at most one past its type. */
static Subterm compare_integer_with_float(RowTranslator *rows, Binary comparison, Subterm integer,
                                          Subterm number) {
    Type type = default_operand_type(integer.typing.type);
    Subterm real = converted(rows, number, TYPE_FP64);
    Subterm exact = converted(rows, integer, type);
    Subterm as_integers = emit_binary(rows, comparison, exact, converted(rows, real, type));
    Scalar limit = scalar_fp64(type == TYPE_UINT64 ? 0x1p64 : 0x1p63);
    Subterm is_past = emit_binary(rows, BINARY_GE, real, emit_scalar(&rows->translator, limit));
    Subterm if_equal = emit_choice(rows, is_past, emit_verdict(rows, comparison, -1), as_integers);
    return compare_unless_equal(rows, comparison, converted(rows, exact, TYPE_FP64), real,
                                if_equal);
}

static Subterm compare_signed_with_uint64(RowTranslator *rows, Binary comparison, Subterm a,
                                          Subterm b) {
    Subterm wide = converted(rows, a, TYPE_INT64);
    Subterm is_negative = emit_binary(rows, BINARY_LT, wide, emit_integer(rows, 0));
    Subterm as_unsigned = emit_binary(rows, comparison, converted(rows, wide, TYPE_UINT64), b);
    return emit_choice(rows, is_negative, emit_verdict(rows, comparison, -1), as_unsigned);
}

/* Whether casting an integer to the other's type might change it. */
static bool may_change(TermType integer, TermType other) {
    bool is_apart =
        type_is_float(other.type) || (other.type == TYPE_UINT64 && integer.type != TYPE_UINT64);
    return type_is_integer(integer.type) && is_apart &&
           !(integer.literal && scalar_fits(*integer.literal, other.type));
}

static bool compare_numbers(RowTranslator *rows, Binary comparison, const RowValue *operands,
                            Subterm *term) {
    for (int side = 0; side < 2; side++) {
        Subterm a = operands[side].value;
        Subterm b = operands[1 - side].value;
        if (may_change(a.typing, b.typing)) {
            Binary oriented = side == 0 ? comparison : mirrored(comparison);
            *term = type_is_float(b.typing.type) ? compare_integer_with_float(rows, oriented, a, b)
                                                 : compare_signed_with_uint64(rows, oriented, a, b);
            return true;
        }
    }
    return compile_plainly(rows, operands, term);
}

/* `a` is a column. */
static Subterm compare_texts(RowTranslator *rows, Binary comparison, const RowValue *a,
                             const RowValue *b) {
    if (b->column == NO_COLUMN) {
        RowInput place = {ROW_INPUT_PLACE, a->column, .text = b->text};
        Subterm index = converted(rows, a->value, TYPE_FP64);
        return emit_binary(rows, comparison, index, emit_input(rows, place, TYPE_FP64));
    }
    RowInput left = {ROW_INPUT_RANK, a->column, .other = b->column};
    RowInput right = {ROW_INPUT_RANK, b->column, .other = a->column};
    Subterm rank = emit_input(rows, left, TYPE_INT32);
    return emit_binary(rows, comparison, rank, emit_input(rows, right, TYPE_INT32));
}

static int64_t ticks_per_second(const RowTranslator *rows, const RowValue *column) {
    return rows->table->schema[column->column].ticks_per_second;
}

/* Into seconds, rounded down, and nanoseconds. */
static TwoParts split_time(RowTranslator *rows, const RowValue *time) {
    if (time->is_shifted) {
        return (TwoParts){time->value, time->nanoseconds};
    }
    if (time->column == NO_COLUMN) {
        Subterm seconds = emit_integer(rows, time->instant.seconds);
        return (TwoParts){seconds, emit_integer(rows, time->instant.nanoseconds)};
    }
    int64_t rate = ticks_per_second(rows, time);
    Subterm divisor = emit_integer(rows, rate);
    Subterm quotient = emit_binary(rows, BINARY_DIV, time->value, divisor);
    Subterm remainder = emit_binary(rows, BINARY_MODULO, time->value, divisor);
    Subterm is_negative = emit_binary(rows, BINARY_LT, remainder, emit_integer(rows, 0));
    Subterm borrow = converted(rows, is_negative, TYPE_INT64);
    Subterm seconds = emit_binary(rows, BINARY_MINUS, quotient, borrow);
    Subterm borrowed = emit_binary(rows, BINARY_TIMES, borrow, divisor);
    Subterm ticks = emit_binary(rows, BINARY_PLUS, remainder, borrowed);
    Subterm tick = emit_integer(rows, NANOSECONDS_PER_SECOND / rate);
    return (TwoParts){seconds, emit_binary(rows, BINARY_TIMES, ticks, tick)};
}

/* The usual window, with no division in a row. An instant may lie between two ticks, or past all
 * that the column can hold. */
static Subterm compare_with_instant(RowTranslator *rows, Binary comparison, const RowValue *column,
                                    Instant instant) {
    int64_t rate = ticks_per_second(rows, column);
    int64_t tick = NANOSECONDS_PER_SECOND / rate;
    __int128 ticks = (__int128)instant.seconds * rate + instant.nanoseconds / tick;
    if (ticks < INT64_MIN || ticks > INT64_MAX) {
        return emit_verdict(rows, comparison, ticks < 0 ? 1 : -1);
    }
    Subterm bound = emit_integer(rows, (int64_t)ticks);
    if (instant.nanoseconds % tick == 0) {
        return emit_binary(rows, comparison, column->value, bound);
    }
    return compare_unless_equal(rows, comparison, column->value, bound,
                                emit_verdict(rows, comparison, -1));
}

/* `a` is a column if either is. */
static Subterm compare_times(RowTranslator *rows, Binary comparison, const RowValue *a,
                             const RowValue *b) {
    if (a->column != NO_COLUMN && b->column == NO_COLUMN && !b->is_shifted) {
        return compare_with_instant(rows, comparison, a, b->instant);
    }
    if (b->column != NO_COLUMN && ticks_per_second(rows, a) == ticks_per_second(rows, b)) {
        return emit_binary(rows, comparison, a->value, b->value);
    }
    TwoParts left = split_time(rows, a);
    TwoParts right = split_time(rows, b);
    return compare_unless_equal(rows, comparison, left.major, right.major,
                                emit_binary(rows, comparison, left.minor, right.minor));
}

static bool refuse_operands(const RowTranslator *rows, const char *verb, const RowValue *operands,
                            const char *advice) {
    const Translator *translator = &rows->translator;
    Excerpt where = translator->node->excerpt;
    return expression_fail(translator->expression, where, translator->error,
                           "'%.*s' cannot %s %s and %s%s", QUOTED(translator->expression, where),
                           verb, term_title(rows, &operands[0]).text,
                           term_title(rows, &operands[1]).text, advice);
}

bool compile_comparison(RowTranslator *rows, Binary comparison, const RowValue *operands,
                        Subterm *term) {
    ColumnContent content = operands[0].content;
    if (content != operands[1].content) {
        bool has_time = content == HOLDS_TIMES || operands[1].content == HOLDS_TIMES;
        return refuse_operands(rows, "compare", operands,
                               has_time ? "; a time is written as time('2024-03-01')"
                                        : "; text goes in single quotes, and a number in none");
    }
    if (content == HOLDS_NUMBERS) {
        return compare_numbers(rows, comparison, operands, term);
    }
    int side = operands[0].column == NO_COLUMN;
    if (content == HOLDS_TEXT && operands[side].column == NO_COLUMN) {
        return refuse_operands(rows, "compare", operands, "; a column's name goes in backquotes");
    }
    *term = (content == HOLDS_TEXT ? compare_texts : compare_times)(
        rows, side == 0 ? comparison : mirrored(comparison), &operands[side], &operands[1 - side]);
    return true;
}

static Subterm seconds_between(RowTranslator *rows, const RowValue *later,
                               const RowValue *earlier) {
    TwoParts a = split_time(rows, later);
    TwoParts b = split_time(rows, earlier);
    Subterm whole = converted(rows, emit_binary(rows, BINARY_MINUS, a.major, b.major), TYPE_FP64);
    Subterm part = converted(rows, emit_binary(rows, BINARY_MINUS, a.minor, b.minor), TYPE_FP64);
    Subterm second = emit_scalar(&rows->translator, scalar_fp64(NANOSECONDS_PER_SECOND));
    return emit_binary(rows, BINARY_PLUS, whole, emit_binary(rows, BINARY_DIV, part, second));
}

bool compile_time_arithmetic(RowTranslator *rows, Binary binary, const RowValue *operands,
                             RowValue *term) {
    int side = binary == BINARY_PLUS && operands[0].content != HOLDS_TIMES;
    const RowValue *time = &operands[side];
    const RowValue *other = &operands[1 - side];
    if (binary == BINARY_MINUS && time->content == HOLDS_TIMES && other->content == HOLDS_TIMES) {
        term->value = seconds_between(rows, time, other);
        return true;
    }
    if (time->content != HOLDS_TIMES || other->content != HOLDS_NUMBERS ||
        !type_is_integer(other->value.typing.type)) {
        return refuse_operands(rows, "combine", operands,
                               "; a time moves by a whole number of seconds");
    }
    TwoParts parts = split_time(rows, time);
    term->content = HOLDS_TIMES;
    term->is_shifted = true;
    term->value = emit_binary(rows, binary, parts.major, converted(rows, other->value, TYPE_INT64));
    term->nanoseconds = parts.minor;
    return true;
}
