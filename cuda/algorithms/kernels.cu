// The table, and the steps that only apply a formula to each vertex or entry.
#include "cuda/algorithms/steps.cuh"
#include "cuda/common/slots.cuh"

namespace {

bool choose_parents(Run *run, Matrix *edges, const int32_t *depths, uint32_t *parents) {
    Slots slots(run, edges, READ_PATTERN);
    SlotView view = slots.view;
    for_each(run, view.rows, [=] __device__(uint64_t vertex) {
        parents[vertex] = depths[vertex] == 0 ? static_cast<uint32_t>(vertex) : NO_INDEX;
    });
    return for_each(run, view.slots, [=] __device__(uint64_t slot) {
        uint32_t from = view.row_of(slot);
        uint32_t to = view.indices[slot];
        if (depths[from] != UNREACHED_DEPTH && depths[to] == depths[from] + 1) {
            atomicMin(parents + to, from);
        }
    });
}

bool mark_tight_edges(Run *run, const PathSearch *search, bool *tight) {
    Slots slots(run, search->weights, READ_ENTRIES);
    SlotView weights = slots.view;
    const uint64_t *distances = search->distances;
    return for_each(run, weights.slots, [=] __device__(uint64_t slot) {
        tight[slot] = edge_is_tight(&weights, distances, weights.row_of(slot), slot);
    });
}

bool clustering(Run *run, const View *links_view, const View *simple_view, double *coefficients) {
    View links = *links_view;
    View simple = *simple_view;
    return for_each(run, simple.rows, [=] __device__(uint64_t vertex) {
        coefficients[vertex] = clustering_of(&links, &simple, static_cast<uint32_t>(vertex));
    });
}

bool jaccard(Run *run, Matrix *pairs, const Overlap *given, double *coefficients) {
    Slots slots(run, pairs, READ_PATTERN);
    SlotView view = slots.view;
    Overlap overlap = *given;
    return for_each(run, view.slots, [=] __device__(uint64_t slot) {
        coefficients[slot] = jaccard_of(&overlap, view.row_of(slot), view.indices[slot]);
    });
}

constexpr GraphKernels list_kernels() {
    GraphKernels kernels = {};
    kernels.breadth_first = gpu_breadth_first;
    kernels.shortest_paths = gpu_shortest_paths;
    kernels.choose_parents = choose_parents;
    kernels.mark_tight_edges = mark_tight_edges;
    kernels.label_components = gpu_label_components;
    kernels.core_numbers = gpu_core_numbers;
    kernels.peel_edges = gpu_peel_edges;
    kernels.vote_labels = gpu_vote_labels;
    kernels.sum_dependencies = gpu_sum_dependencies;
    kernels.update_ranks = gpu_update_ranks;
    kernels.clustering = clustering;
    kernels.jaccard = jaccard;
    return kernels;
}

} // namespace

const GraphKernels CUDA_GRAPH_KERNELS = list_kernels();
