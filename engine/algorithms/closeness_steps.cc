#include "engine/algorithms/shared/near_far.h"
#include "engine/algorithms/shared/source_batches.h"

extern "C" {
#include "engine/algorithms/closeness_steps.h"
}

namespace {

struct DistanceTotals {
    ExactSums sums;
    bool is_harmonic;

    template <class Phase>
    DEVICE void add(Phase &phase, uint32_t vertex, double sources, double distance) const {
        uint64_t own = uint64_t{vertex} * TOTALS_PER_VERTEX;
        if (!is_harmonic) {
            sums.add(phase, own + SOURCES_REACHING, sources);
            sums.add(phase, own + SUM_OF_TERMS, sources * distance);
        } else if (distance > 0) {
            sums.add(phase, own + SUM_OF_TERMS, sources / distance);
        }
    }
};

SumFormat format_of_totals(const ClosenessSearch &search, uint32_t sources) {
    double least_term = search.is_harmonic ? 1 / search.longest : search.shortest;
    double greatest_term = search.is_harmonic ? 1 / search.shortest : search.longest;
    bool are_whole = !search.is_weighted && !search.is_harmonic;
    return SumFormat::holding(fmax(greatest_term, 1) * search.graph->rows,
                              are_whole ? 1 : fmin(least_term * DBL_EPSILON / 2, 1), sources);
}

// Breadth-first from 64 sources in each copy, as the bits of a word. No depth is stored, and what
// has been reached is kept aside, to be cleared.
struct SharedLevels {
    enum Step { SEED, SETTLE, PUSH, CLEAR };

    struct State : WalkState {
        Step step;
        uint32_t depth;
    };

    SourceBatch batch;
    uint64_t *seen;
    uint64_t *arrived;
    DistanceTotals totals;

    template <class Phase> DEVICE void seed(Phase &phase, uint32_t number) const {
        arrived[batch[number]] = uint64_t{1} << number % CLOSENESS_SOURCES_PER_SEARCH;
        phase.send(batch[number]);
    }

    // How many vertices those of a copy's sources stand for.
    DEVICE uint32_t multiplicity(uint32_t item, uint64_t sources) const {
        uint32_t first = batch.source_of(item);
        if (first >= batch.with_trees) {
            return count_bits(sources);
        }
        uint32_t total = 0;
        for (; sources != 0; sources &= sources - 1) {
            total += batch.multiplicity(first + lowest_bit(sources));
        }
        return total;
    }

    template <class Phase>
    DEVICE void settle(const State &state, Phase &phase, uint32_t item) const {
        uint64_t fresh = arrived[item];
        uint64_t before = seen[item];
        arrived[item] = 0;
        seen[item] = before | fresh;
        if (before == 0) {
            phase.send(item, ASIDE);
        }
        if (state.depth > 0) {
            totals.add(phase, batch.vertex_of(item), multiplicity(item, fresh), state.depth);
        }
    }

    template <class Phase> DEVICE void push(Phase &phase, const Share &share) const {
        uint64_t sources = seen[share.vertex];
        auto fresh = share.fetch([&](OutEdge edge) { return sources & ~seen[edge.to]; });
        share.each_where([&](OutEdge edge) { return fresh[edge] != 0; },
                         [&](OutEdge edge) {
                             if (phase.fetch_or(arrived + edge.to, fresh[edge]) == 0) {
                                 phase.send(edge.to);
                             }
                         });
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(batch.count, [&](uint32_t number) { seed(phase, number); });
            break;
        case SETTLE:
            phase.each(state.frontier, [&](uint32_t item) { settle(state, phase, item); });
            break;
        case PUSH:
            phase.expand(state.frontier, [&](const Share &share) { push(phase, share); });
            break;
        case CLEAR:
            phase.each(state.sent[ASIDE], [&](uint32_t item) { seen[item] = 0; });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.is_done = state.step == CLEAR;
        if (state.step == SETTLE) {
            state.step = PUSH;
            state.depth++;
        } else {
            state.frontier.take_from(state.sent[NEXT]);
            state.step = state.frontier.is_empty() ? CLEAR : SETTLE;
        }
    }
};

void total_by_edges(Run *run, SourceBatches &batches, DistanceTotals totals) {
    auto seen = Array<uint64_t>::zeroed(run, batches.slots);
    auto arrived = Array<uint64_t>::zeroed(run, batches.slots);
    QueueMemory memory(run, 3, batches.graph, batches.copies);
    for (SourceBatch batch = {}; batches.take(run, batch);) {
        SharedLevels walk = {batch, seen.data(), arrived.data(), totals};
        SharedLevels::State state = {};
        state.frontier = memory.queue(0, batches.rows);
        state.sent[NEXT] = memory.queue(1, batches.rows);
        state.sent[ASIDE] = memory.queue(2, batches.rows);
        run_walk(WalkDriver(run, walk, batches.size_of_walk(batch)), state);
    }
}

// A flood's visitor, which takes each distance of a finished search away.
struct DistanceCollector {
    SourceBatch batch;
    uint64_t *distances;
    DistanceTotals totals;

    DEVICE void start(uint32_t source) const {
        distances[source] = UNREACHED_DISTANCE;
    }

    template <class Phase> DEVICE bool arrives(Phase &phase, uint32_t, OutEdge edge) const {
        if (phase.load(distances + edge.to) == UNREACHED_DISTANCE) {
            return false;
        }
        uint64_t distance = phase.exchange(distances + edge.to, uint64_t{UNREACHED_DISTANCE});
        if (distance != UNREACHED_DISTANCE) {
            totals.add(phase, batch.vertex_of(edge.to),
                       batch.multiplicity(batch.source_of(edge.to)), distance_as_double(distance));
        }
        return distance != UNREACHED_DISTANCE;
    }
};

void total_by_weights(Run *run, SourceBatches &batches, StoredLengths<double> lengths,
                      double bucket_width, DistanceTotals totals) {
    auto distances = Array<uint64_t>::filled_with_byte(run, batches.slots, 0xff);
    NearFarSearch buckets(run, batches.graph, batches.rows, batches.copies, batches.slots,
                          bucket_width);
    QueueMemory memory(run, 1, batches.graph, batches.copies);
    for (SourceBatch batch = {}; batches.take(run, batch);) {
        buckets.find(lengths, batch, distances.data());
        flood(run, batches, batch, memory.queue(0, batches.rows),
              DistanceCollector{batch, distances.data(), totals});
    }
}

} // namespace

bool STEP(total_distances)(Run *run, const ClosenessSearch *search, SearchSources sources,
                           double *totals) {
    Matrix *graph = search->graph;
    SourceBatches batches(run, graph, sources,
                          search->is_weighted ? 1 : CLOSENESS_SOURCES_PER_SEARCH);
    View weights = view_of(run, search->is_weighted ? graph : nullptr, READ_VALUES);
    auto work = [&](ExactSums own) {
        if (search->is_weighted) {
            total_by_weights(run, batches, {Values<double>(weights)}, search->bucket_width,
                             {own, search->is_harmonic});
        } else {
            total_by_edges(run, batches, {own, search->is_harmonic});
        }
    };
    run_note_kernel(run, search->is_weighted ? "near_far" : "bfs_push");
    return batches.sum_over_workers(run, CLOSENESS_VERTEX_BYTES,
                                    format_of_totals(*search, sources.count), totals,
                                    uint64_t{graph->rows} * TOTALS_PER_VERTEX, work);
}

// A vertex's mean over the sources other than itself stands for all the other vertices.
bool STEP(score_closeness)(Run *run, const ClosenessSearch *search, SearchSources sample,
                           const double *totals, double *scores) {
    uint32_t vertices = search->graph->rows;
    uint32_t count = sample.count;
    bool is_harmonic = search->is_harmonic;
    OwnedBuffer on_device(buffer_from_host(run, sample.vertices, count, sizeof(uint32_t)));
    const uint32_t *sources = read_as<uint32_t>(run, on_device.get());
    auto marks = Array<bool>::zeroed(run, vertices);
    bool *is_source = marks.data();
    for_each(run, count, [=] DEVICE(uint64_t i) { is_source[sources[i]] = true; });
    return for_each(run, vertices, [=] DEVICE(uint64_t vertex) {
        double others = count - (is_source[vertex] ? 1 : 0);
        double reaching = totals[vertex * TOTALS_PER_VERTEX + SOURCES_REACHING];
        double sum = totals[vertex * TOTALS_PER_VERTEX + SUM_OF_TERMS];
        if (sum == 0 || sum == INFINITY) {
            scores[vertex] = sum;
        } else if (is_harmonic) {
            scores[vertex] = sum * ((vertices - 1) / others);
        } else {
            scores[vertex] = reaching / sum * (reaching / others);
        }
    });
}
