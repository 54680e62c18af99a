#include "cuda/spmv/shares.cuh"

bool add_carries(Run *run, const Signature &signature, const Carries &carries, void *y) {
    if (carries.size() == 0) {
        return ok(run);
    }
    auto kernel = sums_kernel(run, TEMPLATE_CARRIES, signature, INSTANCE(add_carries_kernel<R>));
    return kernel.launch(run, grid_for(run, carries.size() * WARP_THREADS),
                         RowResults{y, carries.data()}, carries.size());
}

StripLaunch cut_strips(const Run *run, uint64_t entries, size_t warp_bytes) {
    const Card &card = card_of(run);
    auto steps = static_cast<uint32_t>(divide_up(entries, STEP_ENTRIES));
    uint64_t most_warps =
        min_u64(STRIP_THREADS / WARP_THREADS, dynamic_shared_limit(card) / warp_bytes);
    uint64_t warps = min_u64(most_warps, divide_up(steps, card.multiprocessors));
    warps = max_u64(warps, min_u64(steps, BLOCK_THREADS / WARP_THREADS));
    auto steps_each = static_cast<uint32_t>(divide_up(steps, warps * card.multiprocessors));
    auto count = static_cast<uint32_t>(divide_up(steps, steps_each));
    return {{steps, steps_each, count},
            {divide_up(count, warps), static_cast<int>(warps * WARP_THREADS), warps * warp_bytes}};
}
