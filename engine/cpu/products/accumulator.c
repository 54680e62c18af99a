#include "engine/cpu/products/accumulator.h"

#include "engine/cpu/sort.h"
#include "engine/cpu/support/slots.h"

/* If one column in this many has an entry, reading the table through is quicker than sorting. */
enum { CROWDED = 8 };

Accumulator *accumulator_create(Pool *pool, const RowProduct *product) {
    Accumulator *accumulator = pool_zeroed(pool, 1, sizeof *accumulator);
    if (!accumulator) {
        return NULL;
    }
    uint64_t cells = product->widest_row;
    uint64_t table_size = product->is_direct ? product->b.cols : row_hash_cells((uint32_t)cells);
    accumulator->product = product;
    accumulator->pacer.run = pool->run;
    accumulator->table = pool_zeroed(pool, table_size, sizeof(uint32_t));
    accumulator->columns = pool_allocate(pool, cells + 1, sizeof(uint32_t));
    accumulator->spare = pool_allocate(pool, cells, sizeof(uint32_t));
    Type type = product->arithmetic.signature.output;
    accumulator->sums = pool_allocate(pool, cells, type_size(type));
    if (type_is_inexact(type) && product->longest_sum > PLAIN_SUM_TERMS) {
        accumulator->lost = pool_allocate(pool, cells, type_size(type));
    }
    if (product->keep.count > 0) {
        accumulator->whole_indices = pool_allocate(pool, cells, sizeof(uint32_t));
        accumulator->whole_values = pool_allocate(pool, cells, type_size(type));
        accumulator->is_kept = pool_allocate(pool, cells, 1);
        accumulator->best.keys = pool_allocate(pool, product->keep.count, sizeof(uint64_t));
        accumulator->best.slots = pool_allocate(pool, product->keep.count, sizeof(uint64_t));
    }
    return failed(&pool->run->error) ? NULL : accumulator;
}

/* The place in the table that has the column, or would have. */
static ALWAYS_INLINE uint32_t *find_column(const Accumulator *accumulator, bool is_direct,
                                           uint32_t col) {
    uint32_t *table = accumulator->table;
    if (is_direct) {
        return &table[col];
    }
    uint32_t place = hash_cell(col, accumulator->hash_secret, accumulator->hash_mask + (uint64_t)1);
    while (table[place] && accumulator->columns[table[place] - 1] != col) {
        place = (place + 1) & accumulator->hash_mask;
    }
    return &table[place];
}

/* Gives each of these columns a cell, with no branch on whether it has one. */
static ALWAYS_INLINE void admit_columns(Accumulator *shared, bool is_direct, const uint32_t *cols,
                                        uint64_t count, uint32_t *cells) {
    Accumulator accumulator = *shared;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t col = cols[i];
        uint32_t *place = find_column(&accumulator, is_direct, col);
        uint32_t found = *place;
        uint32_t is_new = found == 0;
        accumulator.columns[accumulator.count] = col;
        accumulator.count += is_new;
        found |= accumulator.count & -is_new;
        *place = found;
        cells[i] = found - 1;
    }
    shared->count = accumulator.count;
}

/* `scaling` has the entry of A and the sums, or is NULL if only the columns are wanted. */
static void add_row_of_b(Accumulator *accumulator, Span row, const Scaling *scaling) {
    const RowProduct *product = accumulator->product;
    uint32_t cells[BATCH];
    for (uint64_t begin = row.begin; begin < row.end; begin += BATCH) {
        Span batch = {begin, min_u64(begin + BATCH, row.end)};
        uint32_t known = accumulator->count;
        const uint32_t *cols = product->b.indices + begin;
        if (product->is_direct) {
            admit_columns(accumulator, true, cols, span_length(batch), cells);
        } else {
            admit_columns(accumulator, false, cols, span_length(batch), cells);
        }
        if (scaling) {
            Scaling of_batch = *scaling;
            of_batch.second = batch;
            of_batch.cells = cells;
            of_batch.fresh = (Span){known, accumulator->count};
            product->arithmetic.loops->add_scaled(&product->arithmetic, &of_batch);
        }
    }
}

static void accumulate(Accumulator *accumulator, RowPiece piece, bool with_values) {
    const RowProduct *product = accumulator->product;
    const View *b = &product->b;
    accumulator->count = 0;
    if (!product->is_direct) {
        uint64_t most = min_u64(piece.products, product->widest_row);
        accumulator->hash_secret = b->hash_secret;
        accumulator->hash_mask = (uint32_t)(row_hash_cells((uint32_t)most) - 1);
    }
    Span a_row = view_stored_row(&product->a, piece.position);
    Scaling scaling = {.row = view_row_at(&product->a, piece.position),
                       .sums = accumulator->sums,
                       .lost = span_length(a_row) > PLAIN_SUM_TERMS ? accumulator->lost : NULL};
    for (uint64_t slot = a_row.begin; slot < a_row.end; slot++) {
        Span row = view_row(b, product->a.indices[slot]);
        if (span_length(piece.cols) < b->cols) {
            row.begin = lower_bound_u32(b->indices, row.begin, row.end, (uint32_t)piece.cols.begin);
            row.end = lower_bound_u32(b->indices, row.begin, row.end, (uint32_t)piece.cols.end);
        }
        scaling.first = slot;
        add_row_of_b(accumulator, row, with_values ? &scaling : NULL);
        if (!pacer_continues(&accumulator->pacer, span_length(row) + 1)) {
            return;
        }
    }
}

static void clear_table(Accumulator *accumulator) {
    if (!accumulator->product->is_direct) {
        memset(accumulator->table, 0, ((size_t)accumulator->hash_mask + 1) * sizeof(uint32_t));
        return;
    }
    for (uint32_t cell = 0; cell < accumulator->count; cell++) {
        accumulator->table[accumulator->columns[cell]] = 0;
    }
}

/* For a mask row that is the shorter of the two: its columns are sought among the cells. One that
 * is found is marked in a bit that no column uses, and later searches pass it as they did before.
 */
static uint32_t list_by_marking(const Accumulator *accumulator, Span masked, uint32_t *listed) {
    const uint32_t mark = MAX_DIMENSION + 1;
    const RowProduct *product = accumulator->product;
    uint32_t *columns = accumulator->columns;
    for (uint64_t slot = masked.begin; slot < masked.end; slot++) {
        uint32_t found = *find_column(accumulator, product->is_direct, product->mask.indices[slot]);
        if (found) {
            columns[found - 1] |= mark;
        }
    }
    uint32_t count = 0;
    for (uint32_t cell = 0; cell < accumulator->count; cell++) {
        bool is_masked = columns[cell] & mark;
        columns[cell] &= ~mark;
        if (is_masked != product->complement) {
            listed[count++] = columns[cell];
        }
    }
    return count;
}

/* Lists the columns that the mask lets through, and returns their number. */
static uint32_t list_columns(const Accumulator *accumulator, RowPiece piece, uint32_t *listed) {
    const RowProduct *product = accumulator->product;
    if (!product->has_mask) {
        memcpy(listed, accumulator->columns, accumulator->count * sizeof *listed);
        return accumulator->count;
    }
    Span masked = view_row(&product->mask, view_row_at(&product->a, piece.position));
    if (!format_is_dense(product->mask.format) && span_length(masked) <= accumulator->count) {
        return list_by_marking(accumulator, masked, listed);
    }
    uint32_t count = 0;
    for (uint32_t cell = 0; cell < accumulator->count; cell++) {
        uint32_t col = accumulator->columns[cell];
        if ((view_find_in(&product->mask, masked, col) == NO_SLOT) == product->complement) {
            listed[count++] = col;
        }
    }
    return count;
}

static void list_in_order(const Accumulator *accumulator, RowPiece piece, uint32_t *listed) {
    const uint32_t *table = accumulator->table;
    const uint32_t *end = listed + accumulator->count;
    for (uint32_t col = (uint32_t)piece.cols.begin; listed < end; col++) {
        *listed = col;
        listed += table[col] != 0;
    }
}

static inline uint32_t cell_of(const Accumulator *accumulator, uint32_t col) {
    return *find_column(accumulator, accumulator->product->is_direct, col) - 1;
}

uint32_t accumulator_count(Accumulator *accumulator, RowPiece piece) {
    accumulate(accumulator, piece, false);
    uint32_t count = accumulator->product->has_mask
                         ? list_columns(accumulator, piece, accumulator->spare)
                         : accumulator->count;
    clear_table(accumulator);
    uint64_t most = accumulator->product->keep.count;
    return most > 0 ? min_u64(count, most) : count;
}

static uint32_t write_all(Accumulator *accumulator, RowPiece piece, uint32_t *indices,
                          void *values) {
    const RowProduct *product = accumulator->product;
    accumulate(accumulator, piece, values != NULL);
    uint32_t count = list_columns(accumulator, piece, indices);
    bool is_crowded = product->is_direct && count == accumulator->count &&
                      span_length(piece.cols) / CROWDED <= count;
    if (is_crowded) {
        list_in_order(accumulator, piece, indices);
    } else {
        sort_indices(indices, accumulator->spare, count, product->b.cols);
    }
    size_t size = type_size(product->arithmetic.signature.output);
    for (uint32_t i = 0; values && i < count; i++) {
        value_copy(values, i, accumulator->sums, cell_of(accumulator, indices[i]), size);
    }
    clear_table(accumulator);
    return count;
}

uint32_t accumulator_write(Accumulator *accumulator, RowPiece piece, uint32_t *indices,
                           void *values) {
    const RowProduct *product = accumulator->product;
    if (product->keep.count == 0) {
        return write_all(accumulator, piece, indices, values);
    }
    View whole = {.format = FORMAT_SPARSE,
                  .type = product->arithmetic.signature.output,
                  .indices = accumulator->whole_indices,
                  .values = accumulator->whole_values};
    uint32_t length = write_all(accumulator, piece, accumulator->whole_indices,
                                values ? accumulator->whole_values : NULL);
    Shortlist best = accumulator->best;
    best.count = min_u64(length, product->keep.count);
    if (!values) { /* All are tied. */
        memcpy(indices, whole.indices, best.count * sizeof *indices);
        return best.count;
    }
    shortlist_mark(best, &whole, (Span){0, length}, product->keep.ascending, &accumulator->pacer,
                   accumulator->is_kept);
    for (uint32_t slot = 0, out = 0; out < best.count; slot++) {
        if (accumulator->is_kept[slot]) {
            indices[out] = whole.indices[slot];
            scalar_store(view_value(&whole, slot), values, out++);
        }
    }
    return best.count;
}

uint32_t accumulator_sum(Accumulator *accumulator, RowPiece piece, Scalar *sum) {
    const RowProduct *product = accumulator->product;
    accumulate(accumulator, piece, true);
    uint32_t count = list_columns(accumulator, piece, accumulator->spare);
    /* The list is in the order of the cells, so its sums can be packed where they lie. */
    size_t size = type_size(product->arithmetic.signature.output);
    for (uint32_t i = 0; count < accumulator->count && i < count; i++) {
        uint32_t cell = cell_of(accumulator, accumulator->spare[i]);
        if (cell != i) {
            value_copy(accumulator->sums, i, accumulator->sums, cell, size);
        }
    }
    Signature signature = product->arithmetic.signature;
    *sum = values_fold(&signature.semiring, signature.output, accumulator->sums, NULL,
                       (Span){0, count});
    clear_table(accumulator);
    return count;
}
