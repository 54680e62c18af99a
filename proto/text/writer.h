/* Writes JSON straight into a Text, with no tree in between. `key` is the member's name inside an
 * object, and NULL elsewhere. */
#pragma once

#include "proto/text/text.h"

typedef struct {
    Text *text;
    bool needs_comma;
} Writer;

/* Starts a value, which the caller then adds to the text. */
void write_key(Writer *writer, const char *key);

void begin_object(Writer *writer, const char *key);
void end_object(Writer *writer);
void begin_array(Writer *writer, const char *key);
void end_array(Writer *writer);

/* Around a whole reply: an object, and a newline for the sake of terminals. */
Writer begin_document(Text *text);
void end_document(Writer *writer);

void write_string(Writer *writer, const char *key, const char *string);
void write_integer(Writer *writer, const char *key, int64_t value);
void write_count(Writer *writer, const char *key, uint64_t count);
void write_flag(Writer *writer, const char *key, bool flag);

/* A float that is not finite becomes a string. */
void write_scalar(Writer *writer, const char *key, Scalar value);

/* A time or a fraction, to four decimals. */
void write_measure(Writer *writer, const char *key, double value);
