#include <strings.h>
#include <unistr.h>

#include "engine/io/text/scanner.h"

void field_unescape(TextField *field) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < field->length; i += field->text[i] == '"' ? 2 : 1) {
        field->text[kept++] = field->text[i];
    }
    field->length = kept;
    field->quoting = QUOTED;
}

bool check_utf8(Scanner *scanner, TextField field) {
    return (!u8_check((const uint8_t *)field.text, field.length) &&
            !memchr(field.text, 0, field.length)) ||
           scanner_refuse(scanner, STATUS_BAD_FILE,
                          "it is not UTF-8 text; give the file's `encoding`, such as windows-1252");
}

TextField take_word(TextField *line, const char *separators) {
    uint32_t begin = 0;
    while (begin < line->length && strchr(separators, line->text[begin])) {
        begin++;
    }
    uint32_t end = begin;
    while (end < line->length && !strchr(separators, line->text[end])) {
        end++;
    }
    TextField word = {line->text + begin, end - begin, BARE};
    *line = (TextField){line->text + end, line->length - end, BARE};
    return word;
}

bool field_starts_with(TextField field, const char *prefix) {
    size_t length = strlen(prefix);
    return field.length >= length && strncasecmp(field.text, prefix, length) == 0;
}

bool field_is(TextField field, const char *word) {
    return field.length == strlen(word) && field_starts_with(field, word);
}

bool field_is_among(TextField field, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == field.length && strncasecmp(field.text, words, length) == 0) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

bool fields_equal(TextField a, TextField b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}
