/* Making matrices on the host, from loose entries. Both functions need a run on the host. */
#pragma once

#include "engine/matrix/matrix.h"

/* X(constant, name) */
#define DUPLICATES_LIST(X)                                                                         \
    X(DUPLICATES_SUM, "sum")                                                                       \
    X(DUPLICATES_MIN, "min")                                                                       \
    X(DUPLICATES_MAX, "max")                                                                       \
    X(DUPLICATES_FIRST, "first")                                                                   \
    X(DUPLICATES_LAST, "last")                                                                     \
    X(DUPLICATES_ERROR, "error")

#define DUPLICATES_CONSTANT(constant, name) constant,
typedef enum {
    DUPLICATES_LIST(DUPLICATES_CONSTANT) DUPLICATES_COUNT,
    DUPLICATES_AUTO = DUPLICATES_COUNT /* Equal values merge; differing ones are refused. */
} Duplicates;
#undef DUPLICATES_CONSTANT

extern const char *const DUPLICATES_NAMES[DUPLICATES_COUNT];

/* Entries in any order. The arrays come from memory_allocate. */
typedef struct {
    uint32_t rows;
    uint32_t cols;
    uint64_t count;
    uint32_t *row_of;
    uint32_t *col_of;
    void *values; /* NULL for a pattern, which builds an iso matrix of 1. */
    Type type;
    bool mirror; /* Each entry off the diagonal also stands for its transpose. */
    Duplicates duplicates;
} Triples;

typedef struct {
    uint64_t merged; /* Entries given that repeated an earlier one. */
    /* The entry whose repeats were refused, so that the caller can name it by its ids. */
    uint32_t conflict_row;
    uint32_t conflict_col;
} BuildReport;

/* A sparse or hypersparse matrix. Frees the triples' arrays, also when it fails. Refused repeats
 * give STATUS_AMBIGUOUS. `report` may be NULL. */
Matrix *matrix_build(Run *run, Triples *triples, BuildReport *report);

/* The form in which a graph keeps a matrix: in `format` (chosen by density if FORMAT_AUTO), iso if
 * its values are all equal, with 64-bit offsets if forced or needed, and with no empty row in a
 * row list. Components that already suit are shared with `matrix`. Forcing FORMAT_FULL on a
 * matrix with absent entries is STATUS_INVALID. */
Matrix *matrix_settle(Run *run, Matrix *matrix, Format format, bool force_wide_offsets);
