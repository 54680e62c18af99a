#include "clients/cli/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "clients/cli/invocation.h"

/* Of the string or the number that the text starts with, or else 1. */
static size_t token_length(const char *text) {
    if (*text != '"') {
        size_t length = strspn(text, "0123456789+-.eE");
        return length > 0 ? length : 1;
    }
    size_t end = 1;
    while (text[end] && text[end] != '"') {
        end += text[end] == '\\' && text[end + 1] ? 2 : 1;
    }
    return end + (text[end] != '\0');
}

static bool is_huge_integer(const char *token, size_t length) {
    if (length < strlen("9223372036854775808")) {
        return false;
    }
    char *end = NULL;
    errno = 0;
    (void)strtoll(token, &end, 10);
    return errno == ERANGE && end == token + length;
}

json_t *parse_json(const char *text, size_t flags, json_error_t *error) {
    SCOPED_TEXT *quoted = allocated(malloc(2 * strlen(text) + 1));
    char *end = quoted;
    for (size_t length = 0; *text; text += length) {
        length = token_length(text);
        const char *quote = is_huge_integer(text, length) ? "\"" : "";
        end = stpcpy(mempcpy(stpcpy(end, quote), text, length), quote);
    }
    *end = '\0';
    return json_loads(quoted, flags, error);
}
