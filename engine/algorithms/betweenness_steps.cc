// A batch of sources searches as many copies of the graph at once, so that a small graph fills a
// GPU too. The levels' queues lie end to end, and are read again in reverse.
#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/betweenness_steps.h"
}

namespace {

constexpr uint32_t UNREACHED = UINT32_MAX;

// What is kept for one vertex and one source.
struct alignas(16) PathCounts {
    double paths;  // The shortest paths from the source.
    double onward; // The sum of credit_per_path over the vertices that those paths go on to.

    DEVICE double credit_per_path() const {
        return 1 / paths + onward;
    }
};

struct Brandes {
    enum Step { SEED, DESCEND, ASCEND, COLLECT };

    struct State : WalkState {
        Step step;
        uint32_t depth; // Of the frontier.
        QueueSize reached;
    };

    const uint32_t *sources;
    uint32_t copies;
    int copy_shift;
    uint32_t *depths;
    PathCounts *counts;
    bool *leads_below; // Most vertices do not, and need no second visit.
    QueueSize *level_sizes;
    double *scores;

    template <class Phase> DEVICE void seed(Phase &phase, uint32_t copy) const {
        uint32_t source = copy << copy_shift | sources[copy];
        depths[source] = 0;
        counts[source].paths = 1;
        phase.send(source);
    }

    template <class Phase>
    DEVICE void descend(const State &state, Phase &phase, const Share &share) const {
        double paths = counts[share.vertex].paths;
        uint32_t below = state.depth + 1;
        bool has_edge_below = false;
        auto depth = share.fetch([&](OutEdge edge) { return phase.load(depths + edge.to); });
        share.each_where([&](OutEdge edge) { return depth[edge] >= below; },
                         [&](OutEdge edge) {
                             has_edge_below = true;
                             phase.add(&counts[edge.to].paths, paths);
                             if (depth[edge] == UNREACHED &&
                                 phase.exchange(depths + edge.to, below) != below) {
                                 phase.send(edge.to);
                             }
                         });
        if (has_edge_below) {
            Atomics::store(leads_below + share.vertex, true);
        }
    }

    DEVICE double credit_from_below(const State &state, const Share &share) const {
        auto is_below = share.fetch([&](OutEdge edge) { return depths[edge.to] > state.depth; });
        auto below = share.fetch(
            [&](OutEdge edge) { return is_below[edge] ? counts[edge.to] : PathCounts{}; });
        double credit = 0;
        share.each_where([&](OutEdge edge) { return is_below[edge]; },
                         [&](OutEdge edge) { credit += below[edge].credit_per_path(); });
        return credit;
    }

    template <class Phase>
    DEVICE void ascend(const State &state, Phase &phase, const Share &share) const {
        double own = leads_below[share.vertex] ? credit_from_below(state, share) : 0;
        double onward = share.combine(own, Plus{});
        if (onward != 0 && share.leads()) {
            phase.add(&counts[share.vertex].onward, onward);
        }
    }

    // Leaves the vertex as the next batch needs it.
    template <class Phase> DEVICE void collect(Phase &phase, uint32_t vertex) const {
        PathCounts own = counts[vertex];
        double dependency = own.paths * own.onward; // NaN if the paths overflowed.
        if (dependency != 0) {
            phase.add(scores + (vertex & ((1U << copy_shift) - 1)), dependency);
        }
        depths[vertex] = UNREACHED;
        counts[vertex] = {};
        leads_below[vertex] = false;
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(copies, [&](uint32_t copy) { seed(phase, copy); });
            break;
        case DESCEND:
            phase.expand(state.frontier, [&](const Share &share) { descend(state, phase, share); });
            break;
        case ASCEND:
            phase.expand(state.frontier, [&](const Share &share) { ascend(state, phase, share); });
            break;
        case COLLECT:
            phase.each(state.frontier, [&](uint32_t vertex) { collect(phase, vertex); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.is_done = state.step == COLLECT;
        if (!state.sent[NEXT].is_empty()) {
            state.depth += state.step == DESCEND;
            state.step = DESCEND;
            state.frontier = state.sent[NEXT];
            state.sent[NEXT].move_past();
            state.reached.add(state.frontier.size);
            level_sizes[state.depth] = state.frontier.size;
        } else if (state.depth > 1) { // Nothing lies below the deepest level.
            state.step = ASCEND;
            state.frontier.move_back(level_sizes[--state.depth]);
        } else if (!state.is_done) { // The sources have no dependency.
            state.step = COLLECT;
            state.frontier = state.sent[NEXT];
            state.frontier.move_back(state.reached);
        }
    }
};

struct SourceBatches {
    Matrix *graph;
    Adjacency rows;
    const uint32_t *sources;
    uint64_t count;
    uint64_t copies; // The most in a batch.
    int copy_shift;
    uint64_t taken;
};

void add_scores(Run *run, uint32_t vertices, const double *more, double *scores) {
    for_each(run, vertices, [=] DEVICE(uint64_t vertex) { scores[vertex] += more[vertex]; });
}

// One worker's part.
void add_batches(Run *run, SourceBatches &batches, double *scores) {
    Matrix *graph = batches.graph;
    uint64_t slots = ((batches.copies - 1) << batches.copy_shift) + graph->rows;
    auto depths = Array<uint32_t>::filled_with_byte(run, slots, 0xff);
    auto counts = Array<PathCounts>::zeroed(run, slots);
    auto leads_below = Array<bool>::zeroed(run, slots);
    auto own_scores = Array<double>::zeroed(run, graph->rows);
    Array<QueueSize> level_sizes(run, graph->rows);
    QueueMemory memory(run, 1, graph, batches.copies);
    Brandes walk = {};
    walk.copy_shift = batches.copy_shift;
    walk.depths = depths.data();
    walk.counts = counts.data();
    walk.leads_below = leads_below.data();
    walk.level_sizes = level_sizes.data();
    walk.scores = own_scores.data();
    while (ok(run)) {
        uint64_t first = __atomic_fetch_add(&batches.taken, batches.copies, __ATOMIC_RELAXED);
        if (first >= batches.count) {
            break;
        }
        run_progress_outer(run, static_cast<double>(first) / batches.count);
        walk.sources = batches.sources + first;
        walk.copies = min_u64(batches.copies, batches.count - first);
        Brandes::State state = {};
        state.sent[NEXT] = memory.queue(0, batches.rows);
        run_walk(WalkDriver(run, walk, size_of(graph) * walk.copies), state);
    }
    in_turn([&] { add_scores(run, graph->rows, own_scores.data(), scores); });
}

} // namespace

bool STEP(sum_dependencies)(Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
                            double *scores) {
    OwnedBuffer on_device(buffer_from_host(run, sources, count, sizeof *sources));
    SourceBatches batches = {};
    batches.graph = pattern;
    batches.rows = adjacency_of(run, pattern);
    batches.sources = read_as<uint32_t>(run, on_device.get());
    batches.count = count;
    batches.copy_shift = bits_for(pattern->rows);
    batches.copies = min_u64(max_u64(BATCH_VERTICES >> batches.copy_shift, 1), count);
    batches.rows.vertex_mask = (1U << batches.copy_shift) - 1;

    run_note_kernel(run, "brandes");
    fill_bytes(run, scores, 0, pattern->rows * sizeof *scores);
    uint64_t bytes_each = uint64_t{BRANDES_VERTEX_BYTES} * pattern->rows;
    return with_workers(run, count, count * size_of(pattern), bytes_each,
                        [&] { add_batches(run, batches, scores); });
}
