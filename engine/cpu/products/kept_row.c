#include "engine/cpu/products/kept_row.h"

#include <string.h>

#include "engine/cpu/support/shortlist.h"
#include "engine/device/memory.h"

bool kept_row_allocate(Run *run, KeptRow *row, const RowProduct *product, KeepPerRow keep) {
    size_t value_size = type_size(product->arithmetic.signature.output);
    *row = (KeptRow){
        .keep = keep,
        .indices = memory_allocate(run, product->widest_row, sizeof *row->indices),
        .values = memory_allocate(run, product->widest_row, value_size),
        .is_kept = memory_allocate(run, product->widest_row, sizeof *row->is_kept),
        .keys = memory_allocate(run, keep.count, sizeof *row->keys),
        .slots = memory_allocate(run, keep.count, sizeof *row->slots),
    };
    return row->indices && row->values && row->is_kept && row->keys && row->slots;
}

void kept_row_free(KeptRow *row) {
    memory_free(row->indices);
    memory_free(row->values);
    memory_free(row->is_kept);
    memory_free(row->keys);
    memory_free(row->slots);
}

uint32_t kept_row_write(const KeptRow *row, Accumulator *accumulator, RowPiece piece,
                        uint32_t *indices, void *values) {
    uint32_t length =
        accumulator_write(accumulator, piece, row->indices, values ? row->values : NULL);
    uint32_t count = (uint32_t)min_u64(length, row->keep.count);
    if (!values) { /* All are tied. */
        memcpy(indices, row->indices, count * sizeof *indices);
        return count;
    }
    Type type = accumulator->product->arithmetic.signature.output;
    View whole = {.format = FORMAT_SPARSE, .type = type, .values = row->values};
    Shortlist best = {row->keys, row->slots, count};
    shortlist_fill(best, &whole, (Span){0, length}, row->keep.ascending, &accumulator->pacer);
    memset(row->is_kept, 0, length);
    for (uint32_t i = 0; i < count; i++) {
        row->is_kept[best.slots[i]] = 1;
    }
    for (uint32_t slot = 0, out = 0; out < count; slot++) {
        if (row->is_kept[slot]) {
            indices[out] = row->indices[slot];
            scalar_store(view_value(&whole, slot), values, out++);
        }
    }
    return count;
}
