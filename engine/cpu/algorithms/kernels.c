/* The table, and the steps that only apply a formula to each vertex or entry. */
#include "engine/cpu/algorithms/steps.h"

static bool clustering(Run *run, const View *links, const View *simple, double *coefficients) {
#pragma omp parallel for num_threads(run_threads(run, simple->rows))
    for (uint32_t vertex = 0; vertex < simple->rows; vertex++) {
        coefficients[vertex] = clustering_of(links, simple, vertex);
    }
    return true;
}

static bool jaccard(Run *run, Matrix *matrix, const Overlap *overlap, double *coefficients) {
    View pairs;
    if (!matrix_view(run, matrix, READ_PATTERN, &pairs)) {
        return false;
    }
#pragma omp parallel for schedule(dynamic, SWEEP_CHUNK) num_threads(run_threads(run, pairs.slots))
    for (uint32_t position = 0; position < pairs.stored_rows; position++) {
        uint32_t vertex = view_row_at(&pairs, position);
        Span row = view_stored_row(&pairs, position);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            coefficients[slot] = jaccard_of(overlap, vertex, pairs.indices[slot]);
        }
    }
    return true;
}

const GraphKernels CPU_GRAPH_KERNELS = {
    .breadth_first = cpu_breadth_first,
    .shortest_paths = cpu_shortest_paths,
    .choose_parents = cpu_choose_parents,
    .mark_tight_edges = cpu_mark_tight_edges,
    .label_components = cpu_label_components,
    .core_numbers = cpu_core_numbers,
    .peel_edges = cpu_peel_edges,
    .vote_labels = cpu_vote_labels,
    .sum_dependencies = cpu_sum_dependencies,
    .update_ranks = cpu_update_ranks,
    .clustering = clustering,
    .jaccard = jaccard,
};
