#include "proto/request/operator.h"

#include <ctype.h>

#include "proto/request/values.h"

enum { MAX_ARGUMENTS = 64, MAX_ARGUMENT_NAME_LENGTH = 63 };

/* Sets an enum to the position of the input among `names`. */
static bool read_named(const Input *input, const char *const *names, int count, void *target) {
    Input named = *input;
    named.field = &(Field){.choices = names, .choice_count = count};
    return read_choice(&named, target);
}

bool read_binary(const Input *input, void *target) {
    WrittenBinary *binary = target;
    binary->is_given = true;
    return read_named(input, MULTIPLY_NAMES, MULTIPLY_COUNT, &binary->name);
}

bool read_unary(const Input *input, void *target) {
    WrittenUnary *unary = target;
    unary->is_given = true;
    return read_named(input, UNARY_NAMES, UNARY_COUNT, &unary->name);
}

bool read_monoid(const Input *input, void *target) {
    WrittenMonoid *monoid = target;
    monoid->is_given = true;
    return read_named(input, MONOID_NAMES, MONOID_COUNT, &monoid->name);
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

static bool is_identifier(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') {
        length++;
    }
    return length > 0 && length <= MAX_ARGUMENT_NAME_LENGTH && name[length] == '\0' &&
           !isdigit((unsigned char)name[0]);
}

/* An object of numbers, whose keys are names that an expression could use. */
static bool read_named_numbers(const Input *input, Arguments *numbers) {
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
        Field field = {items[i].name, read_scalar, .required = true};
        if (!read_field(input, &field, &items[i].value)) {
            return false;
        }
        member = json_object_iter_next(input->json, member);
    }
    return items != NULL;
}

bool read_arguments(const Input *input, void *target) {
    static const char *const RESERVED[] = {"x",   "y",    "i",     "j",   "k", "inf",
                                           "nan", "true", "false", "let", "in"};
    if (!read_named_numbers(input, target)) {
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
