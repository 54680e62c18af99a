/* Putting results together. */
#pragma once

#include "engine/cpu/support/slots.h"
#include "engine/cpu/support/sort.h"
#include "engine/matrix/draft.h"

/* Adds and writes whichever row components suit the entries' ascending coordinates. */
bool draft_rows_from_keys(Run *run, Draft *draft, const uint64_t *keys);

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
