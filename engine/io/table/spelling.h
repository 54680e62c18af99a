/* What a field of a CSV file could be. A column's type is what all of its fields could be. */
#pragma once

#include "engine/io/text/number.h"
#include "engine/io/text/time.h"

/* The lowest bits are a time's, one for each DateOrder. */
enum {
    FITS_TIME = (1 << DATE_ORDER_COUNT) - 1,
    FITS_POINT = 1 << DATE_ORDER_COUNT, /* A number, with this decimal mark. */
    FITS_COMMA = FITS_POINT << 1,
    FITS_BOOL = FITS_COMMA << 1,
    FITS_NUMBER = FITS_POINT | FITS_COMMA,
    FITS_ANYTHING = FITS_TIME | FITS_NUMBER | FITS_BOOL,
};

enum {
    SEEN_VALUE = 1,
    SEEN_TWO_READINGS = 1 << 1, /* The decimal mark, or the order of a date, changes the value. */
    SEEN_COMMA = 1 << 2,
    SEEN_POINT_FRACTION = 1 << 3, /* With this decimal mark it is not an integer. */
    SEEN_COMMA_FRACTION = 1 << 4,
    SEEN_LONG_INTEGER = 1 << 5, /* Which a float would round. */
    SEEN_ZONE = 1 << 6,
    SEEN_NANOSECONDS = 1 << 7,
    SEEN_DISTANT_TIME = 1 << 8, /* Which 64 bits of nanoseconds do not reach. */
};

/* Of one field or of many. */
typedef struct {
    unsigned fits;
    unsigned seen;
} Spelling;

/* Of no field at all, or of a null. */
static const Spelling NO_SPELLING = {FITS_ANYTHING, 0};

/* Only what would lose nothing: 007 is no number. */
Spelling spelling_of(TextField field);

/* For a column whose type is known: 007 is a number, and 20240301 a date. */
Spelling spelling_as_number(TextField field);
Spelling spelling_as_time(TextField field);

Spelling spelling_join(Spelling a, Spelling b);

/* NA, NULL and the like: a null among numbers, bools or times, but text among text. */
bool is_null_word(TextField field);
