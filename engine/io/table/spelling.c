#include "engine/io/table/spelling.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum { DIGITS_IN_ANY_FLOAT = 15, DIGITS_IN_A_PHONE_NUMBER = 8, LONGEST_NULL_WORD = 4 };

bool is_null_word(TextField field) {
    return field.length <= LONGEST_NULL_WORD &&
           !(field.length > 0 && isdigit((unsigned char)*field.text)) &&
           field_is_among(field, "NA N/A #N/A <NA> NULL None NaN -NaN NaT \\N");
}

static bool holds(TextField field, char character) {
    return memchr(field.text, character, field.length) != NULL;
}

static TextField without_sign(TextField field) {
    bool is_signed = field.length > 0 && (*field.text == '-' || *field.text == '+');
    return (TextField){field.text + is_signed, field.length - is_signed, BARE};
}

/* ZIP codes, account numbers and phone numbers. */
static bool is_code(TextField field) {
    TextField digits = without_sign(field);
    uint64_t value = 0;
    if (digits.length > 1 && digits.text[0] == '0' && isdigit((unsigned char)digits.text[1])) {
        return true;
    }
    return *field.text == '+' && digits.length >= DIGITS_IN_A_PHONE_NUMBER &&
           field_as_digits(digits, &value);
}

/* As the float 9007199254740993.0 does. */
static bool loses_whole_digits(TextField field, double value) {
    if (fabs(value) < 0x1p53 || isinf(value) || holds(field, 'e') || holds(field, 'E')) {
        return false;
    }
    char exact[320];
    snprintf(exact, sizeof exact, "%.0f", fabs(value));
    return !field_starts_with(without_sign(field), exact);
}

/* Neither 1234,567 nor 0,125 has a mark between thousands. */
static bool is_badly_grouped(TextField field, char mark) {
    TextField digits = without_sign(field);
    uint32_t count = 0;
    while (count < digits.length && isdigit((unsigned char)digits.text[count])) {
        count++;
    }
    return count < digits.length && digits.text[count] == mark &&
           (count > 3 || *digits.text == '0');
}

static bool read_number(TextField field, Decimal decimal, bool is_strict, Scalar *number) {
    if (is_badly_grouped(field, decimal == DECIMAL_POINT ? ',' : '.') ||
        number_parse(field, is_strict ? TYPE_AUTO : TYPE_FP64, decimal, number) != NUMBER_OK) {
        return false;
    }
    if (!is_strict) {
        return true;
    }
    if (number->type == TYPE_FP64) {
        return !isnan(number->as.fp64) && !loses_whole_digits(field, number->as.fp64);
    }
    return !holds(field, ' '); /* 555 123 456 is no integer in groups. */
}

static Spelling spell_number(TextField field, bool is_strict) {
    Spelling spelling = {0, SEEN_VALUE | (holds(field, ',') ? SEEN_COMMA : 0)};
    Scalar point;
    Scalar comma;
    if (read_number(field, DECIMAL_POINT, is_strict, &point)) {
        spelling.fits |= FITS_POINT;
        spelling.seen |= point.type == TYPE_FP64         ? SEEN_POINT_FRACTION
                         : scalar_fits(point, TYPE_FP64) ? 0
                                                         : SEEN_LONG_INTEGER;
    }
    if (read_number(field, DECIMAL_COMMA, is_strict, &comma)) {
        spelling.fits |= FITS_COMMA;
        spelling.seen |= comma.type == TYPE_FP64         ? SEEN_COMMA_FRACTION
                         : scalar_fits(comma, TYPE_FP64) ? 0
                                                         : SEEN_LONG_INTEGER;
    }
    if (spelling.fits == FITS_NUMBER && scalar_to_double(point) != scalar_to_double(comma)) {
        spelling.seen |= SEEN_TWO_READINGS;
    }
    return spelling;
}

static Spelling spell_time(TextField field, bool is_strict) {
    Moment moment;
    if (!moment_parse(field, &moment) || (is_strict && moment.is_doubtful)) {
        return (Spelling){0, SEEN_VALUE};
    }
    unsigned seen = SEEN_VALUE | (moment.has_zone ? SEEN_ZONE : 0) |
                    (moment.nanoseconds % 1000 != 0 ? SEEN_NANOSECONDS : 0);
    DateOrder first = (DateOrder)lowest_bit(moment.orders);
    for (DateOrder order = first + 1; order < DATE_ORDER_COUNT; order++) {
        if ((moment.orders >> order & 1) && moment.seconds[order] != moment.seconds[first]) {
            seen |= SEEN_TWO_READINGS;
        }
    }
    int64_t ticks = 0;
    if (!moment_as_ticks(&moment, first, NANOSECONDS_PER_SECOND, &ticks)) {
        seen |= SEEN_DISTANT_TIME;
    }
    return (Spelling){moment.orders, seen};
}

static bool is_short_integer(TextField field) {
    uint64_t value = 0;
    return field.length <= DIGITS_IN_ANY_FLOAT && field_as_digits(field, &value) &&
           (*field.text != '0' || field.length == 1);
}

Spelling spelling_as_number(TextField field) {
    return is_short_integer(field) ? (Spelling){FITS_NUMBER, SEEN_VALUE}
                                   : spell_number(field, false);
}

Spelling spelling_as_time(TextField field) {
    return spell_time(field, false);
}

Spelling spelling_of(TextField field) {
    if (is_short_integer(field)) {
        return (Spelling){FITS_NUMBER, SEEN_VALUE};
    }
    if (field.length == 0 || is_null_word(field)) {
        return NO_SPELLING;
    }
    Spelling time = spell_time(field, true);
    if (time.fits) {
        return time;
    }
    if (isalpha((unsigned char)*field.text) && !field_is_among(field, "inf infinity")) {
        return (Spelling){field_is_among(field, "true false") ? FITS_BOOL : 0, SEEN_VALUE};
    }
    return is_code(field) ? (Spelling){0, SEEN_VALUE} : spell_number(field, true);
}

Spelling spelling_join(Spelling a, Spelling b) {
    Spelling both = {a.fits & b.fits, a.seen | b.seen};
    if (both.seen & SEEN_LONG_INTEGER) {
        both.fits &= both.seen & SEEN_POINT_FRACTION ? ~FITS_POINT : ~0;
        both.fits &= both.seen & SEEN_COMMA_FRACTION ? ~FITS_COMMA : ~0;
    }
    if ((both.seen & SEEN_NANOSECONDS) && (both.seen & SEEN_DISTANT_TIME)) {
        both.fits = 0;
    }
    return both;
}
