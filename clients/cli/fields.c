#include "clients/cli/fields.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "clients/cli/contract.h"
#include "clients/cli/parse.h"

static const char *const NAMED_OPERANDS[] = {
    "graph", "matrix", "matrix_or_vector", "matrix_mask", "vector_mask", "mask", NULL};

static json_t *split_at_commas(const char *text) {
    json_t *list = json_array();
    do {
        size_t length = strcspn(text, ",");
        if (json_array_append_new(list, json_stringn(text, length)) != 0) {
            json_decref(list);
            return NULL;
        }
        text += length;
    } while (*text++ == ',');
    return list;
}

static json_t *parse_value(const char *kind, const char *text, json_error_t *error) {
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    if (strspn(text, "{[\"") > 0) {
        return parse_json(text, flags, error);
    }
    if (is_among(kind, NAMES("vertices", "columns"))) {
        return split_at_commas(text);
    }
    bool is_text =
        is_among(kind, NAMED_OPERANDS) ||
        is_among(kind, NAMES("name", "vertex", "table", "column", "row_formula", "vertex_source"));
    json_t *value = is_text ? NULL : json_loads(text, flags, NULL);
    return value ? value : json_string(text);
}

void fields_to_json(Fields fields, const json_t *schemas, json_t *object) {
    for (int i = 0; i < fields.count; i++) {
        const char *equals = strchr(fields.items[i], '=');
        SCOPED_TEXT *name = allocated(strndup(fields.items[i], equals - fields.items[i]));
        if (json_object_get(object, name)) {
            quit(EXIT_USAGE, "%s is given twice", name);
        }
        const char *kind = text_of(json_object_get(schemas, name), "x-kind");
        json_error_t error = {.text = "it is not UTF-8"};
        if (json_object_set_new(object, name, parse_value(kind, equals + 1, &error)) != 0) {
            bool is_huge = json_error_code(&error) == json_error_numeric_overflow;
            quit(EXIT_USAGE, "cannot read %s: %s (%s)", fields.items[i], error.text,
                 is_huge ? "write an integer beyond 64 bits as a string"
                         : "put JSON in single quotes");
        }
    }
}

void plain_fields_to_json(Fields fields, const char *list, json_t *object) {
    json_auto_t *schemas = list ? json_pack("{s{ss}}", list, "x-kind", "vertices") : NULL;
    fields_to_json(fields, schemas, object);
}

void fields_take_files(json_t *job, json_t *schemas, json_t *files) {
    const char *name;
    json_t *schema;
    json_object_foreach(schemas, name, schema) {
        const char *kind = text_of(schema, "x-kind");
        const char *text = text_of(job, name);
        if (text[0] != '@' || !(is_among(kind, NAMED_OPERANDS) || strcmp(kind, "vector") == 0)) {
            continue;
        }
        const char *path = text + 1;
        if (access(path, R_OK) != 0) {
            quit(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
        }
        json_object_set_new(files, name, allocated(json_string(path)));
        json_object_set_new(job, name, allocated(json_pack("{ss}", "part", name)));
    }
}

char *fields_find(Fields fields, const char *name) {
    size_t length = strlen(name);
    for (int i = 0; i < fields.count; i++) {
        if (strncmp(fields.items[i], name, length) == 0 && fields.items[i][length] == '=') {
            return fields.items[i];
        }
    }
    return NULL;
}

static void write_escaped(FILE *stream, const char *text, size_t length) {
    if (length > 0) {
        char *escaped = allocated(curl_easy_escape(NULL, text, (int)length));
        fputs(escaped, stream);
        curl_free(escaped);
    }
}

char *route(const char *pattern, const char *name, Fields query) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = allocated(open_memstream(&text, &length));
    const char *slot = strstr(pattern, "%s");
    fwrite(pattern, 1, slot - pattern, stream);
    write_escaped(stream, name, strlen(name));
    fputs(slot + 2, stream);
    for (int i = 0; i < query.count; i++) {
        const char *equals = strchr(query.items[i], '=');
        fputc(i == 0 && !strchr(pattern, '?') ? '?' : '&', stream);
        write_escaped(stream, query.items[i], equals - query.items[i]);
        fputc('=', stream);
        write_escaped(stream, equals + 1, strlen(equals + 1));
    }
    fclose(stream);
    return allocated(text);
}
