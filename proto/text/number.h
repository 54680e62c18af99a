/* Numbers as text, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_NUMBER_LENGTH = 32 };

/* Each writes at most MAX_NUMBER_LENGTH bytes, unterminated, and returns how many. A float gets
 * the shortest digits that read back to the same bits. */
size_t format_int64(char *destination, int64_t value);
size_t format_fp32(char *destination, float value);
size_t format_fp64(char *destination, double value);

/* False unless the whole text is one number in range. */
bool parse_int64(const char *text, size_t length, int64_t *value);
bool parse_fp64(const char *text, size_t length, double *value);

#ifdef __cplusplus
}
#endif
