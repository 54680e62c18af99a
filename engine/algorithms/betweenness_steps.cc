// The levels' queues lie end to end, and are read again in reverse. Searches by edges and by
// weights differ in their Levels, which say which edges lie on shortest paths:
//   start(source), clear(item)
//   descend(depth, phase, share, follow)   calls `follow` with each such edge out of the frontier,
//                                          and sends the items of the next level
//   leads_below(depth, from, edge)         whether it is one, once all levels are found
#include "engine/algorithms/shared/near_far.h"
#include "engine/algorithms/shared/source_batches.h"

extern "C" {
#include "engine/algorithms/betweenness_steps.h"
}

namespace {

struct LevelsByEdges {
    static constexpr uint32_t UNREACHED = UINT32_MAX;

    uint32_t *depths;

    DEVICE void start(uint32_t source) const {
        depths[source] = 0;
    }

    template <class Phase, class Follow>
    DEVICE void descend(uint32_t above, Phase &phase, const Share &share, Follow follow) const {
        uint32_t below = above + 1;
        auto depth = share.fetch([&](OutEdge edge) { return phase.load(depths + edge.to); });
        share.each_where([&](OutEdge edge) { return depth[edge] >= below; },
                         [&](OutEdge edge) {
                             follow(edge);
                             if (depth[edge] == UNREACHED &&
                                 phase.exchange(depths + edge.to, below) != below) {
                                 phase.send(edge.to);
                             }
                         });
    }

    DEVICE bool leads_below(uint32_t depth, uint32_t, OutEdge edge) const {
        return depths[edge.to] > depth;
    }

    DEVICE void clear(uint32_t item) const {
        depths[item] = UNREACHED;
    }
};

// One double would lose a weight of 1e-23 beside one of 1, so a distance has two parts. The coarse
// one is the least sum of the weights rounded down to the quantum, and is exact. The fine one is
// the least sum of what each edge adds beyond the rise in the coarse part, which is never negative.
struct CoarseLengths {
    using Weight = double;

    Values<double> weights;
    double quantum;

    DEVICE double of_slot(uint64_t slot) const {
        return floor(weights[slot] / quantum) * quantum;
    }

    DEVICE double of(uint32_t, OutEdge edge) const {
        return of_slot(edge.slot);
    }
};

struct FineLengths {
    using Weight = double;

    Values<double> weights;
    uint64_t *coarse;
    double longest; // Of a shortest path's fine part.

    DEVICE double of(uint32_t from, OutEdge edge) const {
        double fall = distance_as_double(coarse[from]) - distance_as_double(coarse[edge.to]);
        double length = fall + weights[edge.slot];
        return length <= longest ? length : INFINITY;
    }
};

// Of an item's edges on shortest paths. Both count down from UINT32_MAX.
struct Arrivals {
    uint32_t expected;
    uint32_t so_far;
};

struct LevelsByWeights {
    FineLengths lengths;
    uint64_t *fine; // Null if rounding to the quantum changes no weight.
    Arrivals *arrivals;
    double relative_tolerance;
    double most_tolerance;

    DEVICE bool leads_below(uint32_t, uint32_t from, OutEdge edge) const {
        double slack = lengths.of(from, edge);
        if (slack > lengths.longest || from == edge.to) {
            return false;
        }
        double distance = distance_as_double(lengths.coarse[edge.to]);
        if (fine) {
            slack = distance_as_double(fine[from]) + slack - distance_as_double(fine[edge.to]);
            distance += distance_as_double(fine[edge.to]);
        }
        return slack <= fmin(relative_tolerance * distance, most_tolerance);
    }

    DEVICE void start(uint32_t) const {
    }

    // As a flood's visitor, it counts what each item is to expect.
    template <class Phase> DEVICE bool arrives(Phase &phase, uint32_t from, OutEdge edge) const {
        return leads_below(0, from, edge) &&
               phase.count_down(&arrivals[edge.to].expected, 0U) == UINT32_MAX;
    }

    template <class Phase, class Follow>
    DEVICE void descend(uint32_t, Phase &phase, const Share &share, Follow follow) const {
        share.each_where([&](OutEdge edge) { return leads_below(0, share.vertex, edge); },
                         [&](OutEdge edge) {
                             follow(edge);
                             Arrivals *own = arrivals + edge.to;
                             if (phase.count_down(&own->so_far, 0U) - 1 == own->expected) {
                                 phase.send(edge.to);
                             }
                         });
    }

    DEVICE void clear(uint32_t item) const {
        lengths.coarse[item] = UNREACHED_DISTANCE;
        arrivals[item] = {UINT32_MAX, UINT32_MAX};
        if (fine) {
            fine[item] = UNREACHED_DISTANCE;
        }
    }
};

// What is kept for one vertex and one source.
struct alignas(16) PathCounts {
    double paths;        // The shortest paths from the source.
    uint64_t dependency; // In fixed point, so that the order of its terms does not matter.
};

// Where the dependencies go.
struct Scores {
    ExactSums sums;
    bool by_edge;
    uint64_t one; // In fixed point. A dependency is below the number of vertices.
    double unit;  // 1 / one
    bool *has_overflowed;

    // An edge's part of the paths that end at the vertex below it or go on from there, in fixed
    // point.
    DEVICE double credit(double paths, PathCounts below) const {
        double part = paths / below.paths; // NaN if the paths overflowed.
        return part <= 1 ? part * static_cast<int64_t>(one + below.dependency) : 0;
    }
};

template <class Levels> struct Brandes {
    enum Step { SEED, DESCEND, ASCEND, COLLECT };

    struct State : WalkState {
        Step step;
        uint32_t depth; // Of the frontier.
        QueueSize reached;
    };

    Levels levels;
    SourceBatch batch;
    PathCounts *counts;
    bool *leads_below; // Most vertices do not, and need no second visit.
    QueueSize *level_sizes;
    Scores scores;

    template <class Phase>
    DEVICE void add_score(Phase &phase, uint32_t item, uint64_t place, double credit) const {
        scores.sums.add(phase, place,
                        credit * batch.multiplicity(batch.source_of(item)) * scores.unit);
    }

    template <class Phase> DEVICE void seed(Phase &phase, uint32_t source) const {
        levels.start(source);
        counts[source].paths = 1;
        phase.send(source);
    }

    template <class Phase>
    DEVICE void descend(const State &state, Phase &phase, const Share &share) const {
        double paths = counts[share.vertex].paths;
        bool has_edge_below = false;
        levels.descend(state.depth, phase, share, [&](OutEdge edge) {
            has_edge_below = true;
            phase.add(&counts[edge.to].paths, paths);
        });
        if (has_edge_below) {
            Atomics::store(leads_below + share.vertex, true);
        }
    }

    template <class Phase>
    DEVICE uint64_t credit_from_below(const State &state, Phase &phase, const Share &share) const {
        auto is_below = share.fetch(
            [&](OutEdge edge) { return levels.leads_below(state.depth, share.vertex, edge); });
        auto below = share.fetch(
            [&](OutEdge edge) { return is_below[edge] ? counts[edge.to] : PathCounts{}; });
        double paths = counts[share.vertex].paths;
        uint64_t credit = 0;
        share.each_where([&](OutEdge edge) { return is_below[edge]; },
                         [&](OutEdge edge) {
                             double of_edge = scores.credit(paths, below[edge]);
                             credit += static_cast<int64_t>(of_edge);
                             if (scores.by_edge) {
                                 add_score(phase, share.vertex, edge.slot, of_edge);
                             }
                         });
        return credit;
    }

    template <class Phase>
    DEVICE void ascend(const State &state, Phase &phase, const Share &share) const {
        uint64_t own = leads_below[share.vertex] ? credit_from_below(state, phase, share) : 0;
        uint64_t credit = share.combine(own, Plus{});
        if (credit != 0 && share.leads()) {
            phase.add(&counts[share.vertex].dependency, credit);
        }
    }

    // Leaves the vertex as the next batch needs it.
    template <class Phase> DEVICE void collect(Phase &phase, uint32_t item) const {
        PathCounts own = counts[item];
        if (own.paths == INFINITY) {
            Atomics::store(scores.has_overflowed, true);
        }
        if (!scores.by_edge && own.dependency != 0) {
            add_score(phase, item, batch.vertex_of(item), static_cast<int64_t>(own.dependency));
        }
        levels.clear(item);
        counts[item] = {};
        leads_below[item] = false;
    }

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        switch (state.step) {
        case SEED:
            phase.sweep(batch.count, [&](uint32_t number) { seed(phase, batch[number]); });
            break;
        case DESCEND:
            phase.expand(state.frontier, [&](const Share &share) { descend(state, phase, share); });
            break;
        case ASCEND:
            phase.expand(state.frontier, [&](const Share &share) { ascend(state, phase, share); });
            break;
        case COLLECT:
            phase.each(state.frontier, [&](uint32_t item) { collect(phase, item); });
        }
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        // The sources have no dependency, but their edges have.
        uint32_t top = scores.by_edge ? 0 : 1;
        state.is_done = state.step == COLLECT;
        if (!state.sent[NEXT].is_empty()) {
            state.depth += state.step == DESCEND;
            state.step = DESCEND;
            state.frontier = state.sent[NEXT];
            state.sent[NEXT].move_past();
            state.reached.add(state.frontier.size);
            level_sizes[state.depth] = state.frontier.size;
        } else if (state.depth > top) { // Nothing lies below the deepest level.
            state.step = ASCEND;
            state.frontier.move_back(level_sizes[--state.depth]);
        } else if (!state.is_done) {
            state.step = COLLECT;
            state.frontier = state.sent[NEXT];
            state.frontier.move_back(state.reached);
        }
    }
};

// One worker's memory for counting paths.
class PathCounter {
  public:
    PathCounter(Run *run, const SourceBatches &batches, Scores scores)
        : run_(run), batches_(batches), scores_(scores),
          counts_(Array<PathCounts>::zeroed(run, batches.slots)),
          leads_below_(Array<bool>::zeroed(run, batches.slots)),
          level_sizes_(run, batches.graph->rows), memory_(run, 1, batches.graph, batches.copies) {
    }

    Queue queue() const {
        return memory_.queue(0, batches_.rows);
    }

    // Returns how many items it reached.
    template <class Levels> uint32_t add_scores(Levels levels, SourceBatch batch) {
        Brandes<Levels> walk = {
            levels, batch, counts_.data(), leads_below_.data(), level_sizes_.data(), scores_};
        typename Brandes<Levels>::State state = {};
        state.sent[NEXT] = queue();
        run_walk(WalkDriver(run_, walk, batches_.size_of_walk(batch)), state);
        return state.reached.vertices();
    }

  private:
    Run *run_;
    const SourceBatches &batches_;
    Scores scores_;
    Array<PathCounts> counts_;
    Array<bool> leads_below_;
    Array<QueueSize> level_sizes_;
    QueueMemory memory_;
};

void search_by_edges(Run *run, SourceBatches &batches, PathCounter &counter) {
    auto depths = Array<uint32_t>::filled_with_byte(run, batches.slots, 0xff);
    for (SourceBatch batch = {}; batches.take(run, batch);) {
        counter.add_scores(LevelsByEdges{depths.data()}, batch);
    }
}

void search_by_weights(Run *run, SourceBatches &batches, const PathLengths &lengths,
                       CoarseLengths rounded, bool has_fine_part, PathCounter &counter) {
    auto coarse = Array<uint64_t>::filled_with_byte(run, batches.slots, 0xff);
    auto fine = Array<uint64_t>::filled_with_byte(run, has_fine_part ? batches.slots : 0, 0xff);
    auto arrivals = Array<Arrivals>::filled_with_byte(run, batches.slots, 0xff);
    NearFarSearch buckets(run, batches.graph, batches.rows, batches.copies, batches.slots,
                          lengths.bucket_width);
    constexpr double QUANTA_FOR_TIES = 8;
    double longest = lengths.quantum * (batches.graph->rows + QUANTA_FOR_TIES);
    LevelsByWeights levels = {{rounded.weights, coarse.data(), longest},
                              has_fine_part ? fine.data() : nullptr,
                              arrivals.data(),
                              lengths.relative_tolerance,
                              lengths.most_tolerance};
    for (SourceBatch batch = {}; batches.take(run, batch);) {
        buckets.find(rounded, batch, coarse.data());
        if (has_fine_part) {
            buckets.find(levels.lengths, batch, fine.data());
        }
        uint32_t reached = flood(run, batches, batch, counter.queue(), levels);
        // A weight that even the fine part loses can make a cycle, whose vertices wait for ever.
        if (counter.add_scores(levels, batch) != reached && ok(run)) {
            fail(&run->error, STATUS_INVALID,
                 "weighted: a weight is too small beside the length of a path to be told from "
                 "zero; keep the weights within about 25 powers of ten of each other");
        }
    }
}

bool rounds_a_weight(Run *run, CoarseLengths rounded, uint64_t entries) {
    return sum_each(run, entries, [=] DEVICE(uint64_t slot) {
               return rounded.of_slot(slot) != rounded.weights[slot];
           }) > 0;
}

} // namespace

bool STEP(sum_dependencies)(Run *run, const DependencySum *search, double *scores) {
    Matrix *graph = search->graph;
    const PathLengths *lengths = search->lengths;
    SourceBatches batches(run, graph, search->sources, 1);
    CoarseLengths rounded = {Values<double>(view_of(run, lengths ? graph : nullptr, READ_VALUES)),
                             lengths ? lengths->quantum : 1};
    bool has_fine_part = lengths && rounds_a_weight(run, rounded, graph->entries);

    run_note_kernel(run, "brandes");
    uint64_t vertex_bytes = lengths ? WEIGHTED_BRANDES_VERTEX_BYTES : BRANDES_VERTEX_BYTES;
    uint64_t count = search->by_edge ? graph->entries : graph->rows;
    SumFormat format = SumFormat::holding(static_cast<double>(graph->rows) * graph->rows,
                                          DBL_EPSILON, search->sources.count);
    uint64_t one = uint64_t{1} << (62 - bits_for(graph->rows));
    auto has_overflowed = Array<bool>::zeroed(run, 1);
    batches.sum_over_workers(run, vertex_bytes, format, scores, count, [&](ExactSums own) {
        PathCounter counter(
            run, batches,
            {own, search->by_edge, one, 1 / static_cast<double>(one), has_overflowed.data()});
        if (lengths) {
            search_by_weights(run, batches, *lengths, rounded, has_fine_part, counter);
        } else {
            search_by_edges(run, batches, counter);
        }
    });
    if (read_back(run, has_overflowed.data())) {
        fail(&run->error, STATUS_INVALID,
             "graph: the number of shortest paths between two vertices overflows fp64, as it "
             "does in a large grid; run betweenness on a smaller part of the graph");
    }
    return ok(run);
}
