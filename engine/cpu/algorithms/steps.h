/* The entries of CPU_GRAPH_KERNELS. engine/algorithms/kernels.h says what each does. */
#pragma once

#include "engine/algorithms/formulas.h"

bool cpu_breadth_first(Run *run, const Search *search, uint64_t *entries);
bool cpu_choose_parents(Run *run, Matrix *edges, const int32_t *depths, uint32_t *parents);
bool cpu_shortest_paths(Run *run, const PathSearch *search, uint64_t *entries);
bool cpu_mark_tight_edges(Run *run, const PathSearch *search, bool *tight);
bool cpu_label_components(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes);
bool cpu_core_numbers(Run *run, Matrix *simple, int32_t *cores);
bool cpu_peel_edges(Run *run, const EdgePeeling *peeling, bool *is_exact);
bool cpu_vote_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *next,
                     bool *changed);
bool cpu_sum_dependencies(Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
                          double *scores);
bool cpu_update_ranks(Run *run, const RankUpdate *update);

/* The rows that a thread takes at a time: from all of them, and from a queue. */
enum { SWEEP_CHUNK = 1024, QUEUE_CHUNK = 16 };

/* Lets one thread notice a cancellation inside a long loop, without asking at every turn. */
typedef struct {
    Run *run;
    uint64_t steps;
    bool has_stopped;
} Watch;

/* Whether to go on and take this many steps. */
static inline bool watch_allows(Watch *watch, uint64_t steps) {
    enum { STEPS_BETWEEN_LOOKS = 1 << 16 };
    watch->steps += steps + 1;
    if (watch->steps > STEPS_BETWEEN_LOOKS) {
        watch->steps = 0;
        watch->has_stopped = !run_continues(watch->run);
    }
    return !watch->has_stopped;
}

/* A row of a matrix that is known to be FORMAT_SPARSE. */
static inline Span edges_of(const View *sparse, uint32_t vertex) {
    if (sparse->wide_offsets) {
        const uint64_t *offsets = sparse->offsets;
        return (Span){offsets[vertex], offsets[vertex + 1]};
    }
    const uint32_t *offsets = sparse->offsets;
    return (Span){offsets[vertex], offsets[vertex + 1]};
}
