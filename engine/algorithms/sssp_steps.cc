// A vertex goes aside when it is first reached beyond the bucket's limit, and stays there until a
// split finds that it is within a bucket, or was dealt with in an earlier one.
#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/sssp_steps.h"
}

namespace {

constexpr uint64_t UNREACHED_DISTANCE = UINT64_MAX;
constexpr uint64_t OVERFLOWED_DISTANCE = uint64_t{1} << 63;

template <class Weight> DEVICE uint64_t distance_after(uint64_t distance, Weight weight) {
    if constexpr (IS_FLOAT<Weight>) {
        double sum = 0;
        memcpy(&sum, &distance, sizeof sum);
        sum += weight;
        memcpy(&distance, &sum, sizeof sum);
        return distance;
    } else {
        return min_u64(distance + static_cast<uint64_t>(weight), OVERFLOWED_DISTANCE);
    }
}

// The greatest distance in the bucket that starts at `start`.
template <class Weight> DEVICE uint64_t bucket_limit(uint64_t start, double width) {
    return IS_FLOAT<Weight> ? distance_after(start, width)
                            : distance_after(start, static_cast<int64_t>(fmin(width, 0x1p62)));
}

// A narrow bucket wastes a pass over the waiting vertices, and a wide one relaxes edges again and
// again. The width is steered so that a bucket relaxes from 1 to 16 edges for each vertex that
// waits.
DEVICE double next_bucket_width(double width, double narrowest, uint64_t relaxed,
                                uint64_t waiting) {
    constexpr uint64_t MOST_EDGES_PER_WAITING_VERTEX = 16;
    if (relaxed < waiting) {
        return width * 2;
    }
    return relaxed > waiting * MOST_EDGES_PER_WAITING_VERTEX ? fmax(width / 2, narrowest) : width;
}

template <class Weight> struct NearFar {
    enum Step { SEED, RELAX, SPLIT };

    struct State : WalkState {
        Queue waiting; // What a split reads.
        Step step;
        uint32_t round;
        uint64_t finished; // The limit of the previous bucket.
        uint64_t limit;
        uint64_t relaxed; // Edges, in this bucket.
        double width;
    };

    Values<Weight> weights;
    uint64_t *distances;
    uint32_t *sent_in_round;
    uint32_t source;
    double narrowest;

    template <class Phase>
    DEVICE void improve(const State &state, Phase &phase, uint32_t vertex,
                        uint64_t candidate) const {
        uint64_t before = phase.fetch_min(distances + vertex, candidate);
        if (candidate >= before) {
            return;
        }
        if (candidate <= state.limit) {
            if (phase.exchange(sent_in_round + vertex, state.round) != state.round) {
                phase.send(vertex);
            }
        } else if (before == UNREACHED_DISTANCE) {
            phase.send(vertex, ASIDE);
        }
    }

    // If the vertex's own distance falls meanwhile, it is sent again.
    template <class Phase>
    DEVICE void relax(const State &state, Phase &phase, const Share &share) const {
        uint64_t distance = phase.load(distances + share.vertex);
        auto known = share.fetch([&](OutEdge edge) { return phase.load(distances + edge.to); });
        auto weight = share.fetch([&](OutEdge edge) { return weights[edge.slot]; });
        auto candidate = [&](OutEdge edge) {
            return distance_after(distance, weight[edge]);
        };
        share.each_where([&](OutEdge edge) { return candidate(edge) < known[edge]; },
                         [&](OutEdge edge) { improve(state, phase, edge.to, candidate(edge)); });
    }

    template <class Phase>
    DEVICE void split(const State &state, Phase &phase, uint32_t vertex) const {
        uint64_t distance = distances[vertex];
        if (distance > state.limit) {
            phase.send(vertex, ASIDE);
            phase.notes.note_least(distance);
        } else if (distance > state.finished) {
            phase.send(vertex);
        }
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(1, [&](uint32_t) {
                distances[source] = 0;
                phase.send(source);
            });
            break;
        case RELAX:
            phase.expand(state.frontier, [&](const Share &share) { relax(state, phase, share); });
            break;
        case SPLIT:
            phase.each(state.waiting, [&](uint32_t vertex) { split(state, phase, vertex); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &notes) const {
        state.frontier.take_from(state.sent[NEXT]);
        if (!state.frontier.is_empty()) {
            state.step = RELAX;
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
        bool was_empty = state.step == SPLIT;
        if (!was_empty) {
            state.width = next_bucket_width(state.width, narrowest, state.relaxed,
                                            state.waiting.size.vertices());
        }
        state.limit = bucket_limit<Weight>(was_empty ? notes.least() : state.limit, state.width);
        state.relaxed = 0;
        state.step = SPLIT;
    }
};

template <class Weight>
bool relax_buckets(Run *run, const PathSearch &search, Values<Weight> weights) {
    Matrix *graph = search.weights;
    auto sent_in_round = Array<uint32_t>::zeroed(run, graph->rows);
    NearFar<Weight> walk = {weights, search.distances, sent_in_round.data(), search.source,
                            search.bucket_width};
    Adjacency rows = adjacency_of(run, graph);
    QueueMemory memory(run, 4, graph);
    typename NearFar<Weight>::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);
    state.sent[ASIDE] = memory.queue(2, rows);
    state.waiting = memory.queue(3, rows);
    state.width = walk.narrowest;
    return run_walk(WalkDriver(run, walk, size_of(graph)), state);
}

template <class Weight>
bool mark_tight(Run *run, const PathSearch &search, Values<Weight> weights, bool *tight) {
    const uint64_t *distances = search.distances;
    return for_each_entry(
        run, search.weights, [=] DEVICE(uint32_t from, uint32_t to, uint64_t slot) {
            tight[slot] = distances[from] != UNREACHED_DISTANCE &&
                          distance_after(distances[from], weights[slot]) == distances[to];
        });
}

template <class Use> bool with_weights(Run *run, Matrix *matrix, Use use) {
    View view = view_of(run, matrix, READ_VALUES);
    bool is_wide = type_size(matrix->type) == sizeof(uint64_t);
    if (type_is_float(matrix->type)) {
        return is_wide ? use(Values<double>(view)) : use(Values<float>(view));
    }
    return is_wide ? use(Values<int64_t>(view)) : use(Values<int32_t>(view));
}

} // namespace

bool STEP(shortest_paths)(Run *run, const PathSearch *search, uint64_t *entries) {
    uint32_t vertices = search->weights->rows;
    uint64_t *distances = search->distances;
    uint8_t *reached = search->reached;
    run_note_kernel(run, "near_far");
    fill_bytes(run, distances, 0xff, vertices * sizeof *distances);
    with_weights(run, search->weights,
                 [&](auto weights) { return relax_buckets(run, *search, weights); });
    *entries += sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        return reached[vertex] = distances[vertex] != UNREACHED_DISTANCE;
    });
    return ok(run);
}

bool STEP(mark_tight_edges)(Run *run, const PathSearch *search, bool *tight) {
    return with_weights(run, search->weights,
                        [&](auto weights) { return mark_tight(run, *search, weights, tight); });
}

bool STEP(sample_weights)(Run *run, Matrix *weights, uint32_t count, double *sample) {
    View view = view_of(run, weights, READ_VALUES);
    Array<double> on_device(run, count);
    double *values = on_device.data();
    return for_each(run, count,
                    [=] DEVICE(uint64_t i) {
                        values[i] = scalar_to_double(view_value(&view, scramble(i) % view.slots));
                    }) &&
           copy_to_host(run, sample, values, count * sizeof *sample);
}
