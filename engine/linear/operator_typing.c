#include "engine/linear/operator_typing.h"

#include "engine/linear/monoid_laws.h"
#include "engine/linear/own_monoid.h"
#include "engine/linear/union_typing.h"

OperandValues values_of_operand(const Operand *operand) {
    if (operand->kind == OPERAND_STORED) {
        return values_of_type(graph_value_type(operand->graph));
    }
    return (OperandValues){.stored.type = TYPE_AUTO, .numbers = operand_numbers(operand)};
}

Type common_type_of(Type a, Type b) {
    if (a == TYPE_AUTO || b == TYPE_AUTO) {
        return a == TYPE_AUTO ? b : a;
    }
    Type both = type_promote(a, b);
    return type_is_integer(a) && type_is_integer(b) && !type_is_integer(both) ? TYPE_INT64 : both;
}

/* The other operand's type if that holds every number exactly, and else the type as written. */
static Type type_beside(ScalarList numbers, Type other) {
    Type written = TYPE_BOOL;
    TypeKind kind = TYPE_KIND_BOOL;
    bool all_fit = other != TYPE_AUTO && other != TYPE_BOOL && other != TYPE_RECORD;
    for (size_t i = 0; i < numbers.count; i++) {
        Type type = numbers.items[i].type;
        kind = type_kind(type) > kind ? type_kind(type) : kind;
        written = type_promote(written, type == TYPE_UINT64 ? TYPE_FP64 : type);
        all_fit = all_fit && scalar_fits(numbers.items[i], other);
    }
    return all_fit && kind <= type_kind(other) ? other : written;
}

/* What the operands' values are, as far as an operator reads them. TYPE_AUTO where it does not. */
typedef struct {
    Type operands[2];
    Type fill;
} ReadTypes;

static ReadTypes read_types(const OperatorUse *use, int reads, Type written[2]) {
    const OperandValues *operands[] = {&use->x, &use->y};
    bool is_read[] = {use->is_union || reads & READS_X, use->is_union || reads & READS_Y};
    ReadTypes types = {{TYPE_AUTO, TYPE_AUTO}, TYPE_AUTO};
    Type stored = TYPE_AUTO;
    for (int side = 0; side < 2; side++) {
        Type type = operands[side]->stored.type;
        stored = is_read[side] && type != TYPE_RECORD ? common_type_of(stored, type) : stored;
    }
    bool has_number_type = use->type.type != TYPE_AUTO && use->type.type != TYPE_RECORD;
    for (int side = 0; side < 2; side++) {
        const OperandValues *operand = operands[side];
        written[side] = type_beside(operand->numbers, has_number_type ? use->type.type : stored);
        if (is_read[side]) {
            bool is_written = operand->stored.type == TYPE_AUTO;
            types.operands[side] = is_written ? written[side] : operand->stored.type;
        }
    }
    types.fill = use->fill.count > 0 ? type_beside(use->fill, stored) : TYPE_AUTO;
    return types;
}

static bool reads_type(const ReadTypes *types, Type type) {
    return types->operands[0] == type || types->operands[1] == type || types->fill == type;
}

/* The type that holds all the values which are read. */
static Type common_type(const ReadTypes *types) {
    Type common =
        common_type_of(common_type_of(types->operands[0], types->operands[1]), types->fill);
    return common == TYPE_AUTO ? TYPE_BOOL : common;
}

/* A position that is shown as an id counts from nowhere. */
static Multiply from_zero(Multiply multiply) {
    int reads = multiply_traits(multiply).reads;
    return reads == READS_I   ? MULTIPLY_FIRSTI
           : reads == READS_K ? MULTIPLY_SECONDI
                              : MULTIPLY_SECONDJ;
}

static Type default_input(Semiring semiring, Type common) {
    Monoid monoid = semiring.monoid;
    Gives gives = multiply_traits(semiring.multiply).gives;
    if (multiply_is_comparison(semiring.multiply)) {
        return common;
    }
    if (monoid_is_logical(monoid) && (gives == GIVES_LOGIC || gives == GIVES_OPERAND)) {
        return TYPE_BOOL;
    }
    if (type_is_inexact(common)) {
        /* fp32 stops counting at 2^24. */
        bool counts = (gives == GIVES_LOGIC || gives == GIVES_RANK) && monoid == MONOID_PLUS;
        return counts ? type_promote(common, TYPE_FP64) : common;
    }
    if (gives == GIVES_QUOTIENT) {
        return TYPE_FP64;
    }
    bool grows = gives == GIVES_ARITHMETIC || monoid_is_arithmetic(monoid) ||
                 (semiring.multiply == MULTIPLY_BSHIFT && common != TYPE_UINT64);
    return common == TYPE_BOOL || grows ? TYPE_INT64 : common;
}

/* Whether the answer turns on the last digit of the operands. */
static bool needs_every_digit(Semiring semiring) {
    Gives gives = multiply_traits(semiring.multiply).gives;
    return multiply_is_comparison(semiring.multiply) || gives == GIVES_RANK ||
           semiring.multiply == MULTIPLY_POW ||
           (monoid_is_logical(semiring.monoid) && gives == GIVES_ARITHMETIC);
}

static void choose_default_types(const ReadTypes *types, Typing *typing) {
    Semiring *semiring = &typing->semiring;
    if (monoid_is_logical(semiring->monoid) && semiring->multiply == MULTIPLY_TIMES) {
        semiring->multiply = MULTIPLY_LAND; /* Which cannot wrap or underflow to zero. */
    }
    typing->gives_ids = multiply_is_positional(semiring->multiply);
    semiring->multiply = typing->gives_ids ? from_zero(semiring->multiply) : semiring->multiply;
    Type input = typing->input = default_input(*semiring, common_type(types));

    Gives gives = multiply_traits(semiring->multiply).gives;
    bool sums_values = gives == GIVES_OPERAND || gives == GIVES_EXTREME || gives == GIVES_BITS;
    bool sums_grow = semiring->monoid == MONOID_PLUS || semiring->monoid == MONOID_TIMES;
    typing->is_checked =
        input == TYPE_INT64 && (gives == GIVES_ARITHMETIC || (sums_values && sums_grow));
    typing->narrows_uint64 =
        input == TYPE_INT64 && gives != GIVES_LOGIC && reads_type(types, TYPE_UINT64);
    typing->may_round = (input == TYPE_FP64 || input == TYPE_FC64) && needs_every_digit(*semiring);
}

static bool check_positions(Semiring semiring, const OperatorUse *use, Error *error) {
    const char *name = MULTIPLY_NAMES[semiring.multiply];
    Monoid monoid = semiring.monoid;
    if (!(use->positions & READS_K)) {
        return fail(error, STATUS_INVALID, "`%s`: %s is for mxm and spmv", use->field, name);
    }
    bool gives_ids = monoid_traits(monoid).sums == SUMS_CHOICE;
    return (use->type.type == TYPE_AUTO ? gives_ids : type_is_integer(use->type.type)) ||
           fail(error, STATUS_INVALID,
                "`%s`: %s%s%s computes with positions in id order, so it needs an integer `type`",
                use->field, monoid == MONOID_OWN ? "" : MONOID_NAMES[monoid],
                monoid == MONOID_OWN ? "" : "_", name);
}

static bool refuse_bits(const char *field, const char *name, Type type, Error *error) {
    return fail(error, STATUS_INVALID,
                "`%s`: %s works on the bits of integers, and these values are %s", field, name,
                TYPE_NAMES[type]);
}

static bool refuse_record_cast(Error *error) {
    return fail(error, STATUS_INVALID,
                "`type`: a record is cast only to itself; an expression can make one, or read its "
                "fields");
}

static bool type_built_in_multiply(const OperatorUse *use, const ReadTypes *types, Typing *typing,
                                   Error *error) {
    Semiring *semiring = &typing->semiring;
    bool is_positional = multiply_is_positional(semiring->multiply);
    if (is_positional && !check_positions(*semiring, use, error)) {
        return false;
    }
    typing->input = use->type.type;
    if (use->type.type == TYPE_AUTO) {
        choose_default_types(types, typing);
    }
    /* A monoid of one's own is given the terms that `plus` would be. */
    Monoid monoid = semiring->monoid == MONOID_OWN ? MONOID_PLUS : semiring->monoid;
    typing->output = signature_of(semiring_of(monoid, semiring->multiply), typing->input).output;
    if (is_positional && monoid_is_logical(monoid)) {
        typing->output = TYPE_BOOL;
    } else if (is_positional) {
        typing->output = typing->gives_ids ? TYPE_INT32 : use->type.type;
    }
    if (type_is_complex(typing->input) && semiring_needs_order(*semiring)) {
        return refuse_complex(use->field, error);
    }
    return multiply_traits(semiring->multiply).gives != GIVES_BITS ||
           type_is_integer(typing->input) ||
           refuse_bits(use->field, MULTIPLY_NAMES[semiring->multiply], typing->input, error);
}

/* What a function reads x or y as. A union's fill stands in for it, so that must fit too. */
static ValueType operand_type(const OperatorUse *use, const Typing *typing, int side) {
    ValueType own = side == 0 ? use->x.stored : use->y.stored;
    own.type = own.type == TYPE_AUTO ? typing->written[side] : own.type;
    if (use->fill.count == 0 || own.record || scalar_fits(use->fill.items[side], own.type)) {
        return own;
    }
    Type of_fill = type_beside((ScalarList){&use->fill.items[side], 1}, own.type);
    bool has_number_type = use->type.type != TYPE_AUTO && !use->type.record;
    return has_number_type ? use->type : (ValueType){common_type_of(own.type, of_fill), NULL};
}

ExpressionScope multiply_scope(const OperatorUse *use, const Typing *typing) {
    ExpressionScope scope =
        scope_of_use(use, READS_BOTH | use->positions, operand_type(use, typing, 0),
                     operand_type(use, typing, 1));
    scope.output = use->type.record ? use->type : scope.output;
    return scope;
}

static void take_own_multiply(Typing *typing) {
    typing->semiring.multiply = MULTIPLY_OWN;
    typing->semiring.own_multiply = &typing->own_multiply;
    typing->input = typing->output = typing->own_multiply.output.type;
    typing->record = typing->own_multiply.output.record;
}

/* The only built-in multiplies that mean anything for records pass one of them on. */
static bool type_multiply_of_records(const OperatorUse *use, Typing *typing, Error *error) {
    Multiply multiply = typing->semiring.multiply;
    ExpressionScope scope = multiply_scope(use, typing);
    const RecordType *passed = multiply == MULTIPLY_FIRST    ? scope.x.record
                               : multiply == MULTIPLY_SECOND ? scope.y.record
                                                             : NULL;
    if (!passed) {
        return fail(error, STATUS_INVALID,
                    "`%s`: %s works on numbers, not records; an expression can read a record's "
                    "fields, and make one",
                    use->field, MULTIPLY_NAMES[multiply]);
    }
    if (use->type.type != TYPE_AUTO &&
        (!use->type.record || !record_equals(use->type.record, passed))) {
        return refuse_record_cast(error);
    }
    return compile_text(multiply == MULTIPLY_FIRST ? "x" : "y", use->field, &scope,
                        &typing->own_multiply, error);
}

/* Sets `output` to the type of the terms. */
static bool type_multiply(WrittenBinary multiply, const OperatorUse *use, Typing *typing,
                          Error *error) {
    ReadTypes types = read_types(use, binary_reads(multiply), typing->written);
    if (!multiply.expression && !reads_type(&types, TYPE_RECORD) && !use->type.record) {
        return type_built_in_multiply(use, &types, typing, error);
    }
    ExpressionScope scope = multiply_scope(use, typing);
    if (multiply.expression
            ? !expression_compile(multiply.expression, &scope, &typing->own_multiply, error)
            : !type_multiply_of_records(use, typing, error)) {
        return false;
    }
    take_own_multiply(typing);
    return true;
}

/* What a built-in monoid sums a function's results in. */
static Type summed_type(Monoid monoid, Type terms, Type asked) {
    if (monoid_is_logical(monoid)) {
        return TYPE_BOOL;
    }
    bool grows = terms == TYPE_BOOL
                     ? asked != TYPE_BOOL
                     : asked == TYPE_AUTO && type_is_integer(terms) && terms != TYPE_UINT64;
    return grows && monoid_is_arithmetic(monoid) ? TYPE_INT64 : terms;
}

static bool type_own_monoid(const WrittenOwnMonoid *written, const OperatorUse *use, Typing *typing,
                            Error *error) {
    OperatorUse of_monoid = *use;
    of_monoid.field = use->positions & READS_K ? "semiring.monoid" : use->field;
    if (!bind_own_monoid(written, &of_monoid, typing_value_type(typing), &typing->own_monoid,
                         error)) {
        return false;
    }
    typing->semiring.monoid = MONOID_OWN;
    typing->semiring.own_monoid = &typing->own_monoid;
    typing->output = typing->own_monoid.plus.output.type;
    return true;
}

/* Sets `output` to the type of the sums. */
static bool type_sums(WrittenMonoid written, const OperatorUse *use, Typing *typing, Error *error) {
    static const WrittenOwnMonoid BY_EVERY_FIELD = {0};
    Monoid monoid = written.name;
    if (written.own || (typing->record && monoid == MONOID_ANY)) {
        return type_own_monoid(written.own ? written.own : &BY_EVERY_FIELD, use, typing, error);
    }
    if (typing->record) {
        return fail(error, STATUS_INVALID,
                    "`%s`: %s works on numbers, not records; their monoid is an expression, "
                    "`min_by`, `max_by` or any",
                    use->field, MONOID_NAMES[monoid]);
    }
    if (typing->semiring.multiply == MULTIPLY_OWN) {
        typing->output = summed_type(monoid, typing->output, use->type.type);
    }
    if (type_is_complex(typing->output) && (monoid == MONOID_MIN || monoid == MONOID_MAX)) {
        return refuse_complex(use->field, error);
    }
    return monoid_traits(monoid).sums != SUMS_BITS || type_is_integer(typing->output) ||
           refuse_bits(use->field, MONOID_NAMES[monoid], typing->output, error);
}

/* Has an expression give its terms in the type of their sums. It wraps as its author chose, but a
 * built-in monoid's sums are held to be exact. */
static bool fit_terms_to_sums(const Expression *expression, const OperatorUse *use, Typing *typing,
                              Error *error) {
    Monoid monoid = typing->semiring.monoid;
    typing->is_checked = use->type.type == TYPE_AUTO && type_is_integer(typing->output) &&
                         (monoid == MONOID_PLUS || monoid == MONOID_TIMES);
    ExpressionScope scope = multiply_scope(use, typing);
    scope.output = typing_value_type(typing);
    if (typing->output != typing->own_multiply.output.type &&
        !expression_compile(expression, &scope, &typing->own_multiply, error)) {
        return false;
    }
    scope.output = (ValueType){TYPE_FP64, NULL};
    return !typing->is_checked ||
           expression_compile(expression, &scope, &typing->own_estimate, error);
}

static void begin_typing(Typing *typing, Monoid monoid, Multiply multiply) {
    /* The functions are large, and are read only once they have been compiled. */
    memset(typing, 0, offsetof(Typing, own_multiply));
    typing->semiring = semiring_of(monoid, multiply);
}

bool type_semiring(WrittenSemiring semiring, const OperatorUse *use, Typing *typing, Error *error) {
    begin_typing(typing, semiring.monoid.name, semiring.multiply.name);
    const Expression *expression = semiring.multiply.expression;
    return type_multiply(semiring.multiply, use, typing, error) &&
           type_sums(semiring.monoid, use, typing, error) &&
           (!expression || fit_terms_to_sums(expression, use, typing, error));
}

/* It sums nothing, which is as harmless as `any`. */
bool type_binary(WrittenBinary binary, const OperatorUse *use, Typing *typing, Error *error) {
    begin_typing(typing, MONOID_ANY, binary.name);
    return type_multiply(binary, use, typing, error) &&
           (!use->is_union || typing->semiring.multiply != MULTIPLY_OWN ||
            fit_function_to_union(binary.expression, use, typing, error));
}

bool type_monoid(WrittenMonoid monoid, const OperatorUse *use, Typing *typing, Error *error) {
    if (use->type.record && !use->x.stored.record) {
        return refuse_record_cast(error);
    }
    WrittenSemiring semiring = {monoid, binary_named(MULTIPLY_FIRST)};
    bool is_typed = type_semiring(semiring, use, typing, error);
    typing->semiring = semiring_with_multiply(typing->semiring, MULTIPLY_FIRST);
    return is_typed;
}

bool type_copy(const OperatorUse *use, Typing *typing, Error *error) {
    begin_typing(typing, MONOID_ANY, MULTIPLY_FIRST);
    ValueType own = {read_types(use, READS_X, typing->written).operands[0], use->x.stored.record};
    if (own.type == TYPE_BOOL && use->x.stored.type == TYPE_AUTO) {
        own.type = TYPE_INT64;
    }
    ValueType asked = use->type.type == TYPE_AUTO ? own : use->type;
    typing->input = typing->output = asked.type;
    typing->record = asked.record;
    bool can_cast = own.record && asked.record ? record_equals(own.record, asked.record)
                                               : own.record == asked.record;
    return can_cast || refuse_record_cast(error);
}

bool check_monoid_laws(const Typing *typing, const char *field, Error *error) {
    return typing->semiring.monoid != MONOID_OWN ||
           check_is_monoid(&typing->own_monoid, field, error);
}
