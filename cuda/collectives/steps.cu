// Cutting a matrix into shards on the device, and putting their results together.
#include "cuda/collectives/collectives.cuh"

#include "cuda/common/slots.cuh"
#include "cuda/common/warp.cuh"

namespace {

bool copy(Run *run, void *destination, Device *from, const void *source, uint64_t bytes) {
    if (from->ordinal == run->device->ordinal || bytes == 0) {
        return copy_on_device(run, destination, source, bytes);
    }
    return ready(run) && cuda_check(run,
                                    cudaMemcpyPeerAsync(destination, run->device->ordinal, source,
                                                        from->ordinal, bytes, stream_of(run)),
                                    "copying from another GPU");
}

// A warp for each block.
__global__ void weigh_kernel(SlotView mask, Weighing weighing) {
    for (uint64_t block = warp_number(); block < weighing.block_count; block += warp_count()) {
        uint64_t begin = block * weighing.block_slots;
        uint64_t end = min_u64(begin + weighing.block_slots, mask.slots);
        uint64_t work = 0;
        for (uint64_t slot = begin + lane_number(); slot < end; slot += WARP_THREADS) {
            work += dot_product_work(&weighing, mask.row_of(slot), mask.indices[slot]);
        }
        work = warp_sum(work);
        if (lane_number() == 0) {
            weighing.blocks[block] = {cut_at(&mask, begin), work};
        }
    }
}

bool weigh(Run *run, const Weighing *weighing) {
    Slots mask(run, weighing->mask, READ_PATTERN);
    return launch(run, grid_for(run, weighing->block_count * WARP_THREADS), weigh_kernel, mask.view,
                  *weighing);
}

bool narrow_offsets(Run *run, const View *given, Span slots, void *offsets) {
    View whole = *given;
    return for_each(run, whole.stored_rows + uint64_t{1}, [=] __device__(uint64_t position) {
        offset_store(offsets, whole.wide_offsets, position, shard_offset(&whole, slots, position));
    });
}

bool place(Run *run, const Placing *given) {
    Placing placing = *given;
    Span owned = placing.shard.owned;
    return for_each(run, owned.end - owned.begin + 1, [=] __device__(uint64_t i) {
        if (owned.begin + i < owned.end) {
            place_owned(&placing, owned.begin + i);
        } else if (placing.carry) {
            place_head(&placing);
        }
    });
}

bool add_carries(Run *run, const Carrying *given, uint64_t *entries) {
    Carrying carrying = *given;
    *entries = sum_each(run, 1, [=] __device__(uint64_t) {
        return add_carries_in_order(&carrying, combine_scalars);
    });
    return ok(run);
}

bool append(Run *run, const Appending *given) {
    Appending appending = *given;
    Span positions = appending.positions;
    for_each(run, appending.piece.slots,
             [=] __device__(uint64_t slot) { append_entry(&appending, slot); });
    return for_each(run, positions.end - positions.begin,
                    [=] __device__(uint64_t i) { append_offset(&appending, positions.begin + i); });
}

} // namespace

const RankSteps *cuda_rank_steps() {
    static const RankSteps steps = {copy,        weigh,  narrow_offsets,  place,
                                    add_carries, append, nccl_transport()};
    return &steps;
}
