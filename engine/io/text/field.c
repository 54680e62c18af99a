#include <strings.h>

#include "engine/io/text/scanner.h"

void field_unescape(Field *field) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < field->length; i += field->text[i] == '"' ? 2 : 1) {
        field->text[kept++] = field->text[i];
    }
    field->length = kept;
    field->quoting = QUOTED;
}

bool field_starts_with(Field field, const char *prefix) {
    size_t length = strlen(prefix);
    return field.length >= length && strncasecmp(field.text, prefix, length) == 0;
}

bool field_is(Field field, const char *word) {
    return field.length == strlen(word) && field_starts_with(field, word);
}

bool field_is_among(Field field, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == field.length && strncasecmp(field.text, words, length) == 0) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

bool fields_equal(Field a, Field b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool text_is_utf8(const char *text, size_t length) {
    static const uint32_t LEAST_OF_WIDTH[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length;) {
        if (bytes[i] < 0x80) {
            i++;
            continue;
        }
        size_t width = bytes[i] >= 0xf0 ? 4 : bytes[i] >= 0xe0 ? 3 : 2;
        if (bytes[i] < 0xc0 || bytes[i] >= 0xf8 || length - i < width) {
            return false;
        }
        uint32_t point = bytes[i] & (0x7fU >> width);
        for (size_t next = i + 1; next < i + width; next++) {
            if ((bytes[next] & 0xc0) != 0x80) {
                return false;
            }
            point = point << 6 | (bytes[next] & 0x3fU);
        }
        if (point < LEAST_OF_WIDTH[width] || point > 0x10ffff || (point >> 11) == 0x1b) {
            return false; /* Spelt too long, beyond Unicode, or a surrogate. */
        }
        i += width;
    }
    return true;
}
