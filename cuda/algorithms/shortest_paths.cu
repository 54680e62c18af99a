// A vertex goes aside when it is first reached beyond the bucket's limit, and stays there until a
// split finds that it is within a bucket, or was dealt with in an earlier one.
#include "cuda/algorithms/walk.cuh"

namespace {

enum class Step { SEED, RELAX, SPLIT };

struct NearFar {
    struct State : WalkState {
        Queue waiting; // What a split reads.
        Step step;
        uint32_t round;
        uint64_t finished; // The limit of the previous bucket.
        uint64_t limit;
        uint64_t relaxed; // Edges, in this bucket.
        double width;
    };

    View weights;
    Counter *distances;
    uint32_t *sent_in_round;
    uint32_t source;
    double narrowest;

    __device__ void improve(const State &state, Phase &phase, uint32_t vertex,
                            Counter candidate) const {
        Counter before = atomicMin(distances + vertex, candidate);
        if (candidate >= before) {
            return;
        }
        if (candidate <= state.limit) {
            if (atomicExch(sent_in_round + vertex, state.round) != state.round) {
                phase.send(vertex);
            }
        } else if (before == UNREACHED_DISTANCE) {
            phase.send(vertex, ASIDE);
        }
    }

    // If the vertex's own distance falls meanwhile, it is sent again.
    __device__ void relax(const State &state, Phase &phase, const Share &share) const {
        Counter distance = __ldcg(distances + share.vertex);
        Counter known[LANE_EDGES];
        Counter candidates[LANE_EDGES];
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            known[i] = share.has(i) ? __ldcg(distances + share.neighbours[i]) : 0;
        }
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            candidates[i] =
                share.has(i) ? distance_after(distance, view_value(&weights, share.slot(i))) : 0;
        }
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            if (candidates[i] < known[i]) {
                improve(state, phase, share.neighbours[i], candidates[i]);
            }
        }
    }

    __device__ void split(const State &state, Phase &phase, uint32_t vertex) const {
        Counter distance = distances[vertex];
        if (distance > state.limit) {
            phase.send(vertex, ASIDE);
            phase.notes.note_least(distance);
        } else if (distance > state.finished) {
            phase.send(vertex);
        }
    }

    __device__ void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case Step::SEED:
            phase.sweep(1, [&](uint32_t) {
                distances[source] = 0;
                phase.send(source);
            });
            break;
        case Step::RELAX:
            phase.expand(state.frontier, [&](const Share &share) { relax(state, phase, share); });
            break;
        case Step::SPLIT:
            phase.each(state.waiting, [&](uint32_t vertex) { split(state, phase, vertex); });
        }
    }

    __device__ void advance(State &state, const Notes &notes) const {
        state.frontier.take_from(state.sent[NEXT]);
        if (!state.frontier.is_empty()) {
            state.step = Step::RELAX;
            state.round++;
            state.relaxed += state.frontier.size.edges;
            return;
        }
        state.waiting.take_from(state.sent[ASIDE]);
        state.is_done = state.waiting.is_empty();
        state.finished = state.limit;
        if (state.is_done) {
            return;
        }
        // After an empty bucket, the next starts at the nearest vertex that waits.
        bool was_empty = state.step == Step::SPLIT;
        if (!was_empty) {
            state.width = next_bucket_width(state.width, narrowest, state.relaxed,
                                            state.waiting.size.vertices());
        }
        state.limit =
            bucket_limit(weights.type, was_empty ? notes.least() : state.limit, state.width);
        state.relaxed = 0;
        state.step = Step::SPLIT;
    }
};

} // namespace

bool gpu_shortest_paths(Run *run, const PathSearch *search, uint64_t *entries) {
    Matrix *graph = search->weights;
    auto *distances = reinterpret_cast<Counter *>(search->distances);
    auto sent_in_round = Array<uint32_t>::zeroed(run, graph->rows);
    NearFar walk = {view_of(run, graph, READ_ENTRIES), distances, sent_in_round.data(),
                    search->source, search->bucket_width};
    Rows rows = rows_of(run, graph);
    QueueMemory memory[] = {{run, graph}, {run, graph}, {run, graph}, {run, graph}};
    NearFar::State state = {};
    state.frontier = memory[0].queue(rows);
    state.sent[NEXT] = memory[1].queue(rows);
    state.sent[ASIDE] = memory[2].queue(rows);
    state.waiting = memory[3].queue(rows);
    state.width = search->bucket_width;

    run_note_kernel(run, "near_far");
    fill_bytes(run, distances, 0xff, graph->rows * sizeof *distances);
    run_walk(run, walk, size_of(graph), state);
    uint8_t *reached = search->reached;
    *entries += sum_each(run, graph->rows, [=] __device__(uint64_t vertex) {
        return reached[vertex] = distances[vertex] != UNREACHED_DISTANCE;
    });
    return ok(run);
}
