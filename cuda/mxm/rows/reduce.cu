// A product that is to be reduced needs no accumulator: a row's sum is that of all its terms. A
// group of lanes sums those of one entry of A, in a fixed order.
#include "cuda/mxm/rows/rows.cuh"

template <class R> struct SlotSums {
    R ring;
    RowOperands operands;
    Values<typename R::Input> a_values;
    Values<typename R::Input> b_values;
    typename R::Value *sums;
    uint8_t *found;
    int lanes; // For each slot.
};

template <class R> static __global__ void slot_kernel(SlotSums<R> job, Slice slice) {
    const RowOperands &operands = job.operands;
    uint64_t block = uint64_t{blockIdx.x} * slice.count + slice.number;
    uint64_t slot = block * (BLOCK_THREADS / job.lanes) + threadIdx.x / job.lanes;
    int lane = threadIdx.x % job.lanes;
    Total<R> total(job.ring);
    bool found = false;
    if (slot < operands.a.slots) {
        uint32_t row = operands.is_masked || R::NEEDS_POSITIONS ? operands.a.row_of(slot) : 0;
        uint32_t k = operands.a.indices[slot];
        auto a = job.a_values[slot];
        Span mask_row = operands.mask_row(row);
        Span b_row = view_row(&operands.b, k);
        for (uint64_t b_slot = b_row.begin + lane; b_slot < b_row.end; b_slot += job.lanes) {
            uint32_t col =
                operands.is_masked || R::NEEDS_POSITIONS ? operands.b.indices[b_slot] : 0;
            if (operands.allows(mask_row, col)) {
                total.add(job.ring.times(a, job.b_values[b_slot], {row, k, col}));
                found = true;
            }
        }
    }
    auto sum = total.sum;
    for (int distance = job.lanes / 2; distance > 0; distance /= 2) {
        sum = job.ring.plus(sum, shuffle_xor(sum, distance));
        found = shuffle_xor(found, distance) || found;
    }
    if (slot < operands.a.slots && lane == 0) {
        job.sums[slot] = sum;
        job.found[slot] = found;
    }
}

OwnedMatrix sum_terms_by_slot(Run *run, const RowOperands &operands, Matrix *a, uint64_t terms) {
    constexpr uint64_t STEPS_PER_TERM = 4;
    run_note_kernel(run, "rows_reduce");
    Type type = operands.signature.output;
    Array<char> sums(run, a->entries * type_size(type));
    Array<uint8_t> found(run, a->entries);
    uint64_t mean_terms = terms / max_u64(a->entries, 1);
    int lanes = 1 << bits_for(min_u64(mean_terms / 2, WARP_THREADS));
    uint64_t blocks = divide_up(a->entries * lanes, BLOCK_THREADS);
    with_ring(operands.signature, [&](auto ring) {
        using R = decltype(ring);
        using In = typename R::Input;
        SlotSums<R> job = {ring,
                           operands,
                           Values<In>(operands.a),
                           Values<In>(operands.b),
                           reinterpret_cast<typename R::Value *>(sums.data()),
                           found.data(),
                           lanes};
        in_slices(run, terms * STEPS_PER_TERM, [&](Slice slice) {
            launch(run, Grid{divide_up(blocks, slice.count)}, slot_kernel<R>, job, slice);
        });
    });
    return keep_found(run, a, type, sums.buffer(), found.data());
}
