// PageRank's fused update. It is typed, so that each thread has all its loads in flight at once.
#include "cuda/algorithms/steps.cuh"
#include "cuda/common/slots.cuh"

namespace {

constexpr int VERTICES_PER_THREAD = 4;

// A dense vector in which an absent entry is zero.
template <class T> struct Numbers {
    Values<T> values;
    const uint8_t *present;

    explicit Numbers(const View &view) : values(view), present(view.bitmap) {
    }

    __device__ double operator[](uint32_t vertex) const {
        T value = values[vertex];
        return !present || present[vertex] ? static_cast<double>(value) : 0;
    }
};

template <class Rank, class Weight> struct Sources {
    Numbers<Weight> out_weights;
    Numbers<double> teleport;
    Numbers<Rank> received;
};

template <class Rank, class Weight>
__global__ void update_kernel(RankUpdate update, Sources<Rank, Weight> sources) {
    update.type = sizeof(Rank) == sizeof(float) ? TYPE_FP32 : TYPE_FP64; // Now a constant.
    const Rank *ranks = static_cast<const Rank *>(update.ranks);
    uint64_t vertices = update.out_weights.cols;
    double teleported = teleported_rank(&update);
    RankSums sums = {};
    for (uint64_t first = thread_number(); first < vertices;
         first += VERTICES_PER_THREAD * thread_count()) {
        RankInputs inputs[VERTICES_PER_THREAD];
#pragma unroll
        for (int i = 0; i < VERTICES_PER_THREAD; i++) {
            auto vertex = static_cast<uint32_t>(min_u64(first + i * thread_count(), vertices - 1));
            inputs[i] = {sources.out_weights[vertex], update.is_first ? 0 : ranks[vertex],
                         sources.teleport[vertex], sources.received[vertex]};
        }
#pragma unroll
        for (int i = 0; i < VERTICES_PER_THREAD; i++) {
            uint64_t vertex = first + i * thread_count();
            if (vertex < vertices) {
                update_rank(&update, teleported, static_cast<uint32_t>(vertex), inputs[i], &sums);
            }
        }
    }
    sums = {block_sum(sums.dangling), block_sum(sums.residual)};
    if (threadIdx.x == 0) {
        atomicAdd(&update.sums->dangling, sums.dangling);
        atomicAdd(&update.sums->residual, sums.residual);
    }
}

template <class Rank, class Weight> bool launch_update(Run *run, const RankUpdate &update) {
    Sources<Rank, Weight> sources = {Numbers<Weight>(update.out_weights),
                                     Numbers<double>(update.teleport),
                                     Numbers<Rank>(update.received)};
    Grid grid = resident_grid(run, update_kernel<Rank, Weight>);
    grid.blocks = min_u64(grid.blocks, divide_up(update.out_weights.cols, BLOCK_THREADS));
    fill_bytes(run, update.sums, 0, sizeof *update.sums);
    return launch(run, grid, update_kernel<Rank, Weight>, update, sources);
}

// The out-weights are degrees, or sums of weights in the ranks' type.
template <class Rank> bool update_in_type(Run *run, const RankUpdate &update) {
    return update.out_weights.type == TYPE_INT64 ? launch_update<Rank, int64_t>(run, update)
                                                 : launch_update<Rank, Rank>(run, update);
}

} // namespace

bool gpu_update_ranks(Run *run, const RankUpdate *update) {
    return update->type == TYPE_FP32 ? update_in_type<float>(run, *update)
                                     : update_in_type<double>(run, *update);
}
