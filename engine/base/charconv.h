/* std::to_chars and std::from_chars, for C: exact, quick, and deaf to the locale. */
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
size_t format_uint64(char *destination, uint64_t value);
size_t format_fp32(char *destination, float value);
size_t format_fp64(char *destination, double value);

typedef enum { PARSE_OK, PARSE_MALFORMED, PARSE_OUT_OF_RANGE } ParseStatus;

/* The number must take up the whole text. */
ParseStatus parse_int64(const char *text, size_t length, int64_t *value);
ParseStatus parse_uint64(const char *text, size_t length, uint64_t *value);
ParseStatus parse_fp32(const char *text, size_t length, float *value);
ParseStatus parse_fp64(const char *text, size_t length, double *value);

#ifdef __cplusplus
}
#endif
