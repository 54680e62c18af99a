// A product by rows. They go in batches that bound the scratch, and with `keep` a batch is cut down
// to its best entries before the next begins.
#include <math.h>

#include "cuda/mxm/mxm.cuh"
#include "cuda/mxm/rows/rows.cuh"
#include "cuda/structure/structure.cuh"

constexpr uint64_t MOST_SCRATCH_BYTES = uint64_t{8} << 30;
constexpr uint64_t BUDGET_PER_SCRATCH = 4;
constexpr uint64_t EXPANDED_TERM_BYTES = 64;
constexpr uint64_t KEPT_ENTRY_BYTES = 64; // The widest, while the stack of batches is growing.
constexpr uint64_t SORTED_TERM_BYTES = 2 * sizeof(uint32_t); // A class is at worst half full.

static uint64_t batch_bytes(uint64_t budget) {
    return min_u64(MOST_SCRATCH_BYTES, budget / BUDGET_PER_SCRATCH);
}

// Fewer, larger batches are quicker, so a product whose result stays small takes half of what is
// free. A deterministic one does not, since where a batch ends can change its bits.
static uint64_t batch_limit(const Run *run, const Product *product) {
    uint64_t budget = run->device->budget;
    uint64_t used = min_u64(__atomic_load_n(&run->device->used, __ATOMIC_RELAXED), budget);
    uint64_t spare = (budget - used) / 2;
    uint64_t kept = product->a->stored_rows * min_u64(product->keep.count, product->b->cols);
    bool stays_small = kept > 0 && kept <= spare / KEPT_ENTRY_BYTES;
    if (!stays_small || product->deterministic) {
        return batch_bytes(budget);
    }
    return max_u64(batch_bytes(budget), min_u64(spare, MOST_SCRATCH_BYTES));
}

uint64_t cuda_mxm_rows_scratch_bytes(const KernelQuery *query) {
    double of_terms =
        fmin(query->terms * SORTED_TERM_BYTES, static_cast<double>(batch_bytes(query->budget)));
    return query->entries * sizeof(uint64_t) + static_cast<uint64_t>(of_terms);
}

static Array<uint64_t> count_terms(Run *run, View a, View b) {
    Array<uint64_t> counts(run, a.slots + 1);
    uint64_t *count = counts.data();
    for_each(run, counts.size(), [=] __device__(uint64_t slot) {
        Span row = slot < a.slots ? view_row(&b, a.indices[slot]) : Span{};
        count[slot] = row.end - row.begin;
    });
    exclusive_sum(run, count, counts.size());
    return counts;
}

// Whether long rows are spread so thinly that most of their windows would hold next to nothing.
static bool windows_are_sparse(Run *run, RowOperands operands, uint64_t terms) {
    constexpr uint64_t FEW_WINDOWS = 8;
    constexpr uint64_t WINDOW_COST = 512; // In terms of `expand`.
    uint64_t windows = divide_up(operands.b.cols, WINDOW_COLUMNS);
    if (windows <= FEW_WINDOWS) {
        return false;
    }
    uint64_t visited = sum_each(run, operands.a.stored_rows, [=] __device__(uint64_t position) {
        uint64_t of_row = operands.terms_of_row(position);
        return of_row > MOST_SORTED ? min_u64(windows, of_row) : 0;
    });
    return visited > terms / WINDOW_COST;
}

static bool must_expand(Run *run, const Product *product, const RowOperands &operands,
                        uint64_t terms) {
    bool has_atomic = type_size(product->signature.output) <= MAX_ATOMIC_BYTES;
    bool order_matters = product->deterministic && !signature_sums_atomically(product->signature);
    return !has_atomic || order_matters || product->a->rows == 1 ||
           windows_are_sparse(run, operands, terms);
}

// The scratch that a row takes.
struct RowCost {
    bool expands;
    uint64_t dropped_entry_bytes; // Zero if the rows are kept whole.

    __host__ __device__ uint64_t most_for_term() const {
        return expands ? EXPANDED_TERM_BYTES : SORTED_TERM_BYTES + dropped_entry_bytes;
    }

    __device__ uint64_t of(uint64_t terms, uint32_t cols) const {
        return expands || terms <= MOST_SORTED ? terms * most_for_term()
                                               : min_u64(terms, cols) * dropped_entry_bytes;
    }
};

static Array<uint64_t> bytes_before_rows(Run *run, RowOperands operands, RowCost cost) {
    Array<uint64_t> sums(run, operands.a.stored_rows + uint64_t{1});
    uint64_t *bytes = sums.data();
    for_each(run, sums.size(), [=] __device__(uint64_t position) {
        bool is_row = position < operands.a.stored_rows;
        bytes[position] = is_row ? cost.of(operands.terms_of_row(position), operands.b.cols) : 0;
    });
    exclusive_sum(run, bytes, sums.size());
    return sums;
}

// As many rows from `first` as stay within the limit, and at least one.
static RowBatch next_batch(Run *run, RowOperands operands, const uint64_t *bytes_before,
                           uint64_t first, uint64_t limit) {
    Array<RowBatch> result(run, 1);
    RowBatch *batch = result.data();
    for_each(run, 1, [=] __device__(uint64_t) {
        uint64_t beyond = lower_bound_u64(bytes_before, first + 2, operands.a.stored_rows + 1ULL,
                                          bytes_before[first] + limit + 1);
        *batch = {{first, beyond - 1},
                  {operands.terms_before_row(first), operands.terms_before_row(beyond - 1)}};
    });
    return read_back(run, batch);
}

// The batches so far, one below the other.
struct Stack {
    Array<uint64_t> offsets;
    Array<uint32_t> indices;
    Array<char> values;
    uint64_t entries = 0;
};

static void make_room(Run *run, Stack &stack, uint64_t room, size_t value_size) {
    Array<uint32_t> indices(run, room);
    copy_on_device(run, indices.data(), stack.indices.data(), stack.entries * sizeof(uint32_t));
    stack.indices = std::move(indices);
    Array<char> values(run, room * value_size);
    copy_on_device(run, values.data(), stack.values.data(), stack.entries * value_size);
    stack.values = std::move(values);
}

static void push_batch(Run *run, Stack &stack, RowBatch batch, Matrix *rows) {
    View part = view_of(run, rows, READ_ENTRIES);
    size_t size = type_size(part.type);
    uint64_t before = stack.entries;
    if (before + part.slots > stack.indices.size()) {
        make_room(run, stack, before + before / 2 + part.slots, size);
    }
    if (!ok(run)) {
        return;
    }
    uint64_t *offsets = stack.offsets.data() + batch.rows.begin;
    for_each(run, batch.row_count() + 1,
             [=] __device__(uint64_t row) { offsets[row] = before + view_offset(&part, row); });
    copy_on_device(run, stack.indices.data() + before, part.indices, part.slots * sizeof(uint32_t));
    copy_on_device(run, stack.values.data() + before * size, part.values, part.slots * size);
    stack.entries += part.slots;
}

static OwnedMatrix stacked_matrix(Run *run, Stack &stack, const RowOperands &operands) {
    Type type = operands.signature.output;
    make_room(run, stack, stack.entries, type_size(type));
    OwnedMatrix matrix =
        matrix_with_offsets(run, type, operands.b.cols, stack.offsets, stack.entries);
    if (matrix) {
        matrix->components[COMPONENT_INDICES] = stack.indices.release();
        matrix->components[COMPONENT_VALUES] = stack.values.release();
    }
    return matrix;
}

// A row for each of A's stored rows.
static OwnedMatrix multiply_stored_rows(Run *run, const Product *product,
                                        const RowOperands &operands, uint64_t terms) {
    KeepPerRow keep = product->keep;
    RowCost cost = {must_expand(run, product, operands, terms),
                    keep.count ? sizeof(uint32_t) + type_size(product->signature.output) : 0};
    auto multiply = [&](RowBatch batch) {
        OwnedMatrix rows = cost.expands
                               ? expand_rows(run, operands, batch)
                               : accumulate_rows(run, operands, batch, product->accumulator);
        if (keep.count && ok(run)) {
            rows.reset(cuda_top_per_row(run, rows.get(), keep.count, keep.ascending));
        }
        return rows;
    };

    uint64_t rows = operands.a.stored_rows;
    uint64_t limit = batch_limit(run, product);
    if (terms <= limit / cost.most_for_term()) {
        return multiply({{0, rows}, {0, terms}});
    }
    Array<uint64_t> bytes_before = bytes_before_rows(run, operands, cost);
    Stack stack = {Array<uint64_t>(run, rows + 1), {}, {}};
    for (uint64_t first = 0; first < rows && run_continues(run);) {
        RowBatch batch = next_batch(run, operands, bytes_before.data(), first, limit);
        if (batch.row_count() == rows) {
            return multiply(batch);
        }
        run_progress(run, static_cast<double>(batch.terms.begin) / static_cast<double>(terms));
        run->progress_depth++;
        push_batch(run, stack, batch, multiply(batch).get());
        run->progress_depth--;
        first = batch.rows.end;
    }
    return stacked_matrix(run, stack, operands);
}

Matrix *cuda_mxm_rows(Run *run, const Product *product) {
    Matrix *a = product->a;
    Slots slots(run, a, READ_ENTRIES);
    RowOperands operands = {product->signature,
                            slots.view,
                            view_of(run, product->b, READ_ENTRIES | READ_LOOKUP),
                            view_of(run, product->mask, READ_PATTERN | READ_LOOKUP),
                            product->mask != nullptr,
                            product->complement,
                            nullptr};
    Array<uint64_t> terms_before = count_terms(run, operands.a, operands.b);
    operands.terms_before = terms_before.data();
    uint64_t terms = ok(run) ? read_back(run, operands.terms_before + a->entries) : 0;
    if (!ok(run)) {
        return nullptr;
    }
    if (product->reduce != REDUCE_NONE) {
        OwnedMatrix sums = sum_terms_by_slot(run, operands, a, terms);
        *product->is_partial = true;
        return finished(run, sums);
    }
    OwnedMatrix result = multiply_stored_rows(run, product, operands, terms);
    if (ok(run)) {
        matrix_take_rows(result.get(), a);
    }
    return finished(run, result);
}
