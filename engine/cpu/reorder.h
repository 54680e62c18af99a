/* Reorderings that the products plan with. */
#pragma once

#include "engine/backend/backend.h"
#include "engine/ops/degree_order.h"

/* The transpose of a compressed pattern, each entry valued by its slot in the original. Cached. */
Matrix *transposed_slots(Run *run, Matrix *pattern);

/* A value of transposed_slots: 32 bits where they suffice. */
static inline uint64_t original_slot(const View *transposed, uint64_t slot) {
    return transposed->type == TYPE_INT32 ? ((const uint32_t *)transposed->values)[slot]
                                          : ((const uint64_t *)transposed->values)[slot];
}
