// C++: the SpMV loops, for any ring.
#pragma once

#include "engine/cpu/semiring/batch.h"
#include "engine/cpu/semiring/operands.h"

extern "C" {
#include "engine/cpu/semiring/gather.h"
#include "engine/cpu/semiring/pull_row.h"
}

// Some slots of any row, times any vector. Sets `found` if there was a product.
template <class R, class T = typename R::Value>
ALWAYS_INLINE T dot_with_tests(const Operands<R> &operands, const PullRow &row, Span slots,
                               bool &found) {
    R ring = operands.ring;
    T sum = ring.zero();
    for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
        uint64_t col = pull_column(&row, slot);
        if (pull_meets(&row, slot, col)) {
            Position at = {row.index, static_cast<uint32_t>(col), 0};
            sum = ring.plus(sum, operands.product(slot, col, at));
            found = true;
            if (ring.is_terminal(sum)) {
                break;
            }
        }
    }
    return sum;
}

template <class R>
ALWAYS_INLINE void read_ahead(const Operands<R> &operands, const PullRow &row, uint64_t slot) {
    __builtin_prefetch(row.indices + slot + SLOTS_READ_AHEAD);
    if (operands.ring.multiply() != MULTIPLY_SECOND) {
        __builtin_prefetch(operands.firsts + ((slot + SLOTS_READ_AHEAD) & operands.first_mask));
    }
}

template <class R>
ALWAYS_INLINE auto product_with_full(const Operands<R> &operands, const PullRow &row,
                                     uint64_t slot) {
    uint32_t col = row.indices[slot];
    return operands.product(slot, col, {row.index, col, 0});
}

// Four running sums, so that no addition waits for the one before it.
template <class R, class T>
ALWAYS_INLINE T dot_in_lanes(const Operands<R> &operands, const PullRow &row, Span slots, T start) {
    constexpr int LANES = 4;
    R ring = operands.ring;
    uint64_t slot = slots.begin;
    T sum = start;
    read_ahead(operands, row, slot);
    if (span_length(slots) / LANES >= 2) {
        T sums[LANES] = {start, start, start, start};
        for (; slot + LANES <= slots.end; slot += LANES) {
            read_ahead(operands, row, slot);
#pragma GCC unroll 4
            for (int lane = 0; lane < LANES; lane++) {
                T product = product_with_full(operands, row, slot + lane);
                sums[lane] = add_to_number(ring, sums[lane], product);
            }
        }
        sum = add_to_number(ring, add_to_number(ring, sums[0], sums[1]),
                            add_to_number(ring, sums[2], sums[3]));
    }
    for (; slot < slots.end; slot++) {
        sum = add_to_number(ring, sum, product_with_full(operands, row, slot));
    }
    return sum;
}

// Some slots of a sparse row, times a full vector.
template <class R, class T = typename R::Value>
ALWAYS_INLINE T dot_with_full(const Operands<R> &operands, const PullRow &row, Span slots) {
    R ring = operands.ring;
    if (!monoid_can_stop(ring.monoid())) {
        T start = first_number(ring);
        T sum = dot_in_lanes(operands, row, slots, start);
        if (!starts_from_nan(ring) || !is_equal(sum, start)) {
            return sum;
        }
    }
    bool found = false;
    return dot_with_tests(operands, row, slots, found);
}

template <PullForm FORM, class R, class T = typename R::Value>
ALWAYS_INLINE T dot_slots(const Operands<R> &operands, const PullRow &row, Span slots,
                          bool &found) {
    if (FORM == PULL_ANY || row.x_bitmap) {
        return dot_with_tests(operands, row, slots, found);
    }
    found = slots.begin < slots.end;
    return dot_with_full(operands, row, slots);
}

template <PullForm FORM, class R>
ALWAYS_INLINE Operands<R> operands_for(const Arithmetic *arithmetic) {
    Operands<R> operands(arithmetic);
    if (FORM == PULL_PLAIN) {
        operands.first_mask = operands.second_mask = UINT64_MAX;
    }
    return operands;
}

// Apart from the loop over the rows, where it would take the registers that short rows need.
template <PullForm FORM, class R, class T = typename R::Value>
__attribute__((noinline)) void pull_long_row(const Arithmetic *arithmetic, const Pull *pull,
                                             uint64_t i) {
    const Operands<R> operands = operands_for<FORM, R>(arithmetic);
    PullRow row = pull_start(pull, FORM);
    pull_select(&row, i);
    bool found = false;
    static_cast<T *>(pull->sums)[i] = sum_in_pieces(operands.ring, row.slots, [&](Span piece) {
        return dot_slots<FORM>(operands, row, piece, found);
    });
    pull->present[i] = found;
}

template <PullForm FORM, class R, class T = typename R::Value>
void pull_rows(const Arithmetic *arithmetic, const Pull *pull) {
    const Operands<R> operands = operands_for<FORM, R>(arithmetic);
    PullRow row = pull_start(pull, FORM);
    T *sums = static_cast<T *>(pull->sums);
    uint8_t *present = pull->present;
    const uint32_t *order = pull->order;
    // A terminal value that seldom comes is looked for once a piece.
    Monoid monoid = operands.ring.monoid();
    bool cuts_long_rows =
        operands.ring.loses_bits() ||
        (monoid_traits(monoid).terminal != TERMINAL_NONE && !monoid_can_stop(monoid));
    for (uint64_t turn = 0, rows = span_length(pull->rows); turn < rows; turn++) {
        uint64_t i = order ? order[turn] : turn;
        pull_select(&row, i);
        if (cuts_long_rows && __builtin_expect(span_length(row.slots) > PLAIN_SUM_TERMS, false)) {
            pull_long_row<FORM, R>(arithmetic, pull, i);
            continue;
        }
        bool found = false;
        sums[i] = dot_slots<FORM>(operands, row, row.slots, found);
        present[i] = found;
    }
}

template <class R, class T = typename R::Value>
void pull_constant(const Arithmetic *arithmetic, const Pull *pull) {
    R ring = {arithmetic->signature.semiring};
    T constant = from_scalar<T>(arithmetic->constant);
    bool one_is_enough = arithmetic->one_product_decides;
    PullRow row = pull_start(pull, PULL_ANY);
    T *sums = static_cast<T *>(pull->sums);
    uint8_t *present = pull->present;
    for (uint64_t i = 0, rows = span_length(pull->rows); i < rows; i++) {
        pull_select(&row, i);
        uint64_t count = pull_count(&row, one_is_enough);
        sums[i] = ring.repeat(constant, count);
        present[i] = count > 0;
    }
}

// A generic ring chooses its operators for each term. Batches are quicker, unless sums stop early.
template <class R> void pull(const Arithmetic *arithmetic, const Pull *task) {
    PullForm form = pull_form(arithmetic, task);
    if (arithmetic->is_constant) {
        pull_constant<R>(arithmetic, task);
    } else if constexpr (R::IS_GENERIC) {
        if (!arithmetic->can_stop) {
            BATCHED_LOOPS.pull(arithmetic, task);
        } else if (form == PULL_ANY) {
            pull_rows<PULL_ANY, R>(arithmetic, task);
        } else {
            pull_rows<PULL_SPARSE, R>(arithmetic, task);
        }
    } else if (form == PULL_ANY) {
        pull_rows<PULL_ANY, R>(arithmetic, task);
    } else if (form == PULL_SPARSE) {
        pull_rows<PULL_SPARSE, R>(arithmetic, task);
    } else if (!pull_by_gathering(arithmetic, task)) {
        pull_rows<PULL_PLAIN, R>(arithmetic, task);
    }
}
