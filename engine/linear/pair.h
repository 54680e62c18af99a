/* The two operands of ewise: what may stand beside what, and lining them up. */
#pragma once

#include "engine/linear/frame.h"
#include "engine/linear/typing.h"

/* The operands over the result's ids. */
typedef struct {
    Matrix *sides[2];
} MatchedPair;

static inline void pair_cleanup(MatchedPair *pair) {
    matrix_release(pair->sides[0]);
    matrix_release(pair->sides[1]);
}

#define SCOPED_PAIR CLEANUP(pair_cleanup) MatchedPair

static inline bool has_every_entry(const Matrix *matrix) {
    return format_is_dense(matrix->format) && matrix->entries == matrix_slots(matrix);
}

bool check_pair(const LinearJob *job, Error *error);

/* The kind, ids and extent of the result, but not its type. */
Foresight foresee_pair(const LinearJob *job);

/* About how many the two sides have together, once they are lined up. */
double pair_entries(const LinearJob *job);

/* Fills in the frame and the pair. Entries that the mask rules out meet nothing. */
bool match_pair(Run *run, const LinearJob *job, const Typing *typing, Frame *frame,
                MatchedPair *pair);
