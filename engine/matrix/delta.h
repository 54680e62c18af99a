/* A delta is what turns one compressed matrix into the next: a sorted list of edits, and the rows
 * and columns that go in among the old. Each edit knows its slot in the old matrix, so any one
 * component can be merged without the others.
 *
 * A delta may lie on an earlier one, and then stands for both. Such a stack is kept short by
 * joining deltas of like size, so that an edit is copied only a logarithmic number of times. Deltas
 * are immutable and reference-counted. Making them needs a run on the host. */
#pragma once

#include "engine/base/insertions.h"
#include "engine/matrix/view.h"

typedef struct {
    uint32_t row; /* In the new matrix. */
    uint32_t col;
    uint64_t slot : 62; /* The old entry's, or that of the one after where it would be. */
    uint64_t had_entry : 1;
    uint64_t has_entry : 1;
    int64_t shift; /* Entries gained by the edits before this one. */
} Edit;

/* Edits are in the order of their keys. */
PORTABLE uint64_t entry_key(uint32_t row, uint32_t col) {
    return (uint64_t)row << 32 | col;
}

/* One more edit stands at the end of each list, with the whole shift. */
PORTABLE Edit closing_edit(int64_t shift) {
    Edit edit = {NO_INDEX, NO_INDEX, UINT64_MAX >> 2, 0, 0, shift};
    return edit;
}

/* Of the matrix that a delta starts from. */
typedef struct {
    uint32_t rows;
    uint32_t cols;
    uint64_t entries;
    bool wide_offsets;
    Scalar iso_value; /* Its type is the matrix's, also if that is not iso. */
} DeltaOrigin;

typedef struct {
    DeltaOrigin origin;
    uint64_t count;
    const Edit *edits;
    const void *values; /* One for each edit. */
    Insertions rows;
    Insertions cols;
} DeltaView;

typedef struct Delta {
    int references;
    struct Delta *earlier;
    DeltaView host;
    Buffer *edits;
    Buffer *values;
    Buffer *rows; /* NULL if none is new, and likewise `cols`. */
    Buffer *cols;
} Delta;

/* The arrays of a delta that is being made. */
typedef struct {
    Edit *edits;
    void *values;
    uint32_t *rows;
    uint32_t *cols;
} DeltaArrays;

/* With the origin and the counts of `shape`. The caller fills the arrays. */
Delta *delta_allocate(Run *run, DeltaView shape, DeltaArrays *arrays);

/* Both take NULL. */
Delta *delta_retain(Delta *delta);
void delta_release(Delta *delta);

/* The stack that a single delta makes with the one before it, which may be NULL. */
Delta *delta_push(Run *run, Delta *stack, Delta *delta);

/* A single delta that does what the stack does. */
Delta *delta_flatten(Run *run, Delta *stack);

/* The edits and new vertices of a whole stack, and their bytes. Both take NULL. */
uint64_t delta_size(const Delta *stack);
uint64_t delta_bytes(const Delta *stack);

/* A single delta on the run's device. Its values are brought only if they are asked for. */
bool delta_view(Run *run, const Delta *delta, bool reads_values, DeltaView *view);

static inline void delta_cleanup(Delta **variable) {
    delta_release(*variable);
}

#define SCOPED_DELTA CLEANUP(delta_cleanup) Delta
