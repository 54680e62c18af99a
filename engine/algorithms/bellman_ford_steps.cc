// Until the end a distance is held as its scalar_sort_key, so that one unsigned minimum serves
// integers and floats of either sign. A round reads only the last round's distances, so the parents
// do not depend on the threads.
#include "engine/algorithms/shared/sharing.h"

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
constexpr uint64_t ROUND_EFFORT = 64;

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

struct SignedOffer {
    uint64_t key;
    uint32_t vertex;
    uint32_t parent;
};

// A round on some of a graph's rows. Between CLAIM and COMMIT it takes in the other parts' offers,
// so all end the round as one run would.
template <class Weight> struct BellmanFordInParts {
    enum Task { RELAX, CLAIM, LOWER, ADOPT, COMMIT };

    struct State : WalkState {
        Task task;
        SharedItems<SignedOffer> shared;
    };

    BellmanFord<Weight> whole;
    uint32_t first_vertex;
    uint32_t rows;

    template <class Phase> DEVICE void lower(Phase &phase, SignedOffer offer) const {
        uint64_t before = phase.fetch_min(whole.offers + offer.vertex, offer.key);
        if (offer.key < before) {
            Atomics::store(whole.parents + offer.vertex, uint32_t{NO_INDEX});
            if (before == whole.distances[offer.vertex]) {
                phase.send(offer.vertex);
            }
        }
    }

    template <class Phase> DEVICE void adopt(Phase &phase, SignedOffer offer) const {
        if (offer.key == whole.offers[offer.vertex]) {
            phase.fetch_min(whole.parents + offer.vertex, offer.parent);
        }
    }

    template <class Phase> DEVICE void commit(Phase &phase, uint32_t vertex) const {
        whole.distances[vertex] = whole.offers[vertex];
        if (vertex - first_vertex < rows) {
            phase.send(vertex, ASIDE);
        }
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        const SignedOffer *offers = state.shared.items;
        switch (state.task) {
        case RELAX:
            phase.expand(state.frontier, [&](const Share &share) { whole.relax(phase, share); });
            break;
        case CLAIM:
            phase.expand(state.frontier, [&](const Share &share) { whole.claim(phase, share); });
            break;
        case LOWER:
            phase.sweep(state.shared.count, [&](uint32_t i) { lower(phase, offers[i]); });
            break;
        case ADOPT:
            phase.sweep(state.shared.count, [&](uint32_t i) { adopt(phase, offers[i]); });
            break;
        case COMMIT:
            phase.each(state.sent[NEXT], [&](uint32_t vertex) { commit(phase, vertex); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.is_done = state.task != RELAX && state.task != LOWER;
        state.task = state.task == RELAX ? CLAIM : ADOPT;
    }
};

Array<SignedOffer> list_signed_offers(Run *run, const Queue &improved, const uint64_t *offers,
                                      const uint32_t *parents) {
    Array<SignedOffer> list(run, improved.size.vertices());
    SignedOffer *listed = list.data();
    const uint32_t *vertices = improved.short_rows;
    for_each(run, list.size(), [=] DEVICE(uint64_t i) {
        listed[i] = {offers[vertices[i]], vertices[i], parents[vertices[i]]};
    });
    return list;
}

Array<SignedOffer> list_source(Run *run, uint32_t source) {
    Array<SignedOffer> list(run, 1);
    SignedOffer *listed = list.data();
    for_each(run, 1, [=] DEVICE(uint64_t) { *listed = {ZERO_KEY, source, NO_INDEX}; });
    return list;
}

// It looks for a cycle when relax_until_settled would.
template <class Weight> uint32_t relax_parts_until_settled(Run *run, const SignedSearch &search) {
    using Walk = BellmanFordInParts<Weight>;
    Matrix *part = search.weights;
    uint32_t vertices = part->cols;
    auto offers = Array<uint64_t>::filled_with_byte(run, vertices, 0xff);
    BellmanFord<Weight> whole = {Values<Weight>(view_of(run, part, READ_VALUES)), search.distances,
                                 offers.data(), search.parents, search.source};
    Adjacency rows = adjacency_of(run, part);
    rows.first_vertex = search.first_vertex;
    QueueMemory memory(run, 2, part);
    VertexList improved(run, vertices);
    typename Walk::State state = {};
    state.frontier = memory.queue(0, rows);
    state.sent[NEXT] = improved.queue();
    state.sent[ASIDE] = memory.queue(1, rows);
    WalkDriver driver(run, Walk{whole, search.first_vertex, part->rows}, size_of(part) + vertices);
    auto perform = [&](typename Walk::Task task) {
        state.task = task;
        return resume_walk(driver, state);
    };
    auto take_in = [&](SharedItems<SignedOffer> batch) {
        state.shared = batch;
        perform(Walk::LOWER);
    };

    uint64_t pause_at = 0;
    partition_sum(run, 4 * size_of(part), &pause_at);
    uint64_t effort = 0;
    uint32_t member = NO_INDEX;
    Array<SignedOffer> own = list_source(run, search.source);
    while (member == NO_INDEX && share_lists(run, own.data(), own.size(), vertices, take_in) > 0) {
        uint64_t relaxed = 0;
        perform(Walk::COMMIT);
        partition_sum(run, state.frontier.size.edges, &relaxed);
        effort += relaxed + ROUND_EFFORT;
        if (effort >= pause_at) {
            find_cycle_member(run, search.parents, vertices, &member);
            pause_at = 2 * effort;
        }
        state.sent[NEXT].size = {};
        state.frontier.take_from(state.sent[ASIDE]);
        if (member == NO_INDEX && state.frontier.size.edges > 0) {
            partition_note_work(run, state.frontier.size.edges);
            perform(Walk::RELAX);
        }
        own = list_signed_offers(run, state.sent[NEXT], offers.data(), search.parents);
    }
    if (member == NO_INDEX && ok(run)) {
        find_cycle_member(run, search.parents, vertices, &member);
    }
    return member;
}

// Returns a vertex on a cycle of parents, or NO_INDEX. A look for one reads every vertex, so the
// effort doubles between looks. The last is needed as rounding or overflow can end a cycle's fall.
template <class Weight> uint32_t relax_until_settled(Run *run, const SignedSearch &search) {
    if (search.is_part) {
        return relax_parts_until_settled<Weight>(run, search);
    }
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
    uint32_t vertices = own.weights->cols;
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
