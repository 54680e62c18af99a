#include "engine/linear/own_monoid.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/algebra/arithmetic.h"
#include "engine/algebra/expression/syntax.h"
#include "engine/linear/monoid_laws.h"

bool compile_text(const char *text, const char *field, const ExpressionScope *scope,
                  Function *function, Error *error) {
    Expression expression;
    return expression_parse(text, strlen(text), field, &expression, error) &&
           expression_compile(&expression, scope, function, error);
}

ExpressionScope scope_of_use(const OperatorUse *use, int offers, ValueType x, ValueType y) {
    return (ExpressionScope){
        .offers = offers,
        .x = x,
        .y = y,
        .arguments = use->arguments,
        .type = use->type.record ? TYPE_AUTO : use->type.type,
        .output = {TYPE_AUTO, NULL},
    };
}

/* An expression that is being written. One that fills it is too long to parse. */
typedef struct {
    char text[MAX_EXPRESSION_BYTES + 2];
    size_t length;
} ExpressionText;

__attribute__((format(printf, 2, 3))) static void append(ExpressionText *source, const char *format,
                                                         ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t room = sizeof source->text - source->length;
    int wanted = vsnprintf(source->text + source->length, room, format, arguments);
    source->length += min_u64((uint64_t)wanted, room - 1);
    va_end(arguments);
}

/* If the records differ in this field, whether y comes first. NaN comes last. */
static void append_comparison(ExpressionText *source, const RecordField *field,
                              bool takes_greatest) {
    const char *name = field->name;
    char before = takes_greatest ? '>' : '<';
    if (type_is_float(field->type)) {
        append(source, "y.%s != x.%s && !(isnan(y.%s) && isnan(x.%s)) ? ", name, name, name, name);
        append(source, "y.%s %c x.%s || isnan(x.%s) : ", name, before, name, name);
    } else {
        append(source, "y.%s != x.%s ? y.%s %c x.%s : ", name, name, name, before, name);
    }
}

/* The keys, and then the other fields, so that no tie is left to the order of the terms. */
static bool write_choice(const WrittenOwnMonoid *written, const char *field_name,
                         const RecordType *record, ExpressionText *source, Error *error) {
    bool is_compared[MAX_RECORD_FIELDS] = {0};
    append(source, "(");
    for (size_t i = 0; i < written->key_count + record->count; i++) {
        const char *key = i < written->key_count ? written->keys[i] : NULL;
        const RecordField *field =
            key ? record_find(record, key, strlen(key)) : &record->fields[i - written->key_count];
        if (!field) {
            return fail(error, STATUS_INVALID, "`%s`: the record has no field \"%.64s\"",
                        field_name, key);
        }
        if (key && type_is_complex(field->type)) {
            return fail(error, STATUS_INVALID, "`%s`: `%s` is complex, and so has no order",
                        field_name, key);
        }
        if (!is_compared[field - record->fields] && !type_is_complex(field->type)) {
            is_compared[field - record->fields] = true;
            append_comparison(source, field, written->takes_greatest);
        }
    }
    append(source, "false) ? y : x");
    return true;
}

static bool bind_choice(const WrittenOwnMonoid *written, const char *field, ValueType terms,
                        OwnMonoid *monoid, Error *error) {
    if (!terms.record) {
        return fail(error, STATUS_INVALID,
                    "`%s`: min_by and max_by choose among records, and these values are %s; give a "
                    "record `type` and a multiply that makes one, or use min or max",
                    field, TYPE_NAMES[terms.type]);
    }
    monoid->has_terminal = false;
    monoid->identity = scalar_zero(TYPE_RECORD);
    for (int i = 0; i < terms.record->count; i++) {
        const RecordField *each = &terms.record->fields[i];
        record_set(each, &monoid->identity,
                   scalar_identity(written->takes_greatest ? MONOID_MAX : MONOID_MIN, each->type));
    }
    ExpressionText source;
    source.length = 0;
    ExpressionScope scope = {READS_BOTH, terms, terms, .type = TYPE_AUTO, .output = terms};
    return write_choice(written, field, terms.record, &source, error) &&
           compile_text(source.text, field, &scope, &monoid->plus, error);
}

static const Argument *find_named(Arguments numbers, const char *name) {
    for (size_t i = 0; i < numbers.count; i++) {
        if (strcmp(numbers.items[i].name, name) == 0) {
            return &numbers.items[i];
        }
    }
    return NULL;
}

/* The monoid's `identity` or `terminal`, which is `name`. An infinity is an integer's limit. */
static bool bind_value(const WrittenValue *written, const char *field, const char *name,
                       ValueType type, Scalar *value, Error *error) {
    const RecordType *record = type.record;
    *value = scalar_cast(written->number, type.type);
    if (!record) {
        return !written->fields.items ||
               fail(error, STATUS_INVALID, "`%s`: its `%s` is a record, and the values are %s",
                    field, name, TYPE_NAMES[type.type]);
    }
    for (int i = 0; i < record->count; i++) {
        const Argument *number = find_named(written->fields, record->fields[i].name);
        if (!number) {
            return fail(error, STATUS_INVALID,
                        "`%s`: its `%s` must be an object with each of the record's fields, and "
                        "lacks `%s`",
                        field, name, record->fields[i].name);
        }
        record_set(&record->fields[i], value, number->value);
    }
    return written->fields.count == (size_t)record->count ||
           fail(error, STATUS_INVALID, "`%s`: its `%s` has a field that the record lacks", field,
                name);
}

static void append_test(ExpressionText *source, const char *operand, const RecordField *field,
                        Scalar value) {
    const char *dot = field ? "." : "";
    const char *name = field ? field->name : "";
    double real = scalar_to_double(value);
    if (isnan(real)) {
        append(source, "isnan(%s%s%s)", operand, dot, name);
    } else if (type_is_inexact(value.type)) {
        append(source, "%s%s%s == %.17e", operand, dot, name, real);
    } else if (value.type == TYPE_UINT64) {
        append(source, "%s%s%s == %" PRIu64, operand, dot, name, value.as.uint64);
    } else {
        append(source, "%s%s%s == %" PRId64, operand, dot, name, scalar_to_int64(value));
    }
}

static void append_is_identity(ExpressionText *source, const char *operand,
                               const OwnMonoid *monoid) {
    const RecordType *record = monoid->plus.output.record;
    if (!record) {
        append_test(source, operand, NULL, monoid->identity);
    }
    for (int i = 0; record && i < record->count; i++) {
        const RecordField *field = &record->fields[i];
        append(source, "%s", i > 0 ? " && " : "");
        append_test(source, operand, field, record_get(field, monoid->identity));
    }
}

static bool guard_identity(const WrittenOwnMonoid *written, const char *field,
                           const ExpressionScope *scope, OwnMonoid *monoid, Error *error) {
    ExpressionText source;
    source.length = 0;
    append_is_identity(&source, "x", monoid);
    append(&source, " ? y : ");
    append_is_identity(&source, "y", monoid);
    append(&source, " ? x : (%s)", written->text);
    return compile_text(source.text, field, scope, &monoid->plus, error);
}

bool bind_own_monoid(const WrittenOwnMonoid *written, const OperatorUse *use, ValueType terms,
                     OwnMonoid *monoid, Error *error) {
    const char *field = use->field;
    if (!written->expression) {
        return bind_choice(written, field, terms, monoid, error);
    }
    ExpressionScope scope = scope_of_use(use, READS_BOTH, terms, terms);
    scope.output = terms.record ? terms : scope.output;
    if (!expression_compile(written->expression, &scope, &monoid->plus, error)) {
        return false;
    }
    ValueType type = scope.x = scope.y = scope.output = monoid->plus.output;
    monoid->has_terminal = written->terminal.is_given;
    return (type.type == terms.type ||
            expression_compile(written->expression, &scope, &monoid->plus, error)) &&
           bind_value(&written->identity, field, "identity", type, &monoid->identity, error) &&
           (!monoid->has_terminal ||
            bind_value(&written->terminal, field, "terminal", type, &monoid->terminal, error)) &&
           (!identity_needs_guard(monoid) || guard_identity(written, field, &scope, monoid, error));
}
