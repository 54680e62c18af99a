/* std::from_chars, for C: exact, quick, and deaf to the locale. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { REAL_OK, REAL_MALFORMED, REAL_OUT_OF_RANGE } RealStatus;

/* The number must take up all of [begin, end). `single` rounds it once, to a float. */
RealStatus real_from_chars(const char *begin, const char *end, bool single, double *value);

#ifdef __cplusplus
}
#endif
