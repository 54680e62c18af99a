/* A CSV export puts a guard, an apostrophe, before text that a spreadsheet would run as a formula,
 * and another before text that already looks guarded. A file that has guards says so by quoting the
 * first of its column names and no other, which makes no difference to any other reader. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum { FORMULA_GUARD = '\'' };

/* A spreadsheet skips leading spaces before it decides. */
static inline bool text_starts_as_formula(const char *text, size_t length) {
    size_t start = 0;
    while (start < length && text[start] == ' ') {
        start++;
    }
    return start < length && text[start] != '\0' && strchr("=+-@\t\r\n", text[start]);
}

static inline bool text_is_guarded(const char *text, size_t length) {
    size_t guards = 0;
    while (guards < length && text[guards] == FORMULA_GUARD) {
        guards++;
    }
    return guards > 0 && text_starts_as_formula(text + guards, length - guards);
}

/* Quotes round such a column's name are no mark. */
static inline bool name_needs_quotes(const char *name, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (strchr(",;|\t\"\r\n", name[i])) {
            return true;
        }
    }
    return length == 0 || name[0] == ' ' || name[length - 1] == ' ';
}
