#include "cuda/kernels/rows/reduce.cuh"

#include "cuda/mxm/rows/rows.cuh"

OwnedMatrix sum_terms_by_slot(Run *run, const RowOperands &operands, Matrix *a, uint64_t terms) {
    constexpr uint64_t STEPS_PER_TERM = 4;
    run_note_kernel(run, "rows_reduce");
    Type type = operands.signature.output;
    Array<char> sums(run, a->entries * type_size(type));
    Array<uint8_t> found(run, a->entries);
    uint64_t mean_terms = terms / max_u64(a->entries, 1);
    int lanes = 1 << bits_for(min_u64(mean_terms / 2, WARP_THREADS));
    uint64_t blocks = divide_up(a->entries * lanes, BLOCK_THREADS);
    auto kernel =
        ring_kernel(run, TEMPLATE_ROWS_REDUCE, operands.signature, INSTANCE(slot_kernel<R>));
    SlotSums job = {operands, sums.data(), found.data(), lanes};
    in_slices(run, terms * STEPS_PER_TERM, [&](Slice slice) {
        kernel.launch(run, Grid{divide_up(blocks, slice.count)}, job, slice);
    });
    return keep_found(run, a, type, sums.buffer(), found.data());
}
