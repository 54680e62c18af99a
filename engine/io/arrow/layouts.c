/* Reading the format strings of Arrow's C data interface. */
#include <stdlib.h>

#include "engine/io/arrow/cells.h"

enum { UUID_BYTES = 16 };

static const struct {
    char format;
    NpyDtype dtype;
    Type type;
} NUMBERS[] = {
    {'c', {'i', false, 1}, TYPE_INT8},  {'C', {'u', false, 1}, TYPE_UINT8},
    {'s', {'i', false, 2}, TYPE_INT16}, {'S', {'u', false, 2}, TYPE_UINT16},
    {'i', {'i', false, 4}, TYPE_INT32}, {'I', {'u', false, 4}, TYPE_UINT32},
    {'l', {'i', false, 8}, TYPE_INT64}, {'L', {'u', false, 8}, TYPE_UINT64},
    {'e', {'f', false, 2}, TYPE_FP32},  {'f', {'f', false, 4}, TYPE_FP32},
    {'g', {'f', false, 8}, TYPE_FP64},
};

static const struct {
    const char *format; /* Its start. */
    const char *description;
} UNREAD[] = {
    {"+s", "structs"},      {"+m", "maps"},
    {"+u", "unions"},       {"+r", "runs"},
    {"+", "lists"},         {"tD", "durations"},
    {"ti", "intervals"},    {"tt", "times of day"},
    {"w", "binary values"}, {"", "values of an unknown type"},
};

static bool starts_with(const char *format, const char *start) {
    return strncmp(format, start, strlen(start)) == 0;
}

static Id next_metadata_text(const char **at) {
    int32_t length = 0;
    memcpy(&length, *at, sizeof length);
    Id text = {.text = *at + sizeof length, .length = length};
    *at = text.text + length;
    return text;
}

static bool text_is(Id text, const char *word) {
    return text.text && text.length == strlen(word) && memcmp(text.text, word, text.length) == 0;
}

Id arrow_metadata(const struct ArrowSchema *schema, const char *key) {
    int32_t count = 0;
    const char *at = schema->metadata;
    if (at) {
        memcpy(&count, at, sizeof count);
        at += sizeof count;
    }
    for (int32_t i = 0; i < count; i++) {
        Id name = next_metadata_text(&at);
        Id value = next_metadata_text(&at);
        if (text_is(name, key)) {
            return value;
        }
    }
    return (Id){0};
}

/* "d:PRECISION,SCALE" and perhaps ",BITS". Whole ones are often ids, so they stay exact. */
static CellLayout decimal_layout(const char *format, ColumnSchema *column) {
    char *rest = NULL;
    long scale = strtol(strchr(format, ',') + 1, &rest, 10);
    long bits = *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    column->type = scale == 0 ? TYPE_INT64 : TYPE_FP64;
    return (CellLayout){ENCODING_DECIMALS, .item.size = bits / 8, .scale = (int)scale};
}

/* "tdD" counts days, "tdm" milliseconds, and "tsUNIT:ZONE" that unit. */
static CellLayout time_layout(const char *format, ColumnSchema *column) {
    char unit = format[2];
    column->content = HOLDS_TIMES;
    column->type = TYPE_INT64;
    column->ticks_per_second = unit == 'n'   ? 1000000000
                               : unit == 'u' ? 1000000
                               : unit == 'm' ? 1000
                                             : 1;
    column->has_zone = format[1] == 's' && format[4] != '\0';
    return unit == 'D' ? (CellLayout){ENCODING_DAYS, .item = {'i', false, sizeof(int32_t)}}
                       : (CellLayout){ENCODING_NUMBERS, .item = {'i', false, sizeof(int64_t)}};
}

static CellLayout text_layout(CellEncoding encoding, uint32_t item_bytes, ColumnSchema *column) {
    column->content = HOLDS_TEXT;
    column->type = TYPE_INT32;
    return (CellLayout){encoding, .item = {'i', false, item_bytes}};
}

/* Older writers leave text unmarked, so bytes are taken for it, and checked where they are used. */
static CellLayout plain_layout(const struct ArrowSchema *field, ColumnSchema *column) {
    const char *format = field->format;
    Id extension = arrow_metadata(field, "ARROW:extension:name");
    if (text_is(extension, "pandas.period")) { /* Its integers are no quantity. */
        return (CellLayout){.description = "pandas' periods"};
    }
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        if (format[0] == NUMBERS[i].format) {
            column->type = NUMBERS[i].type;
            return (CellLayout){ENCODING_NUMBERS, .item = NUMBERS[i].dtype};
        }
    }
    if (format[0] == 'b') {
        column->type = TYPE_BOOL;
        return (CellLayout){.encoding = ENCODING_BITS};
    }
    if (format[0] == 'n') {
        return text_layout(ENCODING_NULLS, 0, column);
    }
    if (strchr("uzUZ", format[0])) {
        bool is_large = strchr("UZ", format[0]);
        return text_layout(ENCODING_TEXT, is_large ? sizeof(int64_t) : sizeof(int32_t), column);
    }
    if (format[0] == 'v') {
        return text_layout(ENCODING_TEXT_VIEWS, 0, column);
    }
    if (strcmp(format, "w:16") == 0 && text_is(extension, "arrow.uuid")) {
        return text_layout(ENCODING_UUIDS, UUID_BYTES, column);
    }
    if (format[0] == 'd') {
        return decimal_layout(format, column);
    }
    if (starts_with(format, "td") || starts_with(format, "ts")) {
        return time_layout(format, column);
    }
    size_t kind = 0;
    while (!starts_with(format, UNREAD[kind].format)) {
        kind++;
    }
    return (CellLayout){.description = UNREAD[kind].description};
}

CellLayout cell_layout(const struct ArrowSchema *field, ColumnSchema *column) {
    const struct ArrowSchema *values = field->dictionary;
    if (!values) {
        return plain_layout(field, column);
    }
    if (values->dictionary) {
        return (CellLayout){.description = "dictionaries of dictionaries"};
    }
    ColumnSchema of_indices = {0};
    CellLayout layout = plain_layout(values, column);
    layout.index = plain_layout(field, &of_indices).item;
    return layout;
}

Type loaded_type(const ColumnSchema *column, bool is_complex, Type given) {
    if (type_is_given(given)) {
        return given;
    }
    if (is_complex) {
        return given == TYPE_DECLARED && column->type == TYPE_FP32 ? TYPE_FC32 : TYPE_FC64;
    }
    if (given == TYPE_DECLARED || column->type == TYPE_BOOL) {
        return column->type;
    }
    return type_is_integer(column->type) ? TYPE_INT64 : TYPE_FP64;
}
