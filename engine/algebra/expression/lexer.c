#include "engine/algebra/expression/lexer.h"

#include "engine/base/charconv.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool is_among(char c, const char *characters) {
    return c != '\0' && strchr(characters, c);
}

static bool is_hexadecimal(const char *text, size_t length) {
    return length > 2 && text[0] == '0' && is_among(text[1], "xX");
}

/* Letters are taken in too, so that "2x" is one bad number. */
static size_t number_length(const char *text, size_t rest) {
    size_t length = 1;
    for (; length < rest; length++) {
        bool is_exponent_sign = is_among(text[length], "+-") && is_among(text[length - 1], "eE") &&
                                !is_hexadecimal(text, rest);
        if (!is_word_character(text[length]) && text[length] != '.' && !is_exponent_sign) {
            break;
        }
    }
    return length;
}

static size_t name_length(const char *text, size_t rest) {
    size_t length = 1;
    while (length < rest && is_word_character(text[length])) {
        length++;
    }
    return length;
}

/* Inside, a quote is written twice. 0 if it is never closed. */
static size_t quoted_length(const char *text, size_t rest) {
    for (size_t i = 1; i < rest; i++) {
        if (text[i] == text[0] && (++i == rest || text[i] != text[0])) {
            return i;
        }
    }
    return 0;
}

size_t excerpt_unquote(const Expression *expression, Excerpt excerpt, char *bytes) {
    const char *text = expression->text + excerpt.start;
    if (!is_among(text[0], EXPRESSION_QUOTES)) {
        memcpy(bytes, text, excerpt.length);
        return excerpt.length;
    }
    size_t length = 0;
    for (int i = 1; i < excerpt.length - 1; i += text[i] == text[0] ? 2 : 1) {
        bytes[length++] = text[i];
    }
    return length;
}

/* 0 if no symbol starts here. */
static size_t symbol_length(const char *text, size_t rest) {
    bool is_pair = rest > 1 && ((text[1] == '=' && is_among(text[0], "=!<>")) ||
                                (text[1] == text[0] && is_among(text[0], "&|<>")));
    return is_pair ? 2 : is_among(text[0], "+-*/%&|^~!<>=?:,.(){}");
}

static ParseStatus parse_digits(const char *text, size_t length, unsigned base, Scalar *number) {
    static const char DIGITS[] = "0123456789abcdef";
    uint64_t value = 0;
    bool overflows = false;
    for (size_t i = 0; i < length; i++) {
        const char *digit = memchr(DIGITS, text[i] | ('a' - 'A'), base);
        if (!digit) {
            return PARSE_MALFORMED;
        }
        overflows |= __builtin_mul_overflow(value, base, &value);
        overflows |= __builtin_add_overflow(value, (uint64_t)(digit - DIGITS), &value);
    }
    *number = value > INT64_MAX ? scalar_uint64(value) : scalar_int64((int64_t)value);
    return overflows ? PARSE_OUT_OF_RANGE : PARSE_OK;
}

static ParseStatus parse_number(const char *text, size_t length, Scalar *number) {
    if (is_hexadecimal(text, length)) {
        return parse_digits(text + 2, length - 2, 16, number);
    }
    ParseStatus status = parse_digits(text, length, 10, number);
    if (status != PARSE_MALFORMED) {
        return status;
    }
    *number = scalar_fp64(0);
    return parse_fp64(text, length, &number->as.fp64);
}

bool lexeme_advance(const Expression *expression, size_t length, Lexeme *lexeme, Error *error) {
    size_t start = (size_t)lexeme->excerpt.start + lexeme->excerpt.length;
    while (start < length && is_among(expression->text[start], " \t\r\n")) {
        start++;
    }
    const char *text = expression->text + start;
    size_t rest = length - start;
    Excerpt *excerpt = &lexeme->excerpt;
    *excerpt = (Excerpt){(uint16_t)start, 0};
    lexeme->kind = LEXEME_END;
    if (rest == 0) {
        return true;
    }
    if (is_digit(text[0]) || (text[0] == '.' && rest > 1 && is_digit(text[1]))) {
        lexeme->kind = LEXEME_NUMBER;
        excerpt->length = (uint16_t)number_length(text, rest);
        ParseStatus status = parse_number(text, excerpt->length, &lexeme->number);
        return status == PARSE_OK ||
               expression_fail(expression, *excerpt, error, "'%.*s' is %s",
                               QUOTED(expression, *excerpt),
                               status == PARSE_MALFORMED ? "not a number" : "out of range");
    }
    if (is_among(text[0], EXPRESSION_QUOTES)) {
        lexeme->kind = text[0] == '`' ? LEXEME_NAME : LEXEME_TEXT;
        excerpt->length = (uint16_t)quoted_length(text, rest);
        return excerpt->length > 0 ||
               expression_fail(expression, *excerpt, error, "this %c is never closed", text[0]);
    }
    bool is_name = is_word_character(text[0]) || text[0] == '$';
    lexeme->kind = is_name ? LEXEME_NAME : LEXEME_SYMBOL;
    excerpt->length = (uint16_t)(is_name ? name_length(text, rest) : symbol_length(text, rest));
    if (excerpt->length > 0) {
        return true;
    }
    if (text[0] == '"') {
        return expression_fail(expression, *excerpt, error,
                               "unexpected character '\"': text goes in single quotes, and a "
                               "column's name in backquotes");
    }
    if (text[0] > ' ' && text[0] <= '~') {
        return expression_fail(expression, *excerpt, error, "unexpected character '%c'", text[0]);
    }
    return expression_fail(expression, *excerpt, error, "unexpected byte 0x%02x", (uint8_t)text[0]);
}
