#include "daemon/service/teams_file.h"

#include <stdlib.h>

#include "daemon/process/config.h"
#include "proto/request/request.h"

static bool refuse_field(const char *field, const char *expected, Error *error) {
    return fail(error, STATUS_INVALID, "`%s` must be %s", field, expected);
}

static bool read_word(json_t *value, const char *field, const char **word, Error *error) {
    *word = json_string_value(value);
    return (*word && name_is_valid(*word)) ||
           refuse_field(field, "1 to 128 letters, digits, '_', '.' or '-', as a graph's name is",
                        error);
}

static bool read_limit(json_t *value, uint64_t *limit) {
    *limit = value ? (uint64_t)json_integer_value(value) : NO_QUOTA;
    return !value || json_integer_value(value) > 0;
}

static bool read_bytes_limit(json_t *value, uint64_t *limit) {
    return json_is_string(value) ? config_parse_size(json_string_value(value), limit)
                                 : read_limit(value, limit);
}

static bool is_token(const char *text) {
    bool is_visible = text && *text;
    for (; is_visible && *text; text++) {
        is_visible = *text > ' ' && *text <= '~';
    }
    return is_visible;
}

static bool add_tokens(TeamsFile *file, json_t *list, const char *field, Error *error) {
    static const char EXPECTED[] = "a list of strings, each of visible ASCII with no space";
    if (list && !json_is_array(list)) {
        return refuse_field(field, EXPECTED, error);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *token = json_string_value(json_array_get(list, i));
        if (!is_token(token)) {
            return refuse_field(field, EXPECTED, error);
        }
        if (json_object_get(file->tokens, token)) {
            return fail(error, STATUS_INVALID, "`%s` repeats a token; each may be listed once",
                        field);
        }
        if (json_object_set_new(file->tokens, token, json_null()) != 0) {
            return fail(error, STATUS_NO_MEMORY, "the system refused memory for its tokens");
        }
    }
    return true;
}

/* Each name in the catalog has one owner at most. */
static bool check_is_apart(const TeamsFile *file, const TeamEntry *entry, Error *error) {
    for (const TeamEntry *other = file->entries; other < entry; other++) {
        if (strcmp(other->name, entry->name) == 0) {
            return fail(error, STATUS_INVALID, "an earlier team is named \"%s\" too", entry->name);
        }
        if (has_prefix(other->prefix, entry->prefix) || has_prefix(entry->prefix, other->prefix)) {
            return fail(error, STATUS_INVALID,
                        "the prefixes \"%s\" and \"%s\" overlap; neither may start with the other",
                        other->prefix, entry->prefix);
        }
    }
    return true;
}

static bool read_entry(TeamsFile *file, json_t *object, TeamEntry *entry, Error *error) {
    json_t *name = NULL;
    json_t *prefix = NULL;
    json_t *max_bytes = NULL;
    json_t *max_jobs = NULL;
    if (json_unpack(object, "{s?o s?o s?o s?o s?o s?o !}", "name", &name, "prefix", &prefix,
                    "tokens", &entry->tokens, "read_tokens", &entry->read_tokens, "max_bytes",
                    &max_bytes, "max_jobs", &max_jobs) != 0) {
        return fail(error, STATUS_INVALID,
                    "it must be an object with no fields but `name`, `prefix`, `tokens`, "
                    "`read_tokens`, `max_bytes` and `max_jobs`");
    }
    return read_word(name, "name", &entry->name, error) &&
           read_word(prefix, "prefix", &entry->prefix, error) &&
           (read_bytes_limit(max_bytes, &entry->max_bytes) ||
            refuse_field("max_bytes", "a size above 0, such as \"8G\"", error)) &&
           (read_limit(max_jobs, &entry->max_jobs) ||
            refuse_field("max_jobs", "a whole number above 0", error)) &&
           check_is_apart(file, entry, error) && add_tokens(file, entry->tokens, "tokens", error) &&
           add_tokens(file, entry->read_tokens, "read_tokens", error);
}

bool teams_file_parse(TeamsFile *file, const char *path, const char *text, Error *error) {
    json_error_t problem;
    file->tree = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!file->tree) {
        return fail(error, STATUS_INVALID, "--teams-file %s is not JSON at line %d, column %d",
                    path, problem.line, problem.column);
    }
    if (!json_is_array(file->tree)) {
        return fail(error, STATUS_INVALID, "--teams-file %s must be a list of teams", path);
    }
    size_t count = json_array_size(file->tree);
    file->tokens = json_object();
    file->entries = calloc(count + 1, sizeof *file->entries);
    if (!file->tokens || !file->entries) {
        return fail(error, STATUS_NO_MEMORY, "the system refused memory for the teams");
    }
    for (size_t i = 0; i < count; i++) {
        Error cause = {0};
        if (!read_entry(file, json_array_get(file->tree, i), &file->entries[i], &cause)) {
            return fail(error, cause.status, "--teams-file %s, team %zu: %s", path, i + 1,
                        cause.message);
        }
    }
    file->count = count;
    return true;
}

void teams_file_free(TeamsFile *file) {
    json_decref(file->tree);
    json_decref(file->tokens);
    free(file->entries);
    *file = (TeamsFile){0};
}
