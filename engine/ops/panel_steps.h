/* Choosing panels, and cutting a masked product into pairs of them. */
#pragma once

#include "engine/algebra/semiring.h"
#include "engine/ops/panels.h"
#include "engine/parallel/step.h"

/* Whether each panel holds one of the rows. `cuts` has each one's first row. */
DECLARE_STEP(flag_panels, Run *run, WantedRows list, const uint32_t *cuts, uint32_t count,
             uint8_t *flags);

/* Of a sparse pattern's entries in some columns, at most so many from the `first`. */
typedef struct {
    Span cols;
    uint64_t first;
    uint64_t most;
} MaskWindow;

/* Makes them a sparse pattern with its columns numbered from 0, which is NULL if there are none.
 * `total` is on the host, and counts all the entries in those columns. */
DECLARE_STEP(cut_mask_block, Run *run, Matrix *mask, MaskWindow window, Matrix **block,
             uint64_t *total);

/* Values, and a flag for each that exists. */
typedef struct {
    void *values;
    uint8_t *present;
} PartialSums;

/* Adds a dense vector. */
DECLARE_STEP(add_row_sums, Run *run, Matrix *dense, Monoid monoid, PartialSums sums);

/* Writes each entry of a block's compressed product to the slot that it has in the mask. */
DECLARE_STEP(place_block_entries, Run *run, Matrix *product, uint32_t first_col, Matrix *mask,
             PartialSums sums);

/* `count` is on the host. */
DECLARE_STEP(count_flags, Run *run, const uint8_t *flags, uint64_t length, uint64_t *count);
