#include "clients/cli/program.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "clients/cli/contract.h"
#include "clients/cli/parse.h"

static json_t *load_program(const char *path) {
    bool is_piped = strcmp(path, "-") == 0;
    FILE *file = is_piped ? stdin : fopen(path, "r");
    if (!file) {
        quit(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    }
    SCOPED_TEXT *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    if (length < 0 || !feof(file)) {
        quit(EXIT_USAGE, "cannot read %s: %s", path,
             ferror(file) ? strerror(errno) : "it is empty, or is not UTF-8 text");
    }
    if (!is_piped) {
        fclose(file);
    }
    json_error_t error;
    json_t *program = parse_json(text, JSON_REJECT_DUPLICATES, &error);
    if (!program) {
        quit(EXIT_USAGE, "%s, line %d, column %d: %s", is_piped ? "standard input" : path,
             error.line, error.column, error.text);
    }
    return json_is_array(program) ? allocated(json_pack("{so}", "steps", program)) : program;
}

void program_add_file(json_t *job, const char *path) {
    if (!path) {
        return;
    }
    json_auto_t *program = load_program(path);
    /* So that one of the file's numbers can be changed alone. */
    json_object_update_missing(json_object_get(job, "args"), json_object_get(program, "args"));
    json_object_update_missing(job, program);
}

void program_take_parts(json_t *job, const json_t *schemas, json_t *files) {
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(job, next, name, value) {
        const char *text = text_of(job, name);
        if (text[0] != '@' || json_object_get(schemas, name)) {
            continue;
        }
        if (access(text + 1, R_OK) != 0) {
            quit(EXIT_USAGE, "cannot read %s: %s", text + 1, strerror(errno));
        }
        json_object_set_new(files, name, allocated(json_string(text + 1)));
        json_object_del(job, name);
    }
}

static void write_query_value(FILE *stream, const json_t *value) {
    if (json_is_string(value)) {
        fputs(json_string_value(value), stream);
    } else if (!json_is_array(value)) {
        json_dumpf(value, stream, JSON_ENCODE_ANY);
    }
}

char *program_field(const json_t *job, const char *name, json_t *keeper) {
    const json_t *value = json_object_get(job, name);
    if (!value || json_is_null(value)) {
        return NULL;
    }
    SCOPED_TEXT *text = NULL;
    size_t length = 0;
    FILE *stream = allocated(open_memstream(&text, &length));
    fprintf(stream, "%s=", name);
    write_query_value(stream, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i > 0 ? "," : "", stream);
        write_query_value(stream, json_array_get(value, i));
    }
    fclose(stream);
    json_t *kept = allocated(json_string(text));
    json_array_append_new(keeper, kept);
    return (char *)json_string_value(kept);
}
