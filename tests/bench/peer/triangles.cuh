/* A triangle count by a plain method, to check answers with. */
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/remove.h>
#include <thrust/transform_reduce.h>

#include "tests/bench/peer/matrix.cuh"

static void keep_edges_toward_higher_degree(Pattern &graph) {
    const int *offsets = address(graph.offsets);
    auto points_down = [=] __host__ __device__(uint64_t key) {
        uint32_t from = key >> 32;
        uint32_t to = uint32_t(key);
        int rise = (offsets[to + 1] - offsets[to]) - (offsets[from + 1] - offsets[from]);
        return rise < 0 || (rise == 0 && to <= from);
    };
    device_vector<uint64_t> &keys = graph.keys;
    keys.erase(thrust::remove_if(keys.begin(), keys.end(), points_down), keys.end());
    index_rows(graph);
}

/* Each edge looks up its target's neighbours among its source's, shared among several threads. */
static uint64_t count_triangles(Generator generator) {
    constexpr uint64_t SHARERS = 8;
    Pattern graph = generate(generator);
    keep_edges_toward_higher_degree(graph);
    const uint64_t *keys = address(graph.keys);
    const int *offsets = address(graph.offsets);
    const uint32_t *columns = reinterpret_cast<const uint32_t *>(address(graph.columns));
    auto count_share = [=] __host__ __device__(uint64_t share) -> uint64_t {
        uint32_t from = keys[share / SHARERS] >> 32;
        uint32_t to = uint32_t(keys[share / SHARERS]);
        uint64_t found = 0;
        uint64_t end = offsets[from + 1];
        for (int i = offsets[to] + int(share % SHARERS); i < offsets[to + 1]; i += SHARERS) {
            uint64_t position = lower_bound_u32(columns, offsets[from], end, columns[i]);
            found += position < end && columns[position] == columns[i];
        }
        return found;
    };
    thrust::counting_iterator<uint64_t> first(0);
    return thrust::transform_reduce(first, first + graph.keys.size() * SHARERS, count_share,
                                    uint64_t(0), cuda::std::plus<>());
}
