#include "engine/io/text/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "engine/base/charconv.h"
#include "engine/graph/edges.h"

enum { MAX_RESPELT_BYTES = 512, GROUP_DIGITS = 3 };

/* from_chars does not tell a number that is too small, which rounds, from one that is too large. */
static bool round_tiny(const char *begin, const char *end, double *value) {
    char terminated[MAX_RESPELT_BYTES] = {0};
    if ((size_t)(end - begin) >= sizeof terminated) {
        return false;
    }
    memcpy(terminated, begin, end - begin);
    *value = strtod(terminated, NULL);
    return fabs(*value) < 1;
}

static NumberStatus parse_real(const char *begin, const char *end, Type type, Scalar *number) {
    float single = 0;
    double value = 0;
    bool is_single = type == TYPE_FP32 || type == TYPE_FC32;
    ParseStatus status = is_single ? parse_fp32(begin, end - begin, &single)
                                   : parse_fp64(begin, end - begin, &value);
    if (status == PARSE_MALFORMED) {
        return NUMBER_MALFORMED;
    }
    value = is_single ? single : value;
    if (status == PARSE_OUT_OF_RANGE && !round_tiny(begin, end, &value)) {
        return NUMBER_OVERFLOW;
    }
    *number = is_single ? scalar_cast(scalar_fp64(value), TYPE_FP32) : scalar_fp64(value);
    return NUMBER_OK;
}

static NumberStatus parse_plain(const char *begin, const char *end, Type type, Scalar *number) {
    begin += end - begin > 1 && begin[0] == '+' && begin[1] != '-';
    int64_t integer = 0;
    ParseStatus status =
        type_is_inexact(type) ? PARSE_MALFORMED : parse_int64(begin, end - begin, &integer);
    if (status == PARSE_MALFORMED) {
        return parse_real(begin, end, type, number);
    }
    *number = scalar_int64(integer);
    if (status == PARSE_OUT_OF_RANGE && type == TYPE_UINT64) {
        *number = scalar_uint64(0);
        status = parse_uint64(begin, end - begin, &number->as.uint64);
    }
    return status == PARSE_OK ? NUMBER_OK : NUMBER_OVERFLOW;
}

/* The width of a mark between groups of digits at `at`, or 0. Three digits must follow it. */
static size_t group_mark_width(const char *at, const char *end, char mark) {
    const char marks[][4] = {{mark}, " ", "'", "\xc2\xa0", "\xe2\x80\xaf"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t width = strlen(marks[i]);
        if ((size_t)(end - at) < width || memcmp(at, marks[i], width) != 0) {
            continue;
        }
        const char *digits_end = at + width;
        while (digits_end < end && isdigit((unsigned char)*digits_end)) {
            digits_end++;
        }
        return digits_end - (at + width) == GROUP_DIGITS ? width : 0;
    }
    return 0;
}

/* Reads groups of digits, a decimal comma, a typeset minus and Fortran's D exponent. */
static NumberStatus parse_respelt(TextField field, Type type, bool comma, Scalar *number) {
    char plain[MAX_RESPELT_BYTES];
    size_t length = 0;
    const char *at = field.text;
    const char *end = at + field.length;
    if (field.length > sizeof plain) {
        return NUMBER_MALFORMED;
    }
    if (field_starts_with(field, "\xe2\x88\x92")) {
        plain[length++] = '-';
        at += 3;
    }
    for (bool in_fraction = false; at < end;) {
        bool after_digit = length > 0 && isdigit((unsigned char)plain[length - 1]);
        size_t width =
            after_digit && !in_fraction ? group_mark_width(at, end, comma ? '.' : ',') : 0;
        if (width > 0) {
            at += width;
            continue;
        }
        char c = *at++;
        if (c == (comma ? '.' : ',')) {
            return NUMBER_MALFORMED;
        }
        in_fraction |= c == '.' || c == ',';
        bool fortran_exponent = (c == 'D' || c == 'd') && in_fraction;
        plain[length++] = (char)(c == ',' ? '.' : fortran_exponent ? 'e' : c);
    }
    return parse_plain(plain, plain + length, type, number);
}

NumberStatus number_parse(TextField field, Type type, Decimal decimal, Scalar *number) {
    if (decimal == DECIMAL_COMMA) {
        return parse_respelt(field, type, true, number);
    }
    NumberStatus status = parse_plain(field.text, field.text + field.length, type, number);
    if (status != NUMBER_MALFORMED) {
        return status;
    }
    status = parse_respelt(field, type, false, number);
    if (decimal == DECIMAL_UNSTATED && memchr(field.text, ',', field.length) &&
        (status != NUMBER_MALFORMED ||
         parse_respelt(field, type, true, number) != NUMBER_MALFORMED)) {
        return NUMBER_AMBIGUOUS;
    }
    return status;
}

bool field_is_numeric(TextField field) {
    Scalar number;
    return number_parse(field, TYPE_FP64, DECIMAL_UNSTATED, &number) != NUMBER_MALFORMED;
}

bool field_as_whole(TextField field, int64_t *whole) {
    Scalar number;
    if (parse_plain(field.text, field.text + field.length, TYPE_AUTO, &number) != NUMBER_OK ||
        !weight_cast(&number, TYPE_INT64)) {
        return false;
    }
    *whole = number.as.int64;
    return true;
}

static const char *advice_on_overflow(TextField field, Type type) {
    uint64_t natural = 0;
    if (!type_is_inexact(type) && parse_uint64(field.text, field.length, &natural) == PARSE_OK) {
        return "; type=uint64 holds it exactly, and type=fp64 holds the most";
    }
    if (type == TYPE_FP64 || type == TYPE_FC64) {
        return "";
    }
    return type == TYPE_FC32 ? "; type=fc64 holds the most" : "; type=fp64 holds the most";
}

static bool refuse_weight(Scanner *scanner, TextField field, Type type, NumberStatus status) {
    if (status == NUMBER_AMBIGUOUS) {
        return scanner_refuse(scanner, STATUS_AMBIGUOUS,
                              "the weight %s may have a decimal comma; give decimal=comma if so, "
                              "or decimal=point if the comma separates thousands",
                              field_quote(field).text);
    }
    if (status == NUMBER_OVERFLOW) {
        return scanner_refuse(
            scanner, STATUS_BAD_FILE, "the weight %s overflows %s%s", field_quote(field).text,
            type == TYPE_AUTO ? "its type" : TYPE_NAMES[type], advice_on_overflow(field, type));
    }
    if (field.length == 0) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the weight is missing; fill it in, or give weight=none");
    }
    return scanner_refuse(scanner, STATUS_BAD_FILE,
                          "the weight %s is not a number; correct it, or give weight=none",
                          field_quote(field).text);
}

bool scan_weight(Scanner *scanner, TextField field, Type type, Decimal decimal, Scalar *weight) {
    NumberStatus status = number_parse(field, type, decimal, weight);
    if (status != NUMBER_OK) {
        bool is_vast_flag = type == TYPE_BOOL && status == NUMBER_OVERFLOW;
        if (!is_vast_flag && !field_is_among(field, "true false")) {
            return refuse_weight(scanner, field, type, status);
        }
        *weight = scalar_bool(!field_is(field, "false"));
    }
    if (type == TYPE_BOOL) {
        *weight = scalar_cast(*weight, type);
    }
    return type == TYPE_AUTO || weight_cast(weight, type) ||
           scanner_refuse(
               scanner, STATUS_BAD_FILE,
               "the weight %s does not fit %s; give a `type` that holds it, such as fp64",
               field_quote(field).text, TYPE_NAMES[type]);
}

bool scan_complex_weight(Scanner *scanner, TextField real, TextField imaginary, Type type,
                         Decimal decimal, Scalar *weight) {
    bool reads_both = type_is_complex(type) || type == TYPE_BOOL;
    Scalar second;
    if (!scan_weight(scanner, real, type, decimal, weight)) {
        return false;
    }
    if (imaginary.length == 0) {
        return scanner_refuse(scanner, STATUS_BAD_FILE,
                              "the imaginary part is missing; the file may be cut off");
    }
    if (!scan_weight(scanner, imaginary, reads_both ? type : TYPE_FP64, decimal, &second)) {
        return false;
    }
    if (reads_both) {
        *weight =
            scalar_cast(scalar_fc64(scalar_to_double(*weight), scalar_to_double(second)), type);
    }
    return reads_both || scalar_is_zero(second) ||
           scanner_refuse(scanner, STATUS_INVALID,
                          "the weight is complex, so it does not fit %s; give type=fc64",
                          TYPE_NAMES[type]);
}
