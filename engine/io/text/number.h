/* Numbers as files spell them. */
#pragma once

#include "engine/io/text/scanner.h"

typedef enum { DECIMAL_UNSTATED, DECIMAL_POINT, DECIMAL_COMMA } Decimal;

typedef enum {
    NUMBER_OK,
    NUMBER_MALFORMED,
    NUMBER_OVERFLOW,
    NUMBER_AMBIGUOUS, /* It has separators, and the decimal mark is not stated. */
} NumberStatus;

/* Gives `type` if that is a float, and its parts' type if it is complex. Otherwise gives an int64
 * for digits alone, or for TYPE_UINT64 a uint64 past that, and else an fp64. */
NumberStatus number_parse(TextField field, Type type, Decimal decimal, Scalar *number);

/* Whether the field is a number in some spelling. */
bool field_is_numeric(TextField field);

/* A whole number in any spelling: 7, +7, 007, 7.0 or 7e0. */
bool field_as_whole(TextField field, int64_t *whole);

/* The common case, inline: up to 18 digits and nothing else. */
static inline bool field_as_digits(TextField field, uint64_t *value) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < field.length; i++) {
        unsigned digit = (unsigned char)field.text[i] - (unsigned)'0';
        if (digit > 9 || i == 18) {
            return false;
        }
        sum = sum * 10 + digit;
    }
    *value = sum;
    return field.length > 0;
}

/* Reads a weight as `type`, or for TYPE_AUTO as a bool, int64 or fp64. Refuses its line if it
 * cannot. */
bool scan_weight(Scanner *scanner, TextField field, Type type, Decimal decimal, Scalar *weight);

/* The same from its two parts. `type` is not TYPE_AUTO. */
bool scan_complex_weight(Scanner *scanner, TextField real, TextField imaginary, Type type,
                         Decimal decimal, Scalar *weight);
