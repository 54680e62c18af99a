#include <stdio.h>

#include "proto/request/request.h"
#include "proto/text/text.h"

enum { MAX_PATH_LENGTH = 96, MAX_QUOTED_LENGTH = 60 };

Input body_input(Request *request) {
    return (Input){.request = request, .name = "", .json = request->body};
}

Input query_input(Request *request, json_t *query) {
    return (Input){.request = request, .name = "", .json = query, .in_query = true};
}

static json_t *member(const Input *input, const char *key) {
    json_t *value = json_object_get(input->json, key);
    return json_is_null(value) ? NULL : value;
}

bool input_has(const Input *input, const char *key) {
    return member(input, key) != NULL;
}

Input input_item(const Input *array, size_t index) {
    Input item = *array;
    item.json = json_array_get(array->json, index);
    return item;
}

static void describe_value(Text *text, const json_t *value) {
    if (!value) {
        text_add(text, "empty");
    } else if (json_is_array(value)) {
        text_format(text, "an array of %zu", json_array_size(value));
    } else if (json_is_object(value)) {
        text_add(text, "an object");
    } else if (json_is_string(value)) {
        text_quoted(text, json_string_value(value),
                    min_u64(json_string_length(value), MAX_QUOTED_LENGTH));
    } else if (json_is_integer(value)) {
        text_integer(text, json_integer_value(value));
    } else if (json_is_real(value)) {
        text_number(text, scalar_fp64(json_real_value(value)));
    } else {
        text_add(text, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
    }
}

bool input_reject(const Input *input, const char *expected) {
    SCOPED_TEXT message = {0};
    text_format(&message, *input->name ? "`%s`" : "the body%s", input->name);
    text_format(&message, " must be %s, not ", expected);
    describe_value(&message, input->json);
    return fail(input->request->error, STATUS_BAD_FIELD, "%.*s", (int)message.length, message.data);
}

static const char *member_path(const Input *parent, const char *key, char path[MAX_PATH_LENGTH]) {
    if (!*parent->name) {
        return key;
    }
    snprintf(path, MAX_PATH_LENGTH, "%s.%s", parent->name, key);
    return path;
}

bool read_field(const Input *input, const Field *field, void *target) {
    json_t *value = member(input, field->name);
    if (!value && !field->required) {
        return true;
    }
    char path[MAX_PATH_LENGTH];
    Input child = *input;
    child.field = field;
    child.name = member_path(input, field->name, path);
    child.json = value;
    if (!value) {
        return fail(input->request->error, STATUS_BAD_FIELD, "`%s` is required", child.name);
    }
    return field->read(&child, (char *)target + field->offset);
}

static bool is_known(const FieldGroup *groups, const char *key) {
    for (const FieldGroup *group = groups; group->fields; group++) {
        for (const Field *field = group->fields; field->name; field++) {
            if (strcmp(field->name, key) == 0) {
                return true;
            }
        }
    }
    return false;
}

static bool reject_unknown(const Input *input, const FieldGroup *groups, const char *key) {
    SCOPED_TEXT known = {0};
    for (const FieldGroup *group = groups; group->fields; group++) {
        for (const Field *field = group->fields; field->name; field++) {
            text_format(&known, "%s%s", known.length ? ", " : "the known ones are ", field->name);
        }
    }
    if (known.length == 0) {
        text_add(&known, "this route takes none");
    }
    char path[MAX_PATH_LENGTH];
    return fail(input->request->error, STATUS_UNKNOWN_FIELD, "unknown %s `%.96s`; %.*s",
                input->in_query ? "parameter" : "field", member_path(input, key, path),
                (int)known.length, known.data);
}

bool read_object(const Input *input, const FieldGroup *groups) {
    bool is_empty_query = input->in_query && !input->json;
    if (!is_empty_query && !json_is_object(input->json)) {
        return input_reject(input, "a JSON object");
    }
    for (void *item = json_object_iter(input->json); item;
         item = json_object_iter_next(input->json, item)) {
        if (!is_known(groups, json_object_iter_key(item))) {
            return reject_unknown(input, groups, json_object_iter_key(item));
        }
    }
    for (const FieldGroup *group = groups; group->fields; group++) {
        for (const Field *field = group->fields; field->name; field++) {
            if (!read_field(input, field, group->target)) {
                return false;
            }
        }
    }
    return true;
}

/* Spelling out each item's name would cost more than reading it, so only one that fails is read
 * again under its own name. */
static void reject_item(const Input *array, size_t index, FieldReader *read_item, void *target) {
    char path[MAX_PATH_LENGTH];
    snprintf(path, sizeof path, "%s[%zu]", array->name, index);
    Input item = input_item(array, index);
    item.name = path;
    error_clear(array->request->error);
    read_item(&item, target);
}

bool read_items(const Input *array, FieldReader *read_item, size_t size, void *items) {
    for (size_t i = 0; i < json_array_size(array->json); i++) {
        Input item = input_item(array, i);
        void *target = (char *)items + i * size;
        if (!read_item(&item, target)) {
            reject_item(array, i, read_item, target);
            return false;
        }
    }
    return true;
}

void *read_array(const Input *input, FieldReader *read_item, size_t size, size_t *count) {
    if (!json_is_array(input->json)) {
        input_reject(input, "an array");
        return NULL;
    }
    *count = json_array_size(input->json);
    void *items = request_allocate(input->request, *count, size);
    return items && read_items(input, read_item, size, items) ? items : NULL;
}
