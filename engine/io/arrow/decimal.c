#include "engine/io/arrow/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/charconv.h"
#include "engine/base/portable.h"

enum { MOST_LIMBS = 8, GROUP_DIGITS = 9, GROUP = 1000000000, MOST_DIGITS = 9 * GROUP_DIGITS };

/* The powers of ten that a double holds exactly. */
static const double EXACT_POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A double gives back any number of DBL_DIG digits. */
static const int64_t PAST_SAFE_DIGITS = 1000000000000000;

/* Extends the sign over all the limbs, and returns whether it is negative. */
static bool read_limbs(const void *bytes, size_t size, uint32_t limbs[MOST_LIMBS]) {
    bool is_negative = ((const unsigned char *)bytes)[size - 1] >> 7;
    memset(limbs, is_negative ? 0xff : 0, MOST_LIMBS * sizeof *limbs);
    memcpy(limbs, bytes, size);
    return is_negative;
}

bool decimal_as_integer(const void *bytes, size_t size, int64_t *integer) {
    uint32_t limbs[MOST_LIMBS];
    read_limbs(bytes, size, limbs);
    memcpy(integer, limbs, sizeof *integer);
    for (int i = 2; i < MOST_LIMBS; i++) {
        if (limbs[i] != (*integer < 0 ? UINT32_MAX : 0)) {
            return false;
        }
    }
    return true;
}

static void negate(uint32_t limbs[MOST_LIMBS]) {
    uint64_t carry = 1;
    for (int i = 0; i < MOST_LIMBS; i++) {
        carry += (uint32_t)~limbs[i];
        limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

/* Writes the digits backwards from `end`, using up the limbs. Returns where they start. */
static char *write_digits(uint32_t limbs[MOST_LIMBS], char *end) {
    int used = MOST_LIMBS;
    do {
        uint64_t remainder = 0;
        for (int i = used - 1; i >= 0; i--) {
            remainder = remainder << 32 | limbs[i];
            limbs[i] = remainder / GROUP;
            remainder %= GROUP;
        }
        for (int digit = 0; digit < GROUP_DIGITS; digit++, remainder /= 10) {
            *--end = (char)('0' + remainder % 10);
        }
        while (used > 0 && limbs[used - 1] == 0) {
            used--;
        }
    } while (used > 0);
    return end;
}

/* Whether the magnitude, written with as many significant digits as these, has these. */
static bool keeps_digits(double magnitude, const char *start, const char *end) {
    while (start < end && *start == '0') {
        start++;
    }
    while (start < end && end[-1] == '0') {
        end--;
    }
    int count = (int)(end - start);
    if (count <= DBL_DIG || count > DBL_DECIMAL_DIG) {
        return count <= DBL_DIG;
    }
    char written[2 * DBL_DECIMAL_DIG];
    snprintf(written, sizeof written, "%.*e", count - 1, magnitude);
    return written[0] == start[0] && strncmp(written + 2, start + 1, count - 1) == 0;
}

double decimal_as_double(const void *bytes, size_t size, int scale, bool *has_rounded) {
    int64_t integer = 0;
    if (decimal_as_integer(bytes, size, &integer) && integer > -PAST_SAFE_DIGITS &&
        integer < PAST_SAFE_DIGITS && scale >= 0 && scale < (int)COUNT_OF(EXACT_POWERS)) {
        return (double)integer / EXACT_POWERS[scale];
    }
    uint32_t limbs[MOST_LIMBS];
    bool is_negative = read_limbs(bytes, size, limbs);
    if (is_negative) {
        negate(limbs);
    }
    char text[MOST_DIGITS + 1 + MAX_NUMBER_LENGTH];
    char *end = text + MOST_DIGITS;
    const char *start = write_digits(limbs, end);
    *end++ = 'e';
    end += format_int64(end, -(int64_t)scale);
    double magnitude = 0;
    if (parse_fp64(start, end - start, &magnitude) != PARSE_OK) {
        magnitude = scale < 0 ? INFINITY : 0;
    }
    *has_rounded = *has_rounded || !keeps_digits(magnitude, start, text + MOST_DIGITS);
    return is_negative ? -magnitude : magnitude;
}
