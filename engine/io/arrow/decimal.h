/* Arrow's decimals: a little-endian integer of 4 to 32 bytes, over a power of ten. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The integer alone. False if it is past int64. */
bool decimal_as_integer(const void *bytes, size_t size, int64_t *integer);

/* The nearest double, which is what the decimal would give as text. */
double decimal_as_double(const void *bytes, size_t size, int scale, bool *has_rounded);
