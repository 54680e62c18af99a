// Until the end a distance is held as its scalar_sort_key, so that one unsigned minimum serves
// integers and floats of either sign. A round reads only the last round's distances, so the parents
// do not depend on the threads.
#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/bellman_ford_steps.h"
#include "engine/algorithms/shared/named_cycle.h"
}

namespace {

constexpr uint64_t SIGN = uint64_t{1} << 63;
constexpr uint64_t ZERO_KEY = SIGN;
constexpr uint64_t NOT_REACHED = UINT64_MAX;
constexpr uint64_t TOO_HIGH = UINT64_MAX - 1; // A shorter path may yet replace it.
constexpr uint64_t TOO_LOW = 0;

DEVICE uint64_t bits_of_key(uint64_t key, bool is_float) {
    return is_float && !(key & SIGN) ? ~key : key ^ SIGN;
}

DEVICE uint64_t key_after(uint64_t key, double weight) {
    uint64_t bits = bits_of_key(key, true);
    double sum = 0;
    memcpy(&sum, &bits, sizeof sum);
    sum += weight;
    if (fabs(sum) == INFINITY) {
        return sum > 0 ? TOO_HIGH : TOO_LOW;
    }
    return scalar_sort_key(scalar_fp64(sum), true);
}

DEVICE uint64_t key_after(uint64_t key, int64_t weight) {
    uint64_t sum = key + static_cast<uint64_t>(weight);
    bool has_wrapped = (sum < key) != (weight < 0);
    if (has_wrapped) {
        return weight < 0 ? TOO_LOW : TOO_HIGH;
    }
    return min_u64(sum, TOO_HIGH);
}

template <class Weight> struct BellmanFord {
    enum Step { SEED, RELAX, CLAIM, COMMIT };

    struct State : WalkState {
        Step step;
        uint64_t effort;
        uint64_t pause_at; // The effort at which the host looks for a cycle.
    };

    Values<Weight> weights;
    uint64_t *distances;
    uint64_t *offers; // The best so far in this round.
    uint32_t *parents;
    uint32_t source;

    // Calls `visit` with each edge that offers its end less than the end has.
    template <class Visit> DEVICE void each_offer(const Share &share, Visit visit) const {
        uint64_t own = distances[share.vertex];
        if (own == TOO_HIGH || own == TOO_LOW) {
            return;
        }
        auto known = share.fetch([&](OutEdge edge) { return distances[edge.to]; });
        share.each([&](OutEdge edge) {
            uint64_t offer = key_after(own, weights[edge.slot]);
            if (offer < known[edge]) {
                visit(edge.to, offer);
            }
        });
    }

    template <class Phase> DEVICE void relax(Phase &phase, const Share &share) const {
        each_offer(share, [&](uint32_t to, uint64_t offer) {
            if (phase.fetch_min(offers + to, offer) == distances[to]) {
                parents[to] = NO_INDEX;
                phase.send(to);
            }
        });
    }

    template <class Phase> DEVICE void claim(Phase &phase, const Share &share) const {
        each_offer(share, [&](uint32_t to, uint64_t offer) {
            if (offer == offers[to]) {
                phase.fetch_min(parents + to, share.vertex);
            }
        });
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(1, [&](uint32_t) {
                distances[source] = offers[source] = ZERO_KEY;
                phase.send(source);
            });
            break;
        case RELAX:
            phase.expand(state.frontier, [&](const Share &share) { relax(phase, share); });
            break;
        case CLAIM:
            phase.expand(state.frontier, [&](const Share &share) { claim(phase, share); });
            break;
        case COMMIT:
            phase.each(state.sent[NEXT],
                       [&](uint32_t vertex) { distances[vertex] = offers[vertex]; });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        constexpr uint64_t ROUND_EFFORT = 64;
        if (state.step == RELAX || state.step == CLAIM) {
            state.step = state.step == RELAX ? CLAIM : COMMIT;
            return;
        }
        state.effort += state.frontier.size.edges + ROUND_EFFORT;
        state.frontier.take_from(state.sent[NEXT]);
        state.step = RELAX;
        state.is_done = state.frontier.is_empty() || state.effort >= state.pause_at;
    }
};

// Returns a vertex on a cycle of parents, or NO_INDEX. A look for one reads every vertex, so the
// effort doubles between looks. The last is needed as rounding or overflow can end a cycle's fall.
template <class Weight> uint32_t relax_until_settled(Run *run, const SignedSearch &search) {
    Matrix *graph = search.weights;
    auto offers = Array<uint64_t>::filled_with_byte(run, graph->rows, 0xff);
    BellmanFord<Weight> walk = {Values<Weight>(view_of(run, graph, READ_VALUES)), search.distances,
                                offers.data(), search.parents, search.source};
    Adjacency rows = adjacency_of(run, graph);
    QueueMemory memory(run, 2, graph);
    typename BellmanFord<Weight>::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = memory.queue(1, rows);
    state.pause_at = 4 * size_of(graph);

    WalkDriver driver(run, walk, size_of(graph));
    uint32_t member = NO_INDEX;
    while (run_walk(driver, state) &&
           find_cycle_member(run, search.parents, graph->rows, &member) && member == NO_INDEX &&
           !state.frontier.is_empty()) {
        state.pause_at = 2 * state.effort;
        state.is_done = false;
    }
    return member;
}

} // namespace

bool STEP(signed_paths)(Run *run, const SignedSearch *search, SignedOutcome *outcome) {
    const SignedSearch own = *search;
    uint32_t vertices = own.weights->rows;
    bool is_float = type_is_float(own.weights->type);
    run_note_kernel(run, "bellman_ford");
    fill_bytes(run, own.distances, 0xff, vertices * sizeof *own.distances);
    fill_bytes(run, own.parents, 0xff, vertices * sizeof *own.parents);
    outcome->on_cycle =
        is_float ? relax_until_settled<double>(run, own) : relax_until_settled<int64_t>(run, own);
    if (outcome->on_cycle != NO_INDEX) {
        return ok(run);
    }
    uint64_t overflows = sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        return own.distances[vertex] == TOO_HIGH || own.distances[vertex] == TOO_LOW;
    });
    outcome->has_overflowed = overflows > 0;
    outcome->reached = sum_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        uint64_t key = own.distances[vertex];
        own.distances[vertex] = bits_of_key(key, is_float);
        if (vertex == own.source) {
            own.parents[vertex] = own.source;
        }
        return own.reached[vertex] = key != NOT_REACHED;
    });
    return ok(run);
}
