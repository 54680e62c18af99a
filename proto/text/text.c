#include "proto/text/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>

#include "engine/base/charconv.h"
#include "engine/base/integer.h"

enum {
    FIRST_CAPACITY = 1000,
    MOST_GROWTH = 8 << 20,
    MOST_SPARE_BYTES = 4 << 10,
    SINK_BLOCK = 64 << 10,
};

void text_free(Text *text) {
    free(text->data);
    *text = (Text){0};
}

bool text_flush(Text *text) {
    if (!text->failed && text->length > 0) {
        text->failed = !text->sink.write(text->sink.context, text->data, text->length);
    }
    text->length = 0;
    return !text->failed;
}

static bool grow(Text *text, size_t count) {
    size_t step = min_u64(text->capacity, MOST_GROWTH);
    size_t least = text->sink.write ? SINK_BLOCK : max_u64(FIRST_CAPACITY, text->capacity + step);
    size_t capacity = max_u64(least, text->length + count);
    bool is_allowed = !text->limit.allows || text->limit.allows(text->limit.context, capacity);
    char *data = is_allowed ? realloc(text->data, capacity) : NULL;
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_shrink(Text *text) {
    bool is_worth_it = text->length > 0 && text->capacity - text->length > MOST_SPARE_BYTES;
    char *data = is_worth_it ? realloc(text->data, text->length) : NULL;
    if (data) {
        text->data = data;
        text->capacity = text->length;
    }
}

char *text_reserve(Text *text, size_t count) {
    if (text->sink.write && count > text->capacity - text->length) {
        text_flush(text);
    }
    bool fits = text->data && count <= text->capacity - text->length;
    if (text->failed || (!fits && !grow(text, count))) {
        return NULL;
    }
    return text->data + text->length;
}

void text_bytes(Text *text, const void *bytes, size_t count) {
    if (text->sink.write && count >= SINK_BLOCK) {
        text->failed = !text_flush(text) || !text->sink.write(text->sink.context, bytes, count);
        return;
    }
    char *end = count > 0 ? text_reserve(text, count) : NULL;
    if (end) {
        memcpy(end, bytes, count);
        text->length += count;
    }
}

void text_format(Text *text, const char *format, ...) {
    char *formatted = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->failed = true;
        return;
    }
    text_bytes(text, formatted, (size_t)length);
    free(formatted);
}

void text_integer(Text *text, int64_t value) {
    char *end = text_reserve(text, MAX_NUMBER_LENGTH);
    if (end) {
        text->length += format_int64(end, value);
    }
}

static void add_finite_float(Text *text, Scalar value) {
    char *end = text_reserve(text, MAX_NUMBER_LENGTH);
    if (!end) {
        return;
    }
    size_t length =
        value.type == TYPE_FP32 ? format_fp32(end, value.as.fp32) : format_fp64(end, value.as.fp64);
    text->length += length;
    if (!memchr(end, '.', length) && !memchr(end, 'e', length)) {
        text_add(text, ".0");
    }
}

static void add_unsigned(Text *text, uint64_t value) {
    char *end = text_reserve(text, MAX_NUMBER_LENGTH);
    if (end) {
        text->length += format_uint64(end, value);
    }
}

void text_number(Text *text, Scalar value) {
    if (value.type == TYPE_UINT64) {
        add_unsigned(text, value.as.uint64);
        return;
    }
    if (!type_is_float(value.type)) {
        text_integer(text, scalar_to_int64(value));
        return;
    }
    double number = scalar_to_double(value);
    if (isfinite(number)) {
        add_finite_float(text, value);
    } else if (isnan(number)) {
        text_add(text, "NaN");
    } else {
        text_add(text, number > 0 ? "Infinity" : "-Infinity");
    }
}

Scalar complex_part(Scalar value, bool imaginary) {
    Scalar part = scalar_fp64(imaginary ? scalar_imaginary(value) : scalar_to_double(value));
    return value.type == TYPE_FC32 ? scalar_cast(part, TYPE_FP32) : part;
}

static void add_escaped_ascii(Text *text, char character) {
    if (character < ' ' || character == 0x7f) {
        text_format(text, "\\u%04x", character);
        return;
    }
    if (character == '"' || character == '\\') {
        text_char(text, '\\');
    }
    text_char(text, character);
}

void text_quoted(Text *text, const char *bytes, size_t count) {
    const unsigned char *characters = (const unsigned char *)bytes;
    text_char(text, '"');
    for (size_t i = 0; i < count;) {
        if (characters[i] < 0x80) {
            add_escaped_ascii(text, bytes[i++]);
            continue;
        }
        ucs4_t point = 0;
        int length = u8_mbtoucr(&point, characters + i, count - i);
        if (length > 0 && point < 0xa0) {
            text_format(text, "\\u%04x", point); /* Terminals obey these too. */
        } else if (length > 0) {
            text_bytes(text, bytes + i, length);
        } else {
            text_add(text, "\\ufffd");
        }
        i += length > 0 ? length : 1;
    }
    text_char(text, '"');
}
