// A batch of sources searches as many copies of the graph at once, so that a small graph fills the
// card too. The levels' queues lie end to end, and are read again in reverse.
#include "cuda/algorithms/walk.cuh"

namespace {

// The vertices of all copies together, at 20 bytes each: about what the L2 cache holds.
constexpr uint64_t BATCH_VERTICES = 1 << 21;

enum class Step { SEED, DESCEND, ASCEND };

struct Brandes {
    struct State : WalkState {
        Step step;
        int32_t depth; // Of the frontier.
    };

    const uint32_t *sources;
    uint32_t copies;
    int copy_shift;
    int32_t *depths;
    PathCounts *counts;
    QueueSize *level_sizes;

    __device__ void descend(const State &state, Phase &phase, const Share &share) const {
        double paths = counts[share.vertex].paths;
        int32_t below = state.depth + 1;
        int32_t found[LANE_EDGES];
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            found[i] = share.has(i) ? __ldcg(depths + share.neighbours[i]) : 0;
        }
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            uint32_t neighbour = share.neighbours[i];
            if (found[i] == UNREACHED_DEPTH || found[i] == below) {
                atomicAdd(&counts[neighbour].paths, paths);
            }
            if (found[i] == UNREACHED_DEPTH && atomicExch(depths + neighbour, below) != below) {
                phase.send(neighbour);
            }
        }
    }

    __device__ void ascend(const State &state, const Share &share) const {
        bool is_below[LANE_EDGES];
        PathCounts below[LANE_EDGES];
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            is_below[i] = share.has(i) && depths[share.neighbours[i]] == state.depth + 1;
        }
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            below[i] = is_below[i] ? counts[share.neighbours[i]] : PathCounts{1, 0};
        }
        double onward = 0;
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            onward += is_below[i] ? credit_per_path(below[i]) : 0;
        }
        onward = share.combine(onward, Plus{});
        if (onward != 0 && share.leads()) {
            atomicAdd(&counts[share.vertex].onward, onward);
        }
    }

    __device__ void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case Step::SEED:
            phase.sweep(copies, [&](uint32_t copy) {
                uint32_t source = copy << copy_shift | sources[copy];
                depths[source] = 0;
                counts[source].paths = 1;
                phase.send(source);
            });
            break;
        case Step::DESCEND:
            phase.expand(state.frontier, [&](const Share &share) { descend(state, phase, share); });
            break;
        case Step::ASCEND:
            phase.expand(state.frontier, [&](const Share &share) { ascend(state, share); });
        }
    }

    __device__ void advance(State &state, const Notes &) const {
        Queue &next = state.sent[NEXT];
        if (!next.is_empty()) {
            state.step = Step::DESCEND;
            state.depth++;
            state.frontier = next;
            next.short_rows += next.size.short_rows;
            next.long_rows += next.size.long_rows();
            next.size = {};
            if (blockIdx.x == 0) {
                level_sizes[state.depth] = state.frontier.size;
            }
            return;
        }
        // Nothing lies below the deepest level, and the sources have no dependency.
        state.step = Step::ASCEND;
        state.is_done = --state.depth <= 0;
        if (!state.is_done) {
            state.frontier.size = level_sizes[state.depth];
            state.frontier.short_rows -= state.frontier.size.short_rows;
            state.frontier.long_rows -= state.frontier.size.long_rows();
        }
    }

    __device__ double sum_over_copies(uint64_t vertex) const {
        double sum = 0;
        for (uint64_t copy = 0; copy < copies; copy++) {
            uint64_t slot = copy << copy_shift | vertex;
            sum += depths[slot] > 0 ? dependency_of(counts[slot]) : 0;
        }
        return sum;
    }
};

bool add_batch(Run *run, const Brandes &walk, Queue queue, const Matrix *graph, double *scores) {
    uint64_t slots = static_cast<uint64_t>(walk.copies) << walk.copy_shift;
    fill_bytes(run, walk.depths, UNREACHED_DEPTH, slots * sizeof *walk.depths);
    fill_bytes(run, walk.counts, 0, slots * sizeof *walk.counts);
    Brandes::State state = {};
    state.sent[NEXT] = queue;
    state.depth = -1;
    run_walk(run, walk, size_of(graph) * walk.copies, state);
    return for_each(run, graph->rows, [=] __device__(uint64_t vertex) {
        scores[vertex] += walk.sum_over_copies(vertex);
    });
}

} // namespace

bool gpu_sum_dependencies(Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
                          double *scores) {
    uint32_t vertices = pattern->rows;
    int copy_shift = bits_for(vertices);
    uint64_t copies = min_u64(max_u64(BATCH_VERTICES >> copy_shift, 1), count);
    OwnedBuffer on_device(buffer_from_host(run, sources, count, sizeof *sources));
    const uint32_t *all_sources = read_as<uint32_t>(run, on_device.get());
    Array<int32_t> depths(run, copies << copy_shift);
    Array<PathCounts> counts(run, copies << copy_shift);
    Array<QueueSize> level_sizes(run, vertices);
    QueueMemory memory(run, pattern, copies);
    Queue queue = memory.queue(rows_of(run, pattern, (1U << copy_shift) - 1));

    run_note_kernel(run, "brandes");
    fill_bytes(run, scores, 0, vertices * sizeof *scores);
    for (uint64_t first = 0; first < count && ok(run); first += copies) {
        auto batch = static_cast<uint32_t>(min_u64(copies, count - first));
        Brandes walk = {all_sources + first, batch,         copy_shift,
                        depths.data(),       counts.data(), level_sizes.data()};
        add_batch(run, walk, queue, pattern, scores);
        run_progress_outer(run, static_cast<double>(first + batch) / count);
    }
    return ok(run);
}
