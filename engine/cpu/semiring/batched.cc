// The loops for any signature: operators of one's own, the rarer types, and much of the generic
// rings' work. Operands are gathered into a batch, across rows where those are short. The batch is
// multiplied, and its products are summed by segments. Nothing here is compiled for more than the
// values' sizes.
#include <algorithm>
#include <utility>

#include "engine/cpu/semiring/batch.h"

extern "C" {
#include "engine/cpu/semiring/pull_row.h"
}

namespace {

// A dense operand's row is copied whole if it is this long, and is otherwise gathered slot by slot.
constexpr uint64_t LONG_DENSE_ROW = 8;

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

    void multiply(uint32_t count, void *out) const {
        batch_multiply(arithmetic->signature, inputs, count, out);
    }

    void *multiply(uint32_t count) {
        multiply(count, &products);
        return &products;
    }
};

// Sums each segment of a batch's products into a cell of the result. A cell's segments follow one
// another, so only a batch's first can go on with a sum that has begun. A monoid of one's own is
// run across segments, so several batches are held for it.
class SegmentedSums {
  public:
    // Every cell starts as the identity, and absent if `present` is not NULL.
    SegmentedSums(const Arithmetic *arithmetic, uint64_t cells, void *sums, uint8_t *present)
        : semiring_(arithmetic->signature.semiring), type_(arithmetic->signature.output),
          size_(type_size(type_)), sums_(sums), present_(present),
          holds_(semiring_.monoid == MONOID_OWN && !semiring_.own_monoid->has_terminal) {
        values_spread(&arithmetic->identity.as, size_, cells, sums);
        if (present) {
            memset(present, 0, cells);
        }
    }

    // The batch's products since the last segment, if there are any, belong to this cell.
    ALWAYS_INLINE void end_segment(uint64_t cell, uint32_t end) {
        end += held_terms_;
        cells_[count_] = cell;
        ends_[count_] = end;
        count_ += end > filled_;
        filled_ = end;
    }

    // Ends a batch that is not empty. Returns whether more products can change its last sum.
    bool add(const BatchFactors &factors) {
        factors.multiply(filled_ - held_terms_, value_at(terms_, held_terms_, size_));
        if (uint32_t seam = held_segments_; seam > 0 && cells_[seam] == cells_[seam - 1]) {
            std::copy(cells_ + seam, cells_ + count_, cells_ + seam - 1);
            std::copy(ends_ + seam, ends_ + count_, ends_ + seam - 1);
            count_--;
        }
        held_terms_ = filled_;
        held_segments_ = count_;
        if (holds_ && filled_ + BATCH <= MAX_HELD_TERMS && count_ + BATCH <= MAX_HELD_SEGMENTS) {
            return true;
        }
        finish();
        return !sum_is_terminal(semiring_, last_.sum);
    }

    // Sums whatever is held.
    void finish() {
        if (count_ == 0) {
            return;
        }
        RecordBytes sums[MAX_HELD_SEGMENTS];
        batch_sum_segments(semiring_, type_, terms_, ends_, count_, sums);
        if (cells_[0] == last_cell_) {
            batch_add(semiring_, type_, sums, 1, &last_.sum.as, &last_.lost.as);
            memcpy(sums, &last_.sum.as, size_);
        }
        if (cells_[count_ - 1] != last_cell_) {
            last_cell_ = cells_[count_ - 1];
            last_ = {scalar_load(type_, sums, count_ - 1), scalar_zero(type_)};
        }
        values_scatter(sums, size_, cells_, count_, sums_);
        if (uint8_t *present = present_) {
            for (uint32_t i = 0, count = count_; i < count; i++) {
                present[cells_[i]] = 1;
            }
        }
        count_ = filled_ = held_terms_ = held_segments_ = 0;
    }

  private:
    const Semiring &semiring_;
    Type type_;
    size_t size_;
    void *sums_;
    uint8_t *present_;
    bool holds_;
    uint32_t count_ = 0;
    uint32_t filled_ = 0;
    uint32_t held_terms_ = 0;
    uint32_t held_segments_ = 0;
    uint32_t ends_[MAX_HELD_SEGMENTS + 1];
    uint64_t cells_[MAX_HELD_SEGMENTS + 1];
    alignas(64) char terms_[MAX_HELD_TERMS * MAX_VALUE_BYTES];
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

    void finish() {
        flush();
        sums_.finish();
    }

  private:
    // Returns whether more products can change the last sum.
    bool flush() {
        uint32_t count = std::exchange(count_, 0);
        factors_.gather_first(firsts_, count);
        factors_.gather_second(seconds_, count);
        return count == 0 || sums_.add(factors_);
    }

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
    dots.finish();
}

// The hardware's prefetcher loses a stream that is read in bursts.
ALWAYS_INLINE void read_ahead(const void *items, uint64_t first, size_t size) {
    fetch(value_at(items, first, size), BATCH * size);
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
        slot = sums.add(factors) ? slot + count : view_offset(&a, row + 1);
    }
    sums.finish();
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

// Consecutive values of an operand, into a batch from the place `at` on.
ALWAYS_INLINE void copy_run(const View *view, size_t size, uint64_t slot, uint32_t count,
                            ValueBatch *batch, uint32_t at) {
    if (view->values) {
        memcpy(value_at(batch, at, size), value_at(view->values, slot, size), count * size);
    } else {
        values_spread(&view->iso_value.as, size, count, value_at(batch, at, size));
    }
}

ALWAYS_INLINE void fetch_run(const View *view, size_t size, uint64_t slot, uint32_t count) {
    if (view->values) {
        fetch(value_at(view->values, slot, size), count * size);
    }
}

// A dense operand's rows are read at random, so each is asked for this many values early.
constexpr uint32_t VALUES_AHEAD = 2 * BATCH;

// Rows of A times a range of a full B's columns. A batch has several entries of a row, each against
// that range of its row of B.
class ScaledRows {
  public:
    ScaledRows(const Arithmetic *arithmetic, uint32_t col, uint32_t width)
        : factors_(arithmetic), signature_(arithmetic->signature), a_(arithmetic->first_view),
          b_(arithmetic->second_view), col_(col), width_(width), depth_(BATCH / width),
          size_(type_size(signature_.output)) {
        for (uint32_t i = 0; (factors_.reads & READS_J) && i < depth_; i++) {
            positions_from(col, width, factors_.js + i * width);
        }
    }

    // The slots are not none.
    void sum(uint32_t row, Span slots, void *sums) {
        uint64_t end = min_u64(slots.begin + PLAIN_SUM_TERMS, slots.end);
        memcpy(sums, sum_plainly(row, {slots.begin, end}), width_ * size_);
        ValueBatch lost;
        memset(&lost, 0, end < slots.end ? width_ * size_ : 0);
        for (uint64_t begin = end; begin < slots.end; begin += PLAIN_SUM_TERMS) {
            Span piece = {begin, min_u64(begin + PLAIN_SUM_TERMS, slots.end)};
            batch_add(signature_.semiring, signature_.output, sum_plainly(row, piece), width_, sums,
                      &lost);
        }
    }

  private:
    // Batches are added onto the first, which is then folded in half down to one entry's width.
    const void *sum_plainly(uint32_t row, Span slots) {
        uint32_t entries = load(row, slots);
        factors_.multiply(entries * width_, &partial_);
        for (slots.begin += entries; slots.begin < slots.end; slots.begin += depth_) {
            uint32_t more = load(row, slots);
            add(factors_.multiply(more * width_), more);
        }
        while (entries > 1) {
            uint32_t pairs = entries / 2;
            entries -= pairs;
            add(value_at(&partial_, entries * width_, size_), pairs);
        }
        return &partial_;
    }

    void add(const void *terms, uint32_t entries) {
        batch_add(signature_.semiring, signature_.output, terms, entries * width_, &partial_,
                  nullptr);
    }

    // Takes as many of the slots as fit in a batch, and returns how many.
    uint32_t load(uint32_t row, Span slots) {
        auto entries = static_cast<uint32_t>(min_u64(span_length(slots), depth_));
        uint32_t width = width_;
        if (factors_.reads & READS_X) {
            with_size(type_size(a_->type), [&](auto sized) {
                using Bits = typename decltype(sized)::Bits;
                ValueArray values = factors_.arithmetic->first;
                for (uint32_t i = 0; i < entries; i++) {
                    Bits x =
                        static_cast<const Bits *>(values.items)[(slots.begin + i) & values.mask];
                    auto *xs = reinterpret_cast<Bits *>(&factors_.xs) + i * width;
#pragma omp simd
                    for (uint32_t col = 0; col < width; col++) {
                        xs[col] = x;
                    }
                }
            });
        }
        size_t size = type_size(b_->type);
        uint32_t ahead = VALUES_AHEAD / width;
        for (uint32_t i = 0; (factors_.reads & READS_Y) && i < entries; i++) {
            uint64_t slot = slots.begin + i;
            fetch_run(b_, size, start_in_b(min_u64(slot + ahead, a_->slots - 1)), width);
            copy_run(b_, size, start_in_b(slot), width, &factors_.ys, i * width);
        }
        for (uint32_t i = 0; (factors_.reads & (READS_I | READS_K)) && i < entries; i++) {
            position_repeated(row, width, factors_.is + i * width);
            position_repeated(a_->indices[slots.begin + i], width, factors_.ks + i * width);
        }
        return entries;
    }

    uint64_t start_in_b(uint64_t slot) const {
        return uint64_t{a_->indices[slot]} * b_->cols + col_;
    }

    BatchFactors factors_;
    const Signature &signature_;
    const View *a_;
    const View *b_;
    uint32_t col_;
    uint32_t width_;
    uint32_t depth_; // The entries of A in a full batch.
    size_t size_;
    ValueBatch partial_;
};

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
    dots.finish();
}

void multiply_rows(const Arithmetic *arithmetic, const DenseRows *task) {
    const View *b = arithmetic->second_view;
    if (b->bitmap || b->cols < LONG_DENSE_ROW) {
        dot_dense_columns(arithmetic, task);
        return;
    }
    size_t size = type_size(arithmetic->signature.output);
    for (uint32_t col = 0; col < b->cols; col += BATCH) {
        auto width = static_cast<uint32_t>(min_u64(BATCH, b->cols - col));
        ScaledRows scaled(arithmetic, col, width);
        for (uint64_t row = task->rows.begin; row < task->rows.end; row++) {
            Span slots = slots_of_row(arithmetic, task, row);
            uint64_t first = (row - task->rows.begin) * b->cols + col;
            void *sums = value_at(task->sums, first, size);
            if (slots.begin < slots.end) {
                scaled.sum(static_cast<uint32_t>(row), slots, sums);
            } else {
                values_spread(&arithmetic->identity.as, size, width, sums);
            }
            if (task->present) {
                memset(task->present + first, slots.begin < slots.end, width);
            }
        }
    }
}

// The two rows of each dot product are copied into the batch, after those of the one before.
void multiply_long_dots(const Arithmetic *arithmetic, const DenseDots *task) {
    const View *a = arithmetic->first_view;
    const View *b = arithmetic->second_view;
    size_t a_size = type_size(a->type);
    size_t b_size = type_size(b->type);
    uint64_t cols = b->cols;
    uint64_t ahead = divide_up(VALUES_AHEAD, cols);
    BatchFactors factors(arithmetic);
    SegmentedSums sums(arithmetic, task->count, task->sums, nullptr);
    uint32_t filled = 0;
    for (uint64_t cell = 0; cell < task->count; cell++) {
        if (cell + ahead < task->known) {
            fetch_run(b, b_size, task->others[cell + ahead] * cols, min_u64(cols, BATCH));
        }
        for (uint64_t k = 0; k < cols;) {
            auto count = static_cast<uint32_t>(min_u64(cols - k, BATCH - filled));
            copy_run(a, a_size, task->row * cols + k, count, &factors.xs, filled);
            copy_run(b, b_size, task->others[cell] * cols + k, count, &factors.ys, filled);
            if (factors.reads & READS_POSITION) {
                position_repeated(task->row, count, factors.is + filled);
                positions_from(static_cast<uint32_t>(k), count, factors.ks + filled);
                position_repeated(task->others[cell], count, factors.js + filled);
            }
            k += count;
            filled += count;
            sums.end_segment(cell, filled);
            if (filled == BATCH) {
                k = sums.add(factors) ? k : cols;
                filled = 0;
            }
        }
    }
    if (filled > 0) {
        sums.add(factors);
    }
    sums.finish();
}

void multiply_dots(const Arithmetic *arithmetic, const DenseDots *task) {
    if (arithmetic->second_view->cols >= LONG_DENSE_ROW) {
        multiply_long_dots(arithmetic, task);
        return;
    }
    uint64_t cols = arithmetic->second_view->cols;
    Dots dots(arithmetic, task->count, task->sums, nullptr);
    for (uint64_t cell = 0; cell < task->count; cell++) {
        uint64_t first = task->row * cols;
        uint64_t second = task->others[cell] * cols;
        dots.add(cell, task->row, task->others[cell], {0, cols}, [=](uint64_t k) {
            return SlotPair{first + k, second + k, static_cast<uint32_t>(k), true};
        });
    }
    dots.finish();
}

} // namespace

const RingLoops BATCHED_LOOPS = {pull, add_pairs, repeat, add_scaled};
const DenseLoops BATCHED_DENSE_LOOPS = {multiply_rows, multiply_dots};
