#include "proto/request/operator.h"

#include <ctype.h>

#include "proto/request/values.h"

enum { MAX_ARGUMENTS = 64, MAX_ARGUMENT_NAME_LENGTH = 63 };

bool read_expression_text(const Input *input, void *target) {
    const char *text = NULL;
    if (!read_string(input, &text)) {
        return false;
    }
    /* The expression keeps its field's name, for the faults that only its operands reveal. */
    size_t name_size = strlen(input->name) + 1;
    char *name = request_allocate(input->request, name_size, 1);
    Expression *expression = name ? request_allocate(input->request, 1, expression_size()) : NULL;
    if (!expression) {
        return false;
    }
    memcpy(name, input->name, name_size);
    *(const Expression **)target = expression;
    return expression_parse(text, json_string_length(input->json), name, expression,
                            input->request->error);
}

static const Field EXPRESSION_FIELDS[] = {{"expr", read_expression_text, .required = true}, {0}};

bool read_expression(const Input *input, void *target) {
    return read_object(input, (FieldGroup[]){{EXPRESSION_FIELDS, target}, {0}});
}

/* Sets an enum to the position of the input among `names`. */
static bool read_named(const Input *input, const char *const *names, int count, void *target) {
    const char *given = json_string_value(input->json);
    for (int i = 0; given && i < count; i++) {
        if (names[i] && strcmp(names[i], given) == 0) {
            memcpy(target, &i, sizeof i);
            return true;
        }
    }
    SCOPED_TEXT expected = {0};
    list_choices(&expected, names, count);
    text_add(&expected, ", or an object with `expr`");
    text_char(&expected, '\0');
    return input_reject(input, expected.failed ? "an operator" : expected.data);
}

bool read_binary(const Input *input, void *target) {
    WrittenBinary *binary = target;
    *binary = (WrittenBinary){.name = MULTIPLY_OWN, .is_given = true};
    return json_is_object(input->json)
               ? read_expression(input, &binary->expression)
               : read_named(input, MULTIPLY_NAMES, MULTIPLY_COUNT, &binary->name);
}

bool read_unary(const Input *input, void *target) {
    WrittenUnary *unary = target;
    *unary = (WrittenUnary){.is_given = true};
    return json_is_object(input->json) ? read_expression(input, &unary->expression)
                                       : read_named(input, UNARY_NAMES, UNARY_COUNT, &unary->name);
}

static bool is_identifier(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    return length > 0 && length <= MAX_ARGUMENT_NAME_LENGTH && name[length] == '\0' &&
           !isdigit((unsigned char)name[0]);
}

/* An object of numbers, whose keys are names that an expression could use. A null is refused,
 * unless there is a number `for_null`. */
static bool read_named_numbers(const Input *input, const Scalar *for_null, Arguments *numbers) {
    size_t count = json_object_size(input->json);
    if (!json_is_object(input->json) || count > MAX_ARGUMENTS) {
        return input_reject(input, "an object of at most 64 named numbers");
    }
    Argument *items = request_allocate(input->request, count, sizeof *items);
    *numbers = (Arguments){items, count};
    void *member = json_object_iter(input->json);
    for (size_t i = 0; items && i < count; i++) {
        items[i].name = json_object_iter_key(member);
        if (!is_identifier(items[i].name)) {
            return fail(input->request->error, STATUS_BAD_FIELD,
                        "`%s`: \"%.64s\" is not a name, which has up to 63 letters, digits and "
                        "underscores, and no digit first",
                        input->name, items[i].name);
        }
        Field field = {items[i].name, read_scalar, .required = !for_null};
        items[i].value = for_null ? *for_null : items[i].value;
        if (!read_field(input, &field, &items[i].value)) {
            return false;
        }
        member = json_object_iter_next(input->json, member);
    }
    return items != NULL;
}

/* A vertex field that is null names none. */
static bool read_monoid_value(const Input *input, void *target) {
    WrittenValue *value = target;
    value->is_given = true;
    Scalar no_vertex = scalar_int64(-1);
    return json_is_object(input->json) && !spells_complex(input)
               ? read_named_numbers(input, &no_vertex, &value->fields)
               : read_scalar(input, &value->number);
}

static bool read_keys(const Input *input, void *target) {
    WrittenOwnMonoid *monoid = target;
    size_t count = json_array_size(input->json);
    if (count < 1 || count > MAX_RECORD_FIELDS) {
        return input_reject(input, "a list of 1 to 16 of the record's fields");
    }
    monoid->keys = read_array(input, read_string, sizeof *monoid->keys, &monoid->key_count);
    return monoid->keys != NULL;
}

static bool read_own_monoid(const Input *input, WrittenOwnMonoid *monoid) {
    static const Field VALUE_FIELDS[] = {
        {"identity", read_monoid_value, offsetof(WrittenOwnMonoid, identity), .required = true},
        {"terminal", read_monoid_value, .offset = offsetof(WrittenOwnMonoid, terminal)},
        {0},
    };
    monoid->takes_greatest = input_has(input, "max_by");
    if (monoid->takes_greatest || input_has(input, "min_by")) {
        Field fields[] = {{monoid->takes_greatest ? "max_by" : "min_by", read_keys, .offset = 0},
                          {0}};
        return read_object(input, (FieldGroup[]){{fields, monoid}, {0}});
    }
    monoid->text = json_string_value(json_object_get(input->json, "expr"));
    return read_object(
        input,
        (FieldGroup[]){{EXPRESSION_FIELDS, &monoid->expression}, {VALUE_FIELDS, monoid}, {0}});
}

bool read_monoid(const Input *input, void *target) {
    WrittenMonoid *monoid = target;
    *monoid = (WrittenMonoid){.name = MONOID_OWN, .is_given = true};
    if (!json_is_object(input->json)) {
        return read_named(input, MONOID_NAMES, MONOID_COUNT, &monoid->name);
    }
    WrittenOwnMonoid *own = request_allocate(input->request, 1, sizeof *own);
    monoid->own = own;
    return own && read_own_monoid(input, own);
}

bool read_accum(const Input *input, void *target) {
    WrittenAccum *accum = target;
    if (input_has(input, "identity") || input_has(input, "min_by") || input_has(input, "max_by")) {
        accum->binary.name = MULTIPLY_OWN;
        return read_monoid(input, &accum->monoid);
    }
    const char *name = json_string_value(input->json);
    if (name && strcmp(name, MONOID_NAMES[MONOID_ANY]) == 0) {
        accum->binary = (WrittenBinary){.name = MULTIPLY_SECOND, .is_given = true};
        return true;
    }
    return read_binary(input, &accum->binary);
}

bool read_semiring_name(const Input *input, void *target) {
    const char *name = json_string_value(input->json);
    Semiring semiring;
    if (name && semiring_parse(name, &semiring)) {
        *(WrittenSemiring *)target = (WrittenSemiring){
            {.name = semiring.monoid, .is_given = true},
            {.name = semiring.multiply, .is_given = true},
        };
        return true;
    }
    SCOPED_TEXT expected = {0};
    text_add(&expected, "MONOID_MULTIPLY, such as plus_times, where MONOID is ");
    list_choices(&expected, MONOID_NAMES, MONOID_COUNT);
    text_add(&expected, " and MULTIPLY is ");
    list_choices(&expected, MULTIPLY_NAMES, MULTIPLY_COUNT);
    text_char(&expected, '\0');
    return input_reject(input, expected.failed ? "a semiring's name" : expected.data);
}

bool read_semiring(const Input *input, void *target) {
    static const Field FIELDS[] = {
        {"multiply", read_binary, offsetof(WrittenSemiring, multiply), .required = true},
        {"monoid", read_monoid, offsetof(WrittenSemiring, monoid), .required = true},
        {0},
    };
    return json_is_object(input->json) ? read_object(input, (FieldGroup[]){{FIELDS, target}, {0}})
                                       : read_semiring_name(input, target);
}

bool read_arguments(const Input *input, void *target) {
    static const char *const RESERVED[] = {"x",   "y",    "i",     "j",   "k", "inf",
                                           "nan", "true", "false", "let", "in"};
    if (!read_named_numbers(input, NULL, target)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++) {
        if (json_object_get(input->json, RESERVED[i])) {
            return fail(input->request->error, STATUS_BAD_FIELD,
                        "`%s`: `%s` already has a meaning in an expression", input->name,
                        RESERVED[i]);
        }
    }
    return true;
}
