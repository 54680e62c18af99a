// Near-far buckets on a graph of which each run holds some rows.
//
// A run relaxes its own rows into `best`, its copy of all the distances, and offers the others
// those that fell. Each then files the offers for its own rows as near or far, by NearFar's rules.
// The runs move to the next bucket together, once none has an offer.
#pragma once

#include "engine/algorithms/shared/near_far.h"
#include "engine/algorithms/shared/sharing.h"

inline namespace STEP_NAMESPACE {

// In halves, so that it has no padding to send.
struct DistanceOffer {
    uint32_t vertex;
    uint32_t low;
    uint32_t high;

    HOST_DEVICE uint64_t distance() const {
        return uint64_t{high} << 32 | low;
    }
};

// Its queues and `filed.distances` are by row, and `best` and the offers by vertex.
template <class Lengths> struct NearFarInParts {
    using Filed = NearFar<Lengths, const uint32_t *>;

    enum Task { OFFER, FILE_OFFERS, SPLIT };

    struct State : Filed::State {
        Task task;
        SharedItems<DistanceOffer> offers;
        uint64_t nearest; // Of the vertices that the last split left waiting.
    };

    Filed filed;
    uint64_t *best;
    uint32_t *offered_in_round;
    uint32_t first_vertex;
    uint32_t rows;

    template <class Phase>
    DEVICE void offer(const State &state, Phase &phase, const Share &share) const {
        uint64_t distance = filed.distances[share.vertex];
        auto known = share.fetch([&](OutEdge edge) { return phase.load(best + edge.to); });
        auto weight = share.fetch([&](OutEdge edge) { return filed.lengths.of(0, edge); });
        share.each([&](OutEdge edge) {
            uint64_t candidate = distance_after(distance, weight[edge]);
            if (candidate < known[edge] && candidate < phase.fetch_min(best + edge.to, candidate) &&
                phase.exchange(offered_in_round + edge.to, state.round) != state.round) {
                phase.send(edge.to);
            }
        });
    }

    template <class Phase>
    DEVICE void file(const State &state, Phase &phase, DistanceOffer offer) const {
        phase.fetch_min(best + offer.vertex, offer.distance());
        if (offer.vertex - first_vertex < rows) {
            filed.improve(state, phase, offer.vertex - first_vertex, offer.distance());
        }
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.task) {
        case OFFER:
            phase.expand(state.frontier, [&](const Share &share) { offer(state, phase, share); });
            break;
        case FILE_OFFERS:
            phase.sweep(state.offers.count,
                        [&](uint32_t i) { file(state, phase, state.offers.items[i]); });
            break;
        case SPLIT:
            phase.each(state.waiting, [&](uint32_t row) { filed.split(state, phase, row); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &notes) const {
        state.nearest = state.task == SPLIT ? notes.least() : state.nearest;
        state.is_done = true;
    }
};

inline Array<DistanceOffer> list_offers(Run *run, const Queue &fallen, const uint64_t *best) {
    Array<DistanceOffer> list(run, fallen.size.vertices());
    DistanceOffer *offers = list.data();
    const uint32_t *vertices = fallen.short_rows;
    for_each(run, list.size(), [=] DEVICE(uint64_t i) {
        uint64_t distance = best[vertices[i]];
        offers[i] = {vertices[i], static_cast<uint32_t>(distance),
                     static_cast<uint32_t>(distance >> 32)};
    });
    return list;
}

inline Array<DistanceOffer> offer_source(Run *run, uint32_t source) {
    Array<DistanceOffer> list(run, 1);
    DistanceOffer *offer = list.data();
    for_each(run, 1, [=] DEVICE(uint64_t) { *offer = {source, 0, 0}; });
    return list;
}

// One search. `distances` start as UNREACHED_DISTANCE, and end the same in all the runs.
template <class Lengths> class NearFarPartSearch {
  public:
    NearFarPartSearch(Run *run, Matrix *rows, uint32_t first_vertex, Lengths lengths,
                      uint64_t *distances)
        : run_(run), vertices_(rows->cols), best_(distances),
          filed_(Array<uint64_t>::filled_with_byte(run, rows->rows, 0xff)),
          sent_in_round_(Array<uint32_t>::zeroed(run, rows->rows)),
          offered_in_round_(Array<uint32_t>::zeroed(run, vertices_)), fallen_(run, vertices_),
          memory_(run, 4, rows),
          driver_(run,
                  Walk{{lengths, filed_.data(), sent_in_round_.data(), {}, 0},
                       distances,
                       offered_in_round_.data(),
                       first_vertex,
                       rows->rows},
                  size_of(rows) + vertices_) {
        Adjacency edges = adjacency_of(run, rows);
        state_.frontier = memory_.queue(0, edges);
        state_.sent[NEXT] = memory_.queue(1, edges);
        state_.sent[ASIDE] = memory_.queue(2, edges);
        state_.waiting = memory_.queue(3, edges);
    }

    bool find(uint32_t source, double narrowest) {
        // Each run may have judged the width by its own rows. Doubles above zero order as integers.
        uint64_t bits = 0;
        memcpy(&bits, &narrowest, sizeof bits);
        partition_least(run_, bits, &bits);
        memcpy(&narrowest, &bits, sizeof bits);
        state_.width = narrowest;
        state_.round = 1;
        file(offer_source(run_, source));
        do {
            while (file(relax())) {
            }
        } while (next_bucket(narrowest));
        return ok(run_);
    }

  private:
    using Walk = NearFarInParts<Lengths>;

    void perform(typename Walk::Task task) {
        state_.task = task;
        resume_walk(driver_, state_);
    }

    Array<DistanceOffer> relax() {
        state_.frontier.take_from(state_.sent[NEXT]);
        state_.round++;
        if (state_.frontier.size.edges == 0) {
            return {};
        }
        state_.relaxed += state_.frontier.size.edges;
        partition_note_work(run_, state_.frontier.size.edges);
        Queue near = std::exchange(state_.sent[NEXT], fallen_.queue());
        perform(Walk::OFFER);
        return list_offers(run_, std::exchange(state_.sent[NEXT], near), best_);
    }

    // False if no run had an offer.
    bool file(const Array<DistanceOffer> &own) {
        auto file_batch = [&](SharedItems<DistanceOffer> offers) {
            state_.offers = offers;
            perform(Walk::FILE_OFFERS);
        };
        return share_lists(run_, own.data(), own.size(), vertices_, file_batch) > 0;
    }

    // False if no vertex waits. After an empty bucket, the next starts at the nearest that does.
    bool next_bucket(double narrowest) {
        state_.waiting.take_from(state_.sent[ASIDE]);
        uint64_t waiting = 0;
        uint64_t relaxed = 0;
        if (!partition_sum(run_, state_.waiting.size.vertices(), &waiting) || waiting == 0 ||
            !partition_sum(run_, std::exchange(state_.relaxed, 0), &relaxed)) {
            return false;
        }
        uint64_t start = state_.finished = state_.limit;
        if (relaxed == 0) {
            partition_least(run_, state_.nearest, &start);
        } else {
            state_.width = next_bucket_width(state_.width, narrowest, relaxed, waiting);
        }
        state_.limit = bucket_limit<typename Lengths::Weight>(start, state_.width);
        perform(Walk::SPLIT);
        return ok(run_);
    }

    Run *run_;
    uint32_t vertices_;
    uint64_t *best_;
    Array<uint64_t> filed_;
    Array<uint32_t> sent_in_round_;
    Array<uint32_t> offered_in_round_;
    VertexList fallen_;
    QueueMemory memory_;
    WalkDriver<Walk> driver_;
    typename Walk::State state_ = {};
};

} // namespace STEP_NAMESPACE
