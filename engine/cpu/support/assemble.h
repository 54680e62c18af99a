/* Putting results together. */
#pragma once

#include "engine/cpu/support/slots.h"
#include "engine/cpu/support/sort.h"

/* A result that is being written: the matrix, and the addresses of the components that it has. */
typedef struct {
    Matrix *matrix;
    void *offsets;
    uint32_t *indices;
    uint8_t *bitmap;
    void *values;
} Draft;

static inline void draft_discard(Draft *draft) {
    matrix_release(draft->matrix);
}

#define SCOPED_DRAFT CLEANUP(draft_discard) Draft

/* What a result holds: values of `iso_value`'s type, or that value alone. */
typedef struct {
    bool valued;
    Scalar iso_value;
} Content;

static inline Content content_valued(Type type) {
    return (Content){true, scalar_cast(scalar_bool(true), type)};
}

/* Of a view that was opened with READ_VALUES. */
static inline Content content_of(const View *view) {
    return view->values ? content_valued(view->type) : (Content){false, view->iso_value};
}

/* A bitmap or full matrix, with nothing written. A bitmap's entries are left to be counted. */
bool draft_dense(Run *run, Draft *draft, Format format, uint32_t rows, uint32_t cols,
                 Content content);

/* A sparse matrix with indices and values, but as yet no offsets. */
bool draft_entries(Run *run, Draft *draft, uint32_t rows, uint32_t cols, uint64_t entries,
                   Content content);

/* Adds offsets, still to be written, for the rows that `like` stores; all rows if it is NULL. */
bool draft_offsets(Run *run, Draft *draft, const Matrix *like);

/* Adds and writes whichever row components suit the entries' ascending coordinates. */
bool draft_rows_from_keys(Run *run, Draft *draft, const uint64_t *keys);

/* A new reference to the matrix. */
Matrix *draft_finish(Draft *draft);

/* The same for a bitmap, which becomes full if it lacks nothing. */
Matrix *draft_finish_bitmap(Draft *draft, uint64_t entries);

/* What stands for a slot's value in a sort: the value if it fits, and otherwise the slot. */
static inline uint64_t payload_of(const View *view, uint64_t slot) {
    uint64_t payload = 0;
    size_t size = type_size(view->type);
    if (size > sizeof payload) {
        return slot;
    }
    value_copy(&payload, 0, view->values, slot, size);
    return payload;
}

/* A compressed matrix from sorted, distinct coordinates, with the payloads of `source`'s slots. */
Matrix *assemble_keyed(Run *run, const Keyed *keyed, uint32_t rows, uint32_t cols,
                       const View *source);

/* The slots whose byte in `keep` is 1: hypersparse if the matrix is, and otherwise sparse. */
Matrix *assemble_kept(Run *run, Matrix *matrix, const uint8_t *keep);

/* A vector over all rows, from a bitmap or full one with a slot for each that `rows` stores. */
Matrix *assemble_by_row(Run *run, Matrix *by_position, const View *rows);
