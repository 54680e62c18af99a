/* Room for one whole row of a product, of which only the best entries are passed on. */
#pragma once

#include "engine/backend/registry.h"
#include "engine/cpu/products/accumulator.h"

typedef struct {
    KeepPerRow keep;
    uint32_t *indices;
    void *values;
    uint8_t *is_kept;
    uint64_t *keys;
    uint64_t *slots;
} KeptRow;

/* It must be freed even if this fails. */
bool kept_row_allocate(Run *run, KeptRow *row, const RowProduct *product, KeepPerRow keep);
void kept_row_free(KeptRow *row);

/* As accumulator_write, for a piece that is a whole row. */
uint32_t kept_row_write(const KeptRow *row, Accumulator *accumulator, RowPiece piece,
                        uint32_t *indices, void *values);
