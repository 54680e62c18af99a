// Writing out the terms of a batch of rows, a thread for each.
#pragma once

#include "cuda/kernels/rows/rows.cuh"
#include "cuda/kernels/sorting.cuh"

struct Term {
    uint32_t position; // Of A's row.
    uint32_t col;
    uint64_t a_slot;
    uint64_t b_slot;
};

static __device__ Term find_term(const RowOperands &operands, RowBatch batch, uint64_t number) {
    const SlotView &a = operands.a;
    number += batch.terms.begin;
    uint64_t a_slot = lower_bound_u64(operands.terms_before, view_offset(&a, batch.rows.begin),
                                      view_offset(&a, batch.rows.end), number + 1) -
                      1;
    uint64_t b_slot =
        view_row(&operands.b, a.indices[a_slot]).begin + number - operands.terms_before[a_slot];
    return {a.position_of_slot(a_slot), operands.b.indices[b_slot], a_slot, b_slot};
}

struct TermOutput {
    MarkView kept;
    KeyLayout layout;
    uint64_t *keys;
    PayloadView values;
};

template <class R>
__global__ void term_kernel(RING_PARAMETERS parameters, RowOperands operands, RowBatch batch,
                            TermOutput output) {
    R ring(parameters);
    Values<typename R::First> a_values(operands.a);
    Values<typename R::Second> b_values(operands.b);
    for (uint64_t number = thread_number(); number < length_of(batch.terms);
         number += thread_count()) {
        if (!output.kept.has(number)) {
            continue;
        }
        uint64_t index = output.kept.before(number);
        Term term = find_term(operands, batch, number);
        Position at = {view_row_at(&operands.a, term.position), operands.a.indices[term.a_slot],
                       term.col};
        output.keys[index] = output.layout.key(term.position - batch.rows.begin, term.col);
        output.values.set(index,
                          to_scalar(ring.times(a_values[term.a_slot], b_values[term.b_slot], at)));
    }
}
