#include "engine/io/arrow/described.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    DatasetColumn *items;
    int count;
    Error *error;
} ColumnList;

static DatasetColumn *add_column(ColumnList *list, const char *name) {
    if (list->count == MAX_COLUMNS) {
        fail(list->error, STATUS_TOO_LARGE, "the file has more than the limit of %d columns",
             MAX_COLUMNS);
        return NULL;
    }
    DatasetColumn *column = &list->items[list->count++];
    *column = (DatasetColumn){.has_long_name = strlen(name) > MAX_COLUMN_NAME_BYTES};
    memcpy(column->schema.name, name, strnlen(name, MAX_COLUMN_NAME_BYTES));
    return column;
}

static DatasetColumn *column_named(const ColumnList *list, const char *name) {
    for (int i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].schema.name, name) == 0) {
            return &list->items[i];
        }
    }
    return NULL;
}

static bool add_fields(ColumnList *list, const struct ArrowSchema *schema) {
    for (int field = 0; field < schema->n_children; field++) {
        const struct ArrowSchema *child = schema->children[field];
        DatasetColumn *column = add_column(list, child->name ? child->name : "");
        if (!column) {
            return false;
        }
        column->stored.field = field;
        column->stored.layout = cell_layout(child, &column->schema);
    }
    return true;
}

/* Moves past the text if that is next. */
static bool pass(const char **at, const char *text) {
    bool is_next = strncmp(*at, text, strlen(text)) == 0;
    *at += is_next ? strlen(text) : 0;
    return is_next;
}

/* A name in quotes that needed no escapes, or the null that stands for none. */
static bool take_name(const char **at, char name[MAX_COLUMN_NAME_BYTES + 1]) {
    if (pass(at, "null")) {
        memcpy(name, UNNAMED_INDEX, sizeof UNNAMED_INDEX);
        return true;
    }
    size_t length = pass(at, "\"") ? strcspn(*at, "\"\\") : 0;
    snprintf(name, MAX_COLUMN_NAME_BYTES + 1, "%.*s", (int)length, *at);
    *at += length;
    return length > 0 && pass(at, "\"");
}

static bool take_integer(const char **at, const char *key, int64_t *integer) {
    size_t length = pass(at, key) ? strspn(*at, "-0123456789") : 0;
    *at += length;
    return parse_int64(*at - length, length, integer) == PARSE_OK;
}

/* A filter or a split may have left a range that is not this file's, and pandas then ignores it. */
static bool range_fits(const PartColumn *range, int64_t stop, int64_t rows) {
    double length =
        range->step ? ceil(((double)stop - (double)range->start) / (double)range->step) : -1;
    return length >= 0 && (rows < 0 || length == (double)rows);
}

/* The metadata is JSON that pyarrow always opens in one of two ways:
 *   {"index_columns": ["account"], ...
 *   {"index_columns": [{"kind": "range", "name": "id", "start": 1, "stop": 9, "step": 1}], ... */
static bool add_index(ColumnList *list, const struct ArrowSchema *schema, int64_t rows) {
    char opening[2 * MAX_COLUMN_NAME_BYTES];
    char name[MAX_COLUMN_NAME_BYTES + 1];
    Id metadata = arrow_metadata(schema, "pandas");
    snprintf(opening, sizeof opening, "%.*s", (int)metadata.length,
             metadata.text ? metadata.text : "");
    const char *at = opening;
    if (!pass(&at, "{\"index_columns\": [")) {
        return true;
    }
    bool is_range = pass(&at, "{\"kind\": \"range\", \"name\": ");
    if (!take_name(&at, name)) {
        return true;
    }
    DatasetColumn *column = column_named(list, name);
    if (column) {
        column->is_index = !is_range && pass(&at, "]");
        return true;
    }
    PartColumn range = {STORED_AS_RANGE, .layout.encoding = ENCODING_NUMBERS};
    int64_t stop = 0;
    if (!take_integer(&at, ", \"start\": ", &range.start) ||
        !take_integer(&at, ", \"stop\": ", &stop) ||
        !take_integer(&at, ", \"step\": ", &range.step) || !range_fits(&range, stop, rows)) {
        return true;
    }
    column = add_column(list, name);
    if (column) {
        column->schema.type = TYPE_INT64;
        column->is_index = true;
        column->stored = range;
    }
    return column != NULL;
}

/* A terminated copy with each %2F and the like undone. */
static Id unescape(Pool *pool, const char *text, size_t length) {
    char *copy = pool_zeroed(pool, length + 1, 1);
    size_t used = 0;
    for (size_t i = 0; copy && i < length; i++) {
        copy[used++] = text[i];
        if (text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            copy[used - 1] = (char)strtol((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
    }
    return (Id){.text = copy, .length = used};
}

/* Some writers keep a key's column in the file too. */
static bool add_key(Pool *pool, ColumnList *list, const char *folder, const char *equals,
                    const char *end) {
    Id name = unescape(pool, folder, equals - folder);
    Id value = unescape(pool, equals + 1, end - equals - 1);
    if (!name.text || !value.text || column_named(list, name.text)) {
        return name.text && value.text;
    }
    DatasetColumn *column = add_column(list, name.text);
    if (column) {
        bool is_null = strcmp(value.text, "__HIVE_DEFAULT_PARTITION__") == 0;
        column->schema.content = HOLDS_TEXT;
        column->schema.type = TYPE_INT32;
        column->stored = (PartColumn){STORED_IN_PATH, .layout.encoding = ENCODING_TEXT,
                                      .key = is_null ? (Id){0} : value};
    }
    return column != NULL;
}

static bool add_keys(Pool *pool, ColumnList *list, const char *path) {
    for (const char *end = strchr(path, '/'); end; path = end + 1, end = strchr(path, '/')) {
        const char *equals = memchr(path, '=', end - path);
        if (equals && equals > path && !add_key(pool, list, path, equals, end)) {
            return false;
        }
    }
    return true;
}

int describe_columns(Pool *pool, const DatasetPart *part, const struct ArrowSchema *schema,
                     const char *path, DatasetColumn *columns) {
    ColumnList list = {.items = columns, .error = &pool->run->error};
    if (schema->n_children == 0) {
        fail(list.error, STATUS_BAD_FILE, "the file has no columns");
        return 0;
    }
    return add_fields(&list, schema) && add_keys(pool, &list, path) &&
                   add_index(&list, schema, part->rows)
               ? list.count
               : 0;
}
