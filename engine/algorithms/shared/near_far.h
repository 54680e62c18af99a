// Shortest paths by near-far buckets, for steps: sssp.c describes the method. A distance is the
// bits of an int64 or a double that is not negative, so that it orders as an unsigned integer.
//
// A vertex goes aside when it is first reached beyond the bucket's limit, and stays there until a
// split finds that it is within a bucket, or was dealt with in an earlier one.
#pragma once

#include <parallel/frontier.h>

inline namespace STEP_NAMESPACE {

constexpr uint64_t UNREACHED_DISTANCE = UINT64_MAX;
constexpr uint64_t OVERFLOWED_DISTANCE = uint64_t{1} << 63;

template <class Weight> HOST_DEVICE uint64_t distance_after(uint64_t distance, Weight weight) {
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
template <class Weight> HOST_DEVICE uint64_t bucket_limit(uint64_t start, double width) {
    return IS_FLOAT<Weight> ? distance_after(start, width)
                            : distance_after(start, static_cast<int64_t>(fmin(width, 0x1p62)));
}

// A narrow bucket wastes a pass over the waiting vertices, and a wide one relaxes edges again
// and again. The width is steered so that a bucket relaxes from 1 to 16 edges for each vertex
// that waits.
inline HOST_DEVICE double next_bucket_width(double width, double narrowest, uint64_t relaxed,
                                            uint64_t waiting) {
    constexpr uint64_t MOST_EDGES_PER_WAITING_VERTEX = 16;
    if (relaxed < waiting) {
        return width * 2;
    }
    return relaxed > waiting * MOST_EDGES_PER_WAITING_VERTEX ? fmax(width / 2, narrowest) : width;
}

template <class Number> struct StoredLengths {
    using Weight = Number;

    Values<Weight> weights;

    DEVICE Weight of(uint32_t, OutEdge edge) const {
        return weights[edge.slot];
    }
};

template <class Lengths, class Sources> struct NearFar {
    using Weight = typename Lengths::Weight;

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

    Lengths lengths;
    uint64_t *distances;
    uint32_t *sent_in_round;
    Sources sources;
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
        auto weight = share.fetch([&](OutEdge edge) { return lengths.of(share.vertex, edge); });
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
            phase.sweep(sources.count, [&](uint32_t number) {
                distances[sources[number]] = 0;
                phase.send(sources[number]);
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

// The memory for one search after another, over `copies` copies of a graph that take `slots`.
class NearFarSearch {
  public:
    NearFarSearch(Run *run, Matrix *graph, Adjacency rows, uint64_t copies, uint64_t slots,
                  double narrowest)
        : run_(run), rows_(rows), size_(size_of(graph)), narrowest_(narrowest),
          sent_in_round_(Array<uint32_t>::zeroed(run, slots)), memory_(run, 4, graph, copies) {
    }

    // The distances start as UNREACHED_DISTANCE. The time follows the part that is reached.
    template <class Lengths, class Sources>
    bool find(Lengths lengths, Sources sources, uint64_t *distances) {
        if (round_ > INT32_MAX) {
            fill_bytes(run_, sent_in_round_.data(), 0, sent_in_round_.size() * sizeof(uint32_t));
            round_ = 0;
        }
        using Walk = NearFar<Lengths, Sources>;
        Walk walk = {lengths, distances, sent_in_round_.data(), sources, narrowest_};
        typename Walk::State state = {};
        state.frontier = memory_.queue(0, rows_);
        state.sent[NEXT] = memory_.queue(1, rows_);
        state.sent[ASIDE] = memory_.queue(2, rows_);
        state.waiting = memory_.queue(3, rows_);
        state.width = narrowest_;
        state.round = round_;
        run_walk(WalkDriver(run_, walk, size_ * sources.count), state);
        round_ = state.round;
        return ok(run_);
    }

  private:
    Run *run_;
    Adjacency rows_;
    uint64_t size_;
    double narrowest_;
    Array<uint32_t> sent_in_round_;
    QueueMemory memory_;
    uint32_t round_ = 0;
};

inline DEVICE double distance_as_double(uint64_t distance) {
    double real = 0;
    memcpy(&real, &distance, sizeof real);
    return real;
}

} // namespace STEP_NAMESPACE
