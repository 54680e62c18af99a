// For steps that search from many sources. A batch of them searches as many copies of the graph at
// once, so that a small graph fills a GPU too. A search leaves its arrays as the next needs them,
// so that its time follows the part of the graph that it reaches.
#pragma once

#include <parallel/frontier.h>

#include "engine/algorithms/shared/exact_sums.h"

extern "C" {
#include "engine/algorithms/shared/trees.h"
}

inline namespace STEP_NAMESPACE {

// The items of a walk are vertices, with their copy in the high bits.
struct SourceBatch {
    const uint32_t *sources;
    uint32_t count;
    uint32_t per_copy;
    int copy_shift;
    const uint32_t *tree_sizes; // See SearchSources.
    uint32_t with_trees;

    DEVICE uint32_t operator[](uint32_t number) const {
        return number / per_copy << copy_shift | sources[number];
    }

    DEVICE uint32_t vertex_of(uint32_t item) const {
        return item & ((1U << copy_shift) - 1);
    }

    // The number of the first source that searches the item's copy.
    DEVICE uint32_t source_of(uint32_t item) const {
        return (item >> copy_shift) * per_copy;
    }

    // How many vertices a source stands for.
    DEVICE uint32_t multiplicity(uint32_t number) const {
        return number < with_trees ? tree_sizes[number] : 1;
    }
};

// The workers share one of these.
class SourceBatches {
  public:
    Matrix *const graph;
    Adjacency rows;
    uint64_t copies; // The most in a batch.
    uint64_t slots;  // For an array by item.

    SourceBatches(Run *run, Matrix *of_graph, SearchSources sources, uint32_t per_copy)
        : graph(of_graph), rows(adjacency_of(run, graph)),
          vertices_(buffer_from_host(run, sources.vertices, sources.count, sizeof(uint32_t))),
          tree_sizes_(
              sources.with_trees > 0
                  ? buffer_from_host(run, sources.tree_sizes, sources.with_trees, sizeof(uint32_t))
                  : nullptr),
          all_{read_as<uint32_t>(run, vertices_.get()),
               sources.count,
               per_copy,
               bits_for(graph->rows),
               read_as<uint32_t>(run, tree_sizes_.get()),
               sources.with_trees} {
        copies = min_u64(max_u64(BATCH_VERTICES >> all_.copy_shift, 1),
                         divide_up(sources.count, per_copy));
        slots = ((copies - 1) << all_.copy_shift) + graph->rows;
        rows.vertex_mask = (1U << all_.copy_shift) - 1;
    }

    // False once none is left, or the run has failed.
    bool take(Run *run, SourceBatch &batch) {
        uint64_t most = copies * all_.per_copy;
        uint64_t first = __atomic_fetch_add(&taken_, most, __ATOMIC_RELAXED);
        if (!ok(run) || first >= all_.count) {
            return false;
        }
        run_progress_outer(run, static_cast<double>(first) / all_.count);
        batch = all_;
        batch.sources += first;
        batch.count = min_u64(most, all_.count - first);
        uint64_t trees_before = min_u64(first, all_.with_trees);
        batch.tree_sizes += trees_before;
        batch.with_trees -= trees_before;
        return true;
    }

    // For a walk's driver.
    uint64_t size_of_walk(const SourceBatch &batch) const {
        return size_of(graph) * divide_up(batch.count, batch.per_copy);
    }

    // Each worker adds to `count` sums of its own, and `totals` gets the sum of those.
    template <class Work>
    bool sum_over_workers(Run *run, uint64_t vertex_bytes, SumFormat format, double *totals,
                          uint64_t count, Work work) {
        uint64_t tasks = divide_up(all_.count, all_.per_copy);
        uint64_t parts = count * format.parts;
        uint64_t bytes_each = vertex_bytes * graph->rows + parts * sizeof(double);
        Array<double> joined;
        with_workers(run, tasks, tasks * size_of(graph), bytes_each, [&] {
            auto own = Array<double>::zeroed(run, parts);
            work(ExactSums{format, own.data()});
            join(run, joined, own);
        });
        return write_totals(run, {format, joined.data()}, totals, count);
    }

    // A worker leaves its sums in `joined`, once it has added in any that it finds there. It adds
    // outside the lock, so workers that end together pair off.
    static void join(Run *run, Array<double> &joined, Array<double> &own) {
        while (own.data()) {
            Array<double> found;
            in_turn([&] {
                if (joined.data()) {
                    found = std::move(joined);
                } else {
                    joined = std::move(own);
                }
            });
            double *sums = own.data();
            const double *more = found.data();
            if (more) {
                for_each(run, found.size(), [=] DEVICE(uint64_t i) { sums[i] += more[i]; });
            }
        }
    }

    static bool write_totals(Run *run, ExactSums sums, double *totals, uint64_t count) {
        return for_each(run, count, [=] DEVICE(uint64_t i) { totals[i] = sums.total(i); });
    }

  private:
    OwnedBuffer vertices_;
    OwnedBuffer tree_sizes_;
    SourceBatch all_;
    uint64_t taken_ = 0;
};

// Spreads from a batch's sources. The visitor's `start` is given each source, and its `arrives`
// each edge of a reached item. That returns true once for an item, to go on from it.
template <class Visitor> struct Flood {
    struct State : WalkState {
        uint32_t reached;
    };

    SourceBatch batch;
    Visitor visitor;

    template <class Phase> DEVICE void work(const State &state, Phase &phase) const {
        if (state.reached == 0) {
            phase.sweep(batch.count, [&](uint32_t number) {
                visitor.start(batch[number]);
                phase.send(batch[number]);
            });
            return;
        }
        phase.expand(state.frontier, [&](const Share &share) {
            share.each([&](OutEdge edge) {
                if (visitor.arrives(phase, share.vertex, edge)) {
                    phase.send(edge.to);
                }
            });
        });
    }

    DEVICE void advance(State &state, const PhaseNotes &) const {
        state.frontier = state.sent[NEXT];
        state.sent[NEXT].move_past();
        state.reached += state.frontier.size.vertices();
        state.is_done = state.frontier.is_empty();
    }
};

// Returns how many items it reached. `queue` is empty, with room for all.
template <class Visitor>
uint32_t flood(Run *run, const SourceBatches &batches, SourceBatch batch, Queue queue,
               Visitor visitor) {
    typename Flood<Visitor>::State state = {};
    state.sent[NEXT] = queue;
    run_walk(WalkDriver(run, Flood<Visitor>{batch, visitor}, batches.size_of_walk(batch)), state);
    return state.reached;
}

} // namespace STEP_NAMESPACE
