/* Making matrices on the host, from loose entries. All of these need a run on the host. */
#pragma once

#include "engine/matrix/view.h"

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

/* Folds a repeat into the value that is kept, by a rule that gives one. False if a sum overflows,
 * or if one of whole numbers is rounded, as a count in fp32 would be from 2^24 on. */
bool duplicates_merge(Duplicates rule, Scalar *kept, Scalar later);

/* What is to be made of some entries. */
typedef struct {
    uint32_t rows;
    uint32_t cols;
    Type type;
    bool mirror; /* Each entry off the diagonal also stands for its transpose. */
    Duplicates duplicates;
    /* Under DUPLICATES_AUTO, equal numbers are refused too, since their sum may be meant. An entry
     * and the mirror of its transpose still merge. */
    bool repeats_may_count;
    bool sums_are_checked; /* Those of floats too, as by duplicates_merge. */
    /* A rank's part, which leaves out whichever of an entry and its mirror is not in `own_rows`. */
    bool is_part;
    Span own_rows;
} BuildShape;

typedef struct {
    uint64_t merged; /* Entries given that repeated an earlier one. */
    /* The entry whose repeats were refused, so that the caller can name it by its ids. */
    uint32_t conflict_row;
    uint32_t conflict_col;
    bool conflict_is_equal;
} BuildReport;

/* Entries in any order. The arrays come from memory_allocate. */
typedef struct {
    uint64_t count;
    uint32_t *row_of;
    uint32_t *col_of;
    void *values; /* NULL for a pattern, which builds an iso matrix of 1. */
} Triples;

/* Frees the arrays and zeroes the rest. */
void triples_free(Triples *triples);

/* A sparse or hypersparse matrix from pieces, taken in order. Either every piece with entries has
 * values, or none has. Frees the pieces' arrays, also when it fails or the run already has. Refused
 * repeats give STATUS_AMBIGUOUS, and an integer sum that overflows STATUS_INVALID. */
Matrix *matrix_build(Run *run, const BuildShape *shape, Triples *pieces, size_t count,
                     BuildReport *report);

/* The non-empty rows of a compressed matrix, in arrays from memory_allocate. */
typedef struct {
    uint32_t count;
    uint32_t *rows;   /* Ascending. */
    uint64_t *starts; /* The first slot of each. */
} RowIndex;

bool row_index_allocate(Run *run, RowIndex *index, uint32_t count);
void row_index_free(RowIndex *index);

#define SCOPED_ROW_INDEX CLEANUP(row_index_free) RowIndex

/* Gives a private matrix, whose format and entry count are set, its offsets and row list. */
bool matrix_set_rows(Run *run, Matrix *matrix, const RowIndex *index, bool force_wide_offsets);

/* Makes `row_hash` from a hypersparse matrix's row list. */
bool matrix_hash_rows(Run *run, Matrix *matrix, const uint32_t *row_list);

/* Among the stored rows of a compressed matrix. */
bool view_has_empty_row(const View *view);
