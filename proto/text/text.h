/* Output under construction. A zeroed Text is empty and grows; one with a sink passes its bytes on
 * as it fills. A failure sticks, so a writer checks `failed` once, at the end. */
#pragma once

#include "engine/algebra/type.h"

typedef struct {
    bool (*write)(void *context, const void *bytes, size_t count);
    void *context;
} ByteSink;

/* Asked before a Text grows to this capacity, and at least once for every 8 MiB. */
typedef struct {
    bool (*allows)(void *context, size_t capacity);
    void *context;
} TextLimit;

typedef struct {
    char *data; /* Not terminated. */
    size_t length;
    size_t capacity;
    bool failed;
    ByteSink sink;
    TextLimit limit;
} Text;

void text_free(Text *text);

/* Room for `count` more bytes, or NULL. The caller adds what it writes to `length`. */
char *text_reserve(Text *text, size_t count);

/* Gives back the room that was not used, if it is much. */
void text_shrink(Text *text);

/* Hands what is buffered to the sink. */
bool text_flush(Text *text);

void text_bytes(Text *text, const void *bytes, size_t count);
void text_format(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_integer(Text *text, int64_t value);

/* A bool is 0 or 1. A float always looks like one: 2.0, 1e+30, Infinity, -Infinity or NaN. */
void text_number(Text *text, Scalar value);

/* As a float of the same precision, which has no more digits than it needs. */
Scalar complex_part(Scalar value, bool imaginary);

/* A JSON string. Bytes that are not UTF-8 become U+FFFD. */
void text_quoted(Text *text, const char *bytes, size_t count);

static inline void text_add(Text *text, const char *string) {
    text_bytes(text, string, strlen(string));
}

static inline void text_char(Text *text, char character) {
    if (text->length < text->capacity || text_reserve(text, 1)) {
        text->data[text->length++] = character;
    }
}

#define SCOPED_TEXT CLEANUP(text_free) Text
