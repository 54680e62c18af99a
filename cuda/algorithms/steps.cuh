// The entries of CUDA_GRAPH_KERNELS. engine/algorithms/kernels.h says what each does.
#pragma once

#include "cuda/common/warp.cuh"

extern "C" {
#include "engine/algorithms/formulas.h"

extern const GraphKernels CUDA_GRAPH_KERNELS;
}

bool gpu_breadth_first(Run *run, const Search *search, uint64_t *entries);
bool gpu_shortest_paths(Run *run, const PathSearch *search, uint64_t *entries);
bool gpu_label_components(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes);
bool gpu_core_numbers(Run *run, Matrix *simple, int32_t *cores);
bool gpu_peel_edges(Run *run, const EdgePeeling *peeling, bool *is_exact);
bool gpu_vote_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *next,
                     bool *changed);
bool gpu_sum_dependencies(Run *run, Matrix *pattern, const uint32_t *sources, uint32_t count,
                          double *scores);
bool gpu_update_ranks(Run *run, const RankUpdate *update);

// Operators for warp_reduce and block_reduce.
struct Either {
    template <class T> __device__ T operator()(T a, T b) const {
        return a | b;
    }
};

struct Greater {
    template <class T> __device__ T operator()(T a, T b) const {
        return a > b ? a : b;
    }
};

struct Plus {
    template <class T> __device__ T operator()(T a, T b) const {
        return a + b;
    }
};
