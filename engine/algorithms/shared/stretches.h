// Loops for steps over a sparse matrix, a stretch of one row at a time. A long row comes in many
// stretches, so that no thread has a whole hub.
#pragma once

#include <parallel/loops.h>

constexpr uint64_t STRETCH_SLOTS = GRAIN > 1 ? 4 : 16; // For each number of a grain.

template <class Term>
DEVICE uint64_t sum_stretches_of(const View &view, uint64_t first, uint32_t count, Term term) {
    uint64_t slot = first * STRETCH_SLOTS;
    uint64_t end = min_u64((first + count) * STRETCH_SLOTS, view.slots);
    uint64_t sum = 0;
    for (uint32_t row = 0; slot < end; row++) {
        if (view_offset(&view, row + uint64_t{1}) <= slot) {
            row = view_position_holding(&view, slot);
        }
        Span stretch = {slot, min_u64(view_offset(&view, row + uint64_t{1}), end)};
        sum += term(row, stretch);
        slot = stretch.end;
    }
    return sum;
}

// Adds up term(row, slots), and waits for the total.
template <class Term> uint64_t sum_each_stretch(Run *run, const View &sparse, Term term) {
    View view = sparse;
    return sum_each_grain(run, divide_up(view.slots, STRETCH_SLOTS),
                          [=] DEVICE(uint64_t first, uint32_t count) {
                              return sum_stretches_of(view, first, count, term);
                          });
}

template <class Body> struct StretchVisit {
    Body body;

    DEVICE uint64_t operator()(uint32_t row, Span slots) const {
        body(row, slots);
        return 0;
    }
};

template <class Body> bool for_each_stretch(Run *run, const View &sparse, Body body) {
    View view = sparse;
    StretchVisit<Body> visit = {body};
    return for_each_grain(run, divide_up(view.slots, STRETCH_SLOTS), view.slots,
                          [=] DEVICE(uint64_t first, uint32_t count) {
                              sum_stretches_of(view, first, count, visit);
                          });
}
