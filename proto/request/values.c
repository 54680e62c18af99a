#include "proto/request/values.h"

#include <math.h>
#include <strings.h>

#include "engine/base/charconv.h"
#include "engine/io/records.h"
#include "proto/request/form.h"
#include "proto/request/local.h"
#include "proto/request/tree.h"

static bool is_text(const Input *input, const char *text) {
    return json_is_string(input->json) && strcasecmp(json_string_value(input->json), text) == 0;
}

bool read_flag(const Input *input, void *target) {
    bool *flag = target;
    if (!input->in_query) {
        *flag = json_is_true(input->json);
        return json_is_boolean(input->json) || input_reject(input, "true or false");
    }
    *flag = is_text(input, "true") || is_text(input, "1") || is_text(input, "");
    return *flag || is_text(input, "false") || is_text(input, "0") ||
           input_reject(input, "true or false");
}

bool read_yes_no(const Input *input, void *target) {
    bool flag = false;
    if (!read_flag(input, &flag)) {
        return false;
    }
    *(Choice *)target = flag ? CHOICE_YES : CHOICE_NO;
    return true;
}

/* An integer from 2^53 on may come as a string, since many JSON libraries would round it. */
static bool spells_large_integer(const json_t *json) {
    const char *text = json_string_value(json);
    size_t length = json_string_length(json);
    double value = 0;
    return text && spells_integer(text, length) && parse_fp64(text, length, &value) == PARSE_OK &&
           fabs(value) >= 0x1p53;
}

bool spells_number(const json_t *json) {
    const char *text = json_string_value(json);
    return text && (strcmp(text, "Infinity") == 0 || strcmp(text, "-Infinity") == 0 ||
                    strcmp(text, "NaN") == 0 || spells_large_integer(json));
}

static bool as_number(const Input *input, Scalar *number) {
    const json_t *json = input->json;
    if (json_is_number(json)) {
        *number = json_is_integer(json) ? scalar_int64(json_integer_value(json))
                                        : scalar_fp64(json_real_value(json));
        return true;
    }
    if (!input->in_query && !spells_large_integer(json)) {
        return false;
    }
    *number = scalar_int64(0);
    if (parse_int64(json_string_value(json), json_string_length(json), &number->as.int64) ==
        PARSE_OK) {
        return true;
    }
    *number = scalar_uint64(0);
    if (parse_uint64(json_string_value(json), json_string_length(json), &number->as.uint64) ==
        PARSE_OK) {
        return true;
    }
    *number = scalar_fp64(0);
    return parse_fp64(json_string_value(json), json_string_length(json), &number->as.fp64) ==
           PARSE_OK;
}

/* Also takes 1e6 and 3.0, while a double is sure to hold the digits that were written. */
static bool as_integer(const Input *input, int64_t *integer) {
    Scalar number;
    if (!as_number(input, &number)) {
        return false;
    }
    *integer = scalar_to_int64(number);
    return number.type == TYPE_INT64 ||
           (fabs(scalar_to_double(number)) < 0x1p53 && number.as.fp64 == (double)*integer);
}

static bool read_at_least(const Input *input, int64_t least, const char *expected, void *target) {
    int64_t integer = 0;
    if (!as_integer(input, &integer) || integer < least) {
        return input_reject(input, expected);
    }
    memcpy(target, &integer, sizeof integer);
    return true;
}

bool read_integer(const Input *input, void *target) {
    if (names_local(input)) {
        return read_local(input, (Reference){.kind = REFERENCE_INTEGER}, target);
    }
    return read_at_least(input, NOT_GIVEN + 1, "a whole number", target);
}

bool read_count(const Input *input, void *target) {
    return read_at_least(input, 0, "a whole number, 0 or more", target);
}

bool read_positive(const Input *input, void *target) {
    if (names_local(input)) {
        return read_local(input, (Reference){.kind = REFERENCE_COUNT}, target);
    }
    return read_at_least(input, 1, "a whole number, 1 or more", target);
}

bool read_real(const Input *input, void *target) {
    if (names_local(input)) {
        return read_local(input, (Reference){.kind = REFERENCE_REAL}, target);
    }
    Scalar number;
    if (!as_number(input, &number) || !isfinite(scalar_to_double(number))) {
        return input_reject(input, "a number");
    }
    *(double *)target = scalar_to_double(number);
    return true;
}

bool read_seconds(const Input *input, void *target) {
    return read_real(input, target) &&
           (*(double *)target >= 0 || input_reject(input, "a number of seconds, 0 or more"));
}

static bool as_any_real(const Input *input, Scalar *scalar) {
    if (as_number(input, scalar)) {
        return true;
    }
    if (is_text(input, "Infinity")) {
        *scalar = scalar_fp64(INFINITY);
    } else if (is_text(input, "-Infinity")) {
        *scalar = scalar_fp64(-INFINITY);
    } else if (is_text(input, "NaN")) {
        *scalar = scalar_fp64(NAN);
    } else {
        return false;
    }
    return true;
}

static bool read_complex_part(const Input *input, void *target) {
    Scalar part;
    if (!as_any_real(input, &part)) {
        return input_reject(input, "a number, \"Infinity\", \"-Infinity\" or \"NaN\"");
    }
    *(double *)target = scalar_to_double(part);
    return true;
}

static bool read_complex(const Input *input, Scalar *scalar) {
    static const Field FIELDS[] = {
        {"re", read_complex_part, .offset = offsetof(Complex, re), .required = true},
        {"im", read_complex_part, .offset = offsetof(Complex, im), .required = true},
        {0},
    };
    *scalar = scalar_zero(TYPE_FC64);
    return read_object(input, (FieldGroup[]){{FIELDS, &scalar->as.fc64}, {0}});
}

bool spells_complex(const Input *input) {
    return input_has(input, "re") || input_has(input, "im");
}

Input input_as_json(const Input *input, json_t **parsed, Charge *charge) {
    Input object = *input;
    if (input->in_query) {
        *parsed = tree_parse(input->request->engine, json_string_value(input->json),
                             json_string_length(input->json), charge, NULL, input->request->error);
    }
    object.json = *parsed ? *parsed : input->json;
    object.in_query = false;
    return object;
}

bool read_scalar(const Input *input, void *target) {
    if (names_local(input)) {
        return read_local(input, (Reference){.kind = REFERENCE_SCALAR}, target);
    }
    Scalar *scalar = target;
    if (as_any_real(input, scalar)) {
        return true;
    }
    if (json_is_boolean(input->json)) {
        *scalar = scalar_bool(json_is_true(input->json));
        return true;
    }
    SCOPED_CHARGE charge = {0};
    json_auto_t *parsed = NULL;
    Input object = input_as_json(input, &parsed, &charge);
    if (spells_complex(&object)) {
        return read_complex(&object, scalar);
    }
    return input_reject(input, "a number, a bool, \"Infinity\", \"-Infinity\", \"NaN\" or "
                               "{\"re\": 1, \"im\": 2}");
}

bool read_string(const Input *input, void *target) {
    *(const char **)target = json_string_value(input->json);
    return json_is_string(input->json) || input_reject(input, "a string");
}

bool read_name(const Input *input, void *target) {
    return read_string(input, target) &&
           check_name(*(const char **)target, input->name, input->request->error);
}

void list_choices(Text *text, const char *const *choices, int count) {
    const char *lead = "one of ";
    for (int i = 0; i < count; i++) {
        if (choices[i]) {
            text_format(text, "%s%s", lead, choices[i]);
            lead = ", ";
        }
    }
}

bool read_choice(const Input *input, void *target) {
    const Field *field = input->field;
    const char *given = json_string_value(input->json);
    for (int i = 0; given && i < field->choice_count; i++) {
        if (field->choices[i] && strcmp(field->choices[i], given) == 0) {
            memcpy(target, &i, sizeof i);
            return true;
        }
    }
    SCOPED_TEXT expected = {0};
    list_choices(&expected, field->choices, field->choice_count);
    text_char(&expected, '\0');
    return input_reject(input, expected.failed ? "a known name" : expected.data);
}

/* `others` goes on from the list of names, in the message. */
static bool read_type_name(const Input *input, const char *others, Type *type) {
    bool is_vertex = false;
    if (json_is_string(input->json) &&
        field_type_named(json_string_value(input->json), type, &is_vertex) && !is_vertex) {
        return true;
    }
    SCOPED_TEXT expected = {0};
    list_choices(&expected, TYPE_NAMES, NUMBER_TYPE_COUNT);
    text_format(&expected, "%s%c", others, '\0');
    return input_reject(input, expected.failed ? "a type's name" : expected.data);
}

bool read_number_type(const Input *input, void *target) {
    return read_type_name(input, "", target);
}

bool read_load_type(const Input *input, void *target) {
    *(Type *)target = TYPE_DECLARED;
    return is_text(input, "declared") || read_type_name(input, ", declared", target);
}

static bool read_record_field(const Input *input, RecordType *record) {
    const char *name = json_string_value(json_array_get(input->json, 0));
    Input named = input_item(input, 1);
    if (json_array_size(input->json) != 2 || !name) {
        return input_reject(input, "fields, each a name and a type, as in [[\"dist\", \"fp64\"]]");
    }
    Type type = TYPE_AUTO;
    bool is_vertex = is_text(&named, "vertex");
    return (is_vertex || read_type_name(&named, ", vertex", &type)) &&
           record_add_field(record, name, type, is_vertex, input->request->error);
}

static bool read_record_fields(const Input *input, void *target) {
    if (!json_is_array(input->json)) {
        return input_reject(input, "an array of fields, as in [[\"dist\", \"fp64\"]]");
    }
    for (size_t i = 0; i < json_array_size(input->json); i++) {
        Input field = input_item(input, i);
        if (!read_record_field(&field, target)) {
            return false;
        }
    }
    return record_finish(target, input->request->error);
}

bool read_record_type(const Input *input, void *target) {
    static const Field FIELDS[] = {{"record", read_record_fields, .required = true}, {0}};
    SCOPED_CHARGE charge = {0};
    json_auto_t *parsed = NULL;
    Input object = input_as_json(input, &parsed, &charge);
    RecordType *record = request_allocate(input->request, 1, sizeof *record);
    *(const RecordType **)target = record;
    return record && read_object(&object, (FieldGroup[]){{FIELDS, record}, {0}});
}

bool read_value_type(const Input *input, void *target) {
    ValueType *type = target;
    *type = (ValueType){.type = TYPE_RECORD};
    if (json_is_object(input->json) ||
        (input->in_query && *json_string_value(input->json) == '{')) {
        return read_record_type(input, &type->record);
    }
    return read_type_name(input, ", or {\"record\": [[\"dist\", \"fp64\"], ...]}", &type->type);
}

bool read_either(const Input *input, void *target) {
    int position = 0;
    bool is_known = read_choice(input, &position);
    *(bool *)target = position == 1;
    return is_known;
}

bool read_id(const Input *input, void *target) {
    Id *id = target;
    *id = (Id){.text = json_string_value(input->json), .length = json_string_length(input->json)};
    return id->text || as_integer(input, &id->integer) ||
           input_reject(input, "a vertex id (a whole number or a string)");
}

static bool split_ids(const Input *input, IdList *list) {
    const char *text = json_string_value(input->json);
    list->count = 1;
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        list->count++;
    }
    list->items = request_allocate(input->request, list->count, sizeof(Id));
    for (size_t i = 0; list->items && i < list->count; i++) {
        list->items[i] = (Id){.text = text, .length = strcspn(text, ",")};
        text += list->items[i].length + 1;
    }
    return list->items != NULL;
}

bool read_ids(const Input *input, void *target) {
    IdList *list = target;
    if (input->in_query) {
        return split_ids(input, list);
    }
    if (input_has(input, "part")) {
        static const Field FIELDS[] = {{"part", read_part_ids, .offset = 0}, {0}};
        return read_object(input, (FieldGroup[]){{FIELDS, list}, {0}});
    }
    list->items = read_array(input, read_id, sizeof(Id), &list->count);
    return list->items != NULL;
}

bool read_id_pair(const Input *input, Id *first, Id *second) {
    Input from = input_item(input, 0);
    Input to = input_item(input, 1);
    return read_id(&from, first) && read_id(&to, second);
}
