#include "proto/text/writer.h"

#include <math.h>

#include "engine/base/integer.h"

void write_key(Writer *writer, const char *key) {
    if (writer->needs_comma) {
        text_char(writer->text, ',');
    }
    writer->needs_comma = true;
    if (key) {
        text_quoted(writer->text, key, strlen(key));
        text_char(writer->text, ':');
    }
}

static void begin_container(Writer *writer, const char *key, char bracket) {
    write_key(writer, key);
    text_char(writer->text, bracket);
    writer->needs_comma = false;
}

static void end_container(Writer *writer, char bracket) {
    text_char(writer->text, bracket);
    writer->needs_comma = true;
}

void begin_object(Writer *writer, const char *key) {
    begin_container(writer, key, '{');
}

void end_object(Writer *writer) {
    end_container(writer, '}');
}

void begin_array(Writer *writer, const char *key) {
    begin_container(writer, key, '[');
}

void end_array(Writer *writer) {
    end_container(writer, ']');
}

Writer begin_document(Text *text) {
    Writer writer = {.text = text};
    begin_object(&writer, NULL);
    return writer;
}

void end_document(Writer *writer) {
    end_object(writer);
    text_char(writer->text, '\n');
}

void write_string(Writer *writer, const char *key, const char *string) {
    write_key(writer, key);
    text_quoted(writer->text, string, strlen(string));
}

void write_integer(Writer *writer, const char *key, int64_t value) {
    write_key(writer, key);
    text_integer(writer->text, value);
}

void write_count(Writer *writer, const char *key, uint64_t count) {
    write_integer(writer, key, (int64_t)min_u64(count, INT64_MAX));
}

void write_flag(Writer *writer, const char *key, bool flag) {
    write_key(writer, key);
    text_add(writer->text, flag ? "true" : "false");
}

static void write_real(Writer *writer, const char *key, Scalar value) {
    write_key(writer, key);
    if (isfinite(scalar_to_double(value))) {
        text_number(writer->text, value);
        return;
    }
    text_char(writer->text, '"');
    text_number(writer->text, value);
    text_char(writer->text, '"');
}

void write_scalar(Writer *writer, const char *key, Scalar value) {
    if (value.type == TYPE_BOOL) {
        write_flag(writer, key, value.as.boolean);
    } else if (type_is_complex(value.type)) {
        begin_object(writer, key);
        write_real(writer, "re", complex_part(value, false));
        write_real(writer, "im", complex_part(value, true));
        end_object(writer);
    } else {
        write_real(writer, key, value);
    }
}

void write_measure(Writer *writer, const char *key, double value) {
    write_scalar(writer, key, scalar_fp64(round(value * 1e4) / 1e4));
}
