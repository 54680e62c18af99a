// The loops for any signature: operators of one's own, the rarer types, and much of the generic
// rings' work. Operands are gathered into a batch, across rows where those are short. The batch is
// multiplied, and its products are summed by segments. Nothing here is compiled for more than the
// values' sizes.
#include <utility>

#include "engine/cpu/semiring/batch.h"

extern "C" {
#include "engine/cpu/semiring/pull_row.h"
}

namespace {

// A dense operand's row is read in place if it is this long, and is otherwise gathered with others.
constexpr uint64_t LONG_DENSE_ROW = 16;

// What a batch's multiply reads, with room for whatever is not read in place.
struct BatchFactors {
    const Arithmetic *arithmetic;
    int reads;
    FunctionInputs inputs = {};
    ValueBatch xs;
    ValueBatch ys;
    uint32_t is[BATCH];
    uint32_t ks[BATCH];
    uint32_t js[BATCH];
    ValueBatch products;

    explicit BatchFactors(const Arithmetic *of_product)
        : arithmetic(of_product), reads(semiring_reads(of_product->signature.semiring)) {
        inputs = {{&xs, &ys, is, ks, js}};
    }

    template <class Index> void gather_first(const Index *slots, uint32_t count) {
        if (reads & READS_X) {
            inputs.arrays[INPUT_X] = values_in_slots(arithmetic->first_view, slots, count, &xs);
        }
    }

    template <class Index> void gather_second(const Index *slots, uint32_t count) {
        if (reads & READS_Y) {
            inputs.arrays[INPUT_Y] = values_in_slots(arithmetic->second_view, slots, count, &ys);
        }
    }

    void take_first_from(uint64_t slot, uint32_t count) {
        if (reads & READS_X) {
            inputs.arrays[INPUT_X] = values_from(arithmetic->first_view, slot, count, &xs);
        }
    }

    void take_second_from(uint64_t slot, uint32_t count) {
        if (reads & READS_Y) {
            inputs.arrays[INPUT_Y] = values_from(arithmetic->second_view, slot, count, &ys);
        }
    }

    // One entry of the first operand, in that row, for the whole batch.
    void repeat_first(uint32_t row, uint64_t slot, uint32_t count) {
        if (reads & READS_X) {
            inputs.arrays[INPUT_X] = value_repeated(arithmetic->first_view, slot, count, &xs);
        }
        if (reads & READS_POSITION) {
            position_repeated(row, count, is);
            position_repeated(arithmetic->first_view->indices[slot], count, ks);
        }
    }

    void *multiply(uint32_t count) {
        batch_multiply(arithmetic->signature, inputs, count, &products);
        return &products;
    }
};

// Sums each segment of a batch's products into a cell of the result. A cell's segments follow one
// another, so only a batch's first can go on with a sum that has begun.
class SegmentedSums {
  public:
    // Every cell starts as the identity, and absent if `present` is not NULL.
    SegmentedSums(const Arithmetic *arithmetic, uint64_t cells, void *sums, uint8_t *present)
        : semiring_(arithmetic->signature.semiring), type_(arithmetic->signature.output),
          size_(type_size(type_)), sums_(sums), present_(present) {
        values_spread(&arithmetic->identity.as, size_, cells, sums);
        if (present) {
            memset(present, 0, cells);
        }
    }

    // The batch's products since the last segment, if there are any, belong to this cell.
    ALWAYS_INLINE void end_segment(uint64_t cell, uint32_t end) {
        cells_[count_] = cell;
        ends_[count_] = end;
        count_ += end > filled_;
        filled_ = end;
    }

    // Ends a batch that is not empty. Returns whether more products can change its last sum.
    bool add(void *products) {
        ValueBatch sums;
        batch_sum_segments(semiring_, type_, products, ends_, count_, &sums);
        if (cells_[0] == last_cell_) {
            batch_add(semiring_, type_, &sums, 1, &last_.sum.as, &last_.lost.as);
            memcpy(&sums, &last_.sum.as, size_);
        }
        if (cells_[count_ - 1] != last_cell_) {
            last_cell_ = cells_[count_ - 1];
            last_ = {scalar_load(type_, &sums, count_ - 1), scalar_zero(type_)};
        }
        values_scatter(&sums, size_, cells_, count_, sums_);
        if (uint8_t *present = present_) {
            for (uint32_t i = 0, count = count_; i < count; i++) {
                present[cells_[i]] = 1;
            }
        }
        count_ = filled_ = 0;
        return !sum_is_terminal(semiring_, last_.sum);
    }

  private:
    const Semiring &semiring_;
    Type type_;
    size_t size_;
    void *sums_;
    uint8_t *present_;
    uint32_t count_ = 0;
    uint32_t filled_ = 0;
    uint32_t ends_[BATCH + 1];
    uint64_t cells_[BATCH + 1];
    uint64_t last_cell_ = NO_SLOT;
    RunningSum last_ = {};
};

// A slot of each operand, which give a product if both are present.
struct SlotPair {
    uint64_t first;
    uint64_t second;
    uint32_t k;
    bool exists;
};

// Dot products, one after another, whose operands lie anywhere.
class Dots {
  public:
    Dots(const Arithmetic *arithmetic, uint64_t cells, void *sums, uint8_t *present)
        : factors_(arithmetic), sums_(arithmetic, cells, sums, present) {
    }

    // C[i,j], which goes to `cell`, has a SlotPair for each of the steps.
    template <class TermAt>
    ALWAYS_INLINE void add(uint64_t cell, uint32_t i, uint32_t j, Span steps, TermAt term_at) {
        while (steps.begin < steps.end) {
            uint32_t begin = count_;
            uint32_t count = count_;
            for (; steps.begin < steps.end && count < BATCH; steps.begin++) {
                SlotPair term = term_at(steps.begin);
                firsts_[count] = term.first;
                seconds_[count] = term.second;
                factors_.ks[count] = term.k;
                count += term.exists;
            }
            if (factors_.reads & (READS_I | READS_J)) {
                position_repeated(i, count - begin, factors_.is + begin);
                position_repeated(j, count - begin, factors_.js + begin);
            }
            count_ = count;
            sums_.end_segment(cell, count);
            if (count == BATCH && !flush()) {
                return;
            }
        }
    }

    // Returns whether more products can change the last sum.
    bool flush() {
        uint32_t count = std::exchange(count_, 0);
        factors_.gather_first(firsts_, count);
        factors_.gather_second(seconds_, count);
        return count == 0 || sums_.add(factors_.multiply(count));
    }

  private:
    BatchFactors factors_;
    SegmentedSums sums_;
    uint32_t count_ = 0;
    uint64_t firsts_[BATCH];
    uint64_t seconds_[BATCH];
};

void pull_constant(const Arithmetic *arithmetic, const Pull *pull) {
    PullRow row = pull_start(pull, PULL_ANY);
    for (uint64_t number = 0; number < span_length(pull->rows); number++) {
        pull_select(&row, number);
        uint64_t count = pull_count(&row, arithmetic->one_product_decides);
        scalar_store(sum_of_copies(&arithmetic->signature.semiring, arithmetic->constant, count),
                     pull->sums, number);
        pull->present[number] = count > 0;
    }
}

void pull_with_tests(const Arithmetic *arithmetic, const Pull *pull) {
    Dots dots(arithmetic, span_length(pull->rows), pull->sums, pull->present);
    PullRow row = pull_start(pull, PULL_ANY);
    for (uint64_t number = 0; number < span_length(pull->rows); number++) {
        pull_select(&row, number);
        dots.add(number, row.index, 0, row.slots, [&](uint64_t slot) {
            uint64_t col = pull_column(&row, slot);
            return SlotPair{slot, col, static_cast<uint32_t>(col), pull_meets(&row, slot, col)};
        });
    }
    dots.flush();
}

// The hardware's prefetcher loses a stream that is read in bursts.
ALWAYS_INLINE void read_ahead(const void *items, uint64_t first, size_t size) {
    constexpr size_t LINE_BYTES = 64;
    for (size_t offset = 0; offset < BATCH * size; offset += LINE_BYTES) {
        __builtin_prefetch(static_cast<const char *>(value_at(items, first, size)) + offset);
    }
}

// For a sparse A, a full x and no mask: every slot has a product, so A is read in place.
void pull_every_slot(const Arithmetic *arithmetic, const Pull *pull) {
    const View a = *pull->a;
    BatchFactors factors(arithmetic);
    SegmentedSums sums(arithmetic, span_length(pull->rows), pull->sums, pull->present);
    if (factors.reads & READS_J) {
        position_repeated(0, BATCH, factors.js);
    }
    uint64_t row = pull->rows.begin;
    uint64_t slot = max_u64(pull->slots.begin, view_offset(&a, row));
    uint64_t end = min_u64(pull->slots.end, view_offset(&a, pull->rows.end));
    while (slot < end) {
        auto count = static_cast<uint32_t>(min_u64(BATCH, end - slot));
        for (uint32_t filled = 0; filled < count;) {
            auto row_end = static_cast<uint32_t>(min_u64(view_offset(&a, row + 1) - slot, count));
            if (factors.reads & READS_I) {
                position_repeated(static_cast<uint32_t>(row), row_end - filled,
                                  factors.is + filled);
            }
            sums.end_segment(row - pull->rows.begin, row_end);
            filled = row_end;
            row += filled < count;
        }
        read_ahead(a.indices, slot + BATCH, sizeof *a.indices);
        if (a.values) {
            read_ahead(a.values, slot + BATCH, type_size(a.type));
        }
        factors.take_first_from(slot, count);
        factors.gather_second(a.indices + slot, count);
        factors.inputs.arrays[INPUT_K] = a.indices + slot;
        slot = sums.add(factors.multiply(count)) ? slot + count : view_offset(&a, row + 1);
    }
}

void pull(const Arithmetic *arithmetic, const Pull *task) {
    if (arithmetic->is_constant) {
        pull_constant(arithmetic, task);
    } else if (task->a->format == FORMAT_SPARSE && !task->x->bitmap && !task->mask) {
        pull_every_slot(arithmetic, task);
    } else {
        pull_with_tests(arithmetic, task);
    }
}

bool add_pairs(const Arithmetic *arithmetic, const Pairs *pairs, uint32_t count,
               RunningSum *running) {
    BatchFactors factors(arithmetic);
    factors.gather_first(pairs->first, count);
    factors.gather_second(pairs->second, count);
    for (uint32_t i = 0; (factors.reads & READS_POSITION) && i < count; i++) {
        factors.is[i] = pairs->first_row;
        factors.ks[i] = view_column(arithmetic->second_view, pairs->second[i]);
        factors.js[i] = pairs->second_row;
    }
    return batch_sum(arithmetic->signature.semiring, factors.multiply(count), count, running);
}

void repeat(const Arithmetic *arithmetic, uint64_t count, Scalar *sum) {
    *sum = sum_of_copies(&arithmetic->signature.semiring, arithmetic->constant, count);
}

// A row of B has no column twice, so neither has the batch a cell twice.
void add_scaled(const Arithmetic *arithmetic, const Scaling *scaling) {
    Type type = arithmetic->signature.output;
    size_t size = type_size(type);
    auto count = static_cast<uint32_t>(span_length(scaling->second));
    Span fresh = scaling->fresh;
    values_spread(&arithmetic->identity.as, size, span_length(fresh),
                  value_at(scaling->sums, fresh.begin, size));
    BatchFactors factors(arithmetic);
    factors.repeat_first(scaling->row, scaling->first, count);
    factors.take_second_from(scaling->second.begin, count);
    factors.inputs.arrays[INPUT_J] = arithmetic->second_view->indices + scaling->second.begin;
    ValueBatch sums;
    ValueBatch lost;
    values_gather(scaling->sums, size, scaling->cells, count, &sums);
    if (scaling->lost) {
        memset(value_at(scaling->lost, fresh.begin, size), 0, span_length(fresh) * size);
        values_gather(scaling->lost, size, scaling->cells, count, &lost);
    }
    batch_add(arithmetic->signature.semiring, type, factors.multiply(count), count, &sums,
              scaling->lost ? &lost : nullptr);
    values_scatter(&sums, size, scaling->cells, count, scaling->sums);
    if (scaling->lost) {
        values_scatter(&lost, size, scaling->cells, count, scaling->lost);
    }
}

Span slots_of_row(const Arithmetic *arithmetic, const DenseRows *task, uint64_t row) {
    Span slots = view_stored_row(arithmetic->first_view, static_cast<uint32_t>(row));
    return {max_u64(slots.begin, task->slots.begin), min_u64(slots.end, task->slots.end)};
}

// Each entry of a row of A times a full B's row, a batch of columns at a time.
void scale_dense_rows(const Arithmetic *arithmetic, uint32_t row, Span slots, void *sums) {
    Type type = arithmetic->signature.output;
    size_t size = type_size(type);
    uint32_t cols = arithmetic->second_view->cols;
    bool is_long = slots.begin + PLAIN_SUM_TERMS < slots.end;
    BatchFactors factors(arithmetic);
    ValueBatch lost;
    values_spread(&arithmetic->identity.as, size, cols, sums);
    for (uint32_t col = 0; col < cols; col += BATCH) {
        auto count = static_cast<uint32_t>(min_u64(BATCH, cols - col));
        memset(&lost, 0, is_long ? count * size : 0);
        positions_from(col, factors.reads & READS_J ? count : 0, factors.js);
        for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
            uint64_t k = arithmetic->first_view->indices[slot];
            factors.repeat_first(row, slot, count);
            factors.take_second_from(k * cols + col, count);
            batch_add(arithmetic->signature.semiring, type, factors.multiply(count), count,
                      value_at(sums, col, size), is_long ? &lost : nullptr);
        }
    }
}

void dot_dense_columns(const Arithmetic *arithmetic, const DenseRows *task) {
    const View *b = arithmetic->second_view;
    const uint32_t *indices = arithmetic->first_view->indices;
    Dots dots(arithmetic, span_length(task->rows) * b->cols, task->sums, task->present);
    uint64_t cell = 0;
    for (uint64_t row = task->rows.begin; row < task->rows.end; row++) {
        Span slots = slots_of_row(arithmetic, task, row);
        for (uint32_t col = 0; col < b->cols; col++) {
            dots.add(cell++, static_cast<uint32_t>(row), col, slots, [&](uint64_t slot) {
                uint64_t second = uint64_t{indices[slot]} * b->cols + col;
                return SlotPair{slot, second, indices[slot], !b->bitmap || b->bitmap[second]};
            });
        }
    }
    dots.flush();
}

void multiply_rows(const Arithmetic *arithmetic, const DenseRows *task) {
    const View *b = arithmetic->second_view;
    if (b->bitmap || b->cols < LONG_DENSE_ROW) {
        dot_dense_columns(arithmetic, task);
        return;
    }
    for (uint64_t row = task->rows.begin; row < task->rows.end; row++) {
        Span slots = slots_of_row(arithmetic, task, row);
        uint64_t first = (row - task->rows.begin) * b->cols;
        scale_dense_rows(arithmetic, static_cast<uint32_t>(row), slots,
                         value_at(task->sums, first, type_size(arithmetic->signature.output)));
        if (task->present) {
            memset(task->present + first, slots.begin < slots.end, b->cols);
        }
    }
}

void multiply_dots(const Arithmetic *arithmetic, const DenseDots *task) {
    uint64_t cols = arithmetic->second_view->cols;
    Dots dots(arithmetic, task->count, task->sums, nullptr);
    for (uint64_t cell = 0; cell < task->count; cell++) {
        uint64_t first = task->row * cols;
        uint64_t second = task->others[cell] * cols;
        dots.add(cell, task->row, task->others[cell], {0, cols}, [=](uint64_t k) {
            return SlotPair{first + k, second + k, static_cast<uint32_t>(k), true};
        });
    }
    dots.flush();
}

} // namespace

const RingLoops BATCHED_LOOPS = {pull, add_pairs, repeat, add_scaled};
const DenseLoops BATCHED_DENSE_LOOPS = {multiply_rows, multiply_dots};
