/* What a Matrix Market file says of itself above its sizes. */
#pragma once

#include "engine/io/formats/formats.h"

typedef enum { VALUES_PATTERN, VALUES_INTEGER, VALUES_REAL, VALUES_COMPLEX } MtxField;
typedef enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN } Symmetry;

typedef struct {
    bool is_array;
    MtxField values;
    Symmetry symmetry;
    Type type; /* Of its values, unless `type` is given. TYPE_AUTO for a plain pattern. */
} Banner;

/* A spreadsheet may have split or quoted a line. The last two make a no-break space. */
static const char SEPARATORS[] = " \t,;|\"\xc2\xa0";

/* Moves past the banner. Comments and a title may come before it, but no numbers. */
bool find_banner(Scanner *scanner, TextField *line, bool *titled);

/* With `keeps_type`, the type is the one that the file declares, which may be narrower. */
bool read_banner(Scanner *head, TextField line, bool keeps_type, Banner *banner);
