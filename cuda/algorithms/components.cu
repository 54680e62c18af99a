// Parents are read with plain loads, so that a large tree's root stays in L1. A stale parent is
// still an ancestor, and a stale root is found out by the compare-and-swap that would hang it.
#include "cuda/algorithms/walk.cuh"

namespace {

// Halves the path on the way.
__device__ uint32_t find_root(uint32_t *parents, uint32_t vertex) {
    uint32_t parent = parents[vertex];
    for (uint32_t above = parents[parent]; above != parent; above = parents[parent]) {
        parents[vertex] = above;
        vertex = parent;
        parent = above;
    }
    return parent;
}

__device__ void join(uint32_t *parents, uint32_t a, uint32_t b) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    while (a != b) {
        uint32_t high = max(a, b);
        b = min(a, b);
        uint32_t parent = atomicCAS(parents + high, high, b);
        a = parent == high ? b : find_root(parents, parent);
    }
}

// A thread for each vertex, with no stride: blocks start roughly in order, so in a mesh a vertex's
// ancestors are already flat. Each step is published, which shortens long chains for all.
__global__ void flatten_kernel(uint32_t *parents, uint32_t vertices) {
    uint64_t vertex = thread_number();
    if (vertex < vertices) {
        uint32_t parent = parents[vertex];
        for (uint32_t above = parents[parent]; above != parent; above = parents[parent]) {
            parents[vertex] = parent = above;
        }
    }
}

bool flatten(Run *run, uint32_t *parents, uint32_t vertices) {
    return launch(run, Grid{divide_up(vertices, BLOCK_THREADS)}, flatten_kernel, parents, vertices);
}

struct Census {
    uint32_t favourite; // A member of the component that is likely the largest.
    uint32_t largest_other;
    Counter components;
    Counter outside_favourite;
};

// One warp. Picks the commonest root of a sample, leaving out vertices that are alone so far.
__global__ void sample_kernel(const uint32_t *roots, uint32_t vertices, Census *census) {
    auto vertex = static_cast<uint32_t>(scramble(lane_number()) % vertices);
    uint32_t root = roots[vertex];
    uint32_t votes = __popc(__match_any_sync(ALL_LANES, root));
    uint64_t best = warp_reduce(ballot_key(root, root == vertex ? 0 : votes), Greater{});
    if (lane_number() == 0) {
        *census = {ballot_label(best), 1, 0, 0};
    }
}

// Joins the ends of all edges, but for those that can be skipped.
struct RemainingEdges {
    struct State : WalkState {
        bool has_selected;
    };

    Rows rows;
    uint32_t *parents;
    const Census *census;
    uint32_t vertices;
    bool is_symmetric;

    __device__ void work(const State &state, Phase &phase) const {
        if (!state.has_selected) {
            uint32_t skipped = is_symmetric ? census->favourite : NO_INDEX;
            phase.sweep(vertices, [&](uint32_t vertex) {
                if (parents[vertex] != skipped && rows.length(vertex) > 0) {
                    phase.send(vertex);
                }
            });
            return;
        }
        phase.expand(state.sent[NEXT], [&](const Share &share) {
#pragma unroll
            for (int i = 0; i < LANE_EDGES; i++) {
                if (share.has(i)) {
                    join(parents, share.vertex, share.neighbours[i]);
                }
            }
        });
    }

    __device__ void advance(State &state, const Notes &) const {
        state.is_done = state.has_selected;
        state.has_selected = true;
    }
};

// `members` leaves out the roots and the favourite's component, which spares most atomics.
__global__ void census_kernel(const uint32_t *labels, uint32_t vertices, uint32_t *members,
                              Census *census) {
    uint32_t favourite = labels[census->favourite];
    Counter components = 0;
    Counter outside = 0;
    uint32_t largest = 0;
    for (uint64_t first = warp_number() * WARP_THREADS; first < vertices; first += thread_count()) {
        uint64_t vertex = first + lane_number();
        uint32_t label = vertex < vertices ? labels[vertex] : favourite;
        components += label == vertex;
        outside += label != favourite;
        bool counts = label != favourite && label != vertex;
        if (__any_sync(ALL_LANES, counts)) {
            unsigned alike = __match_any_sync(ALL_LANES, counts ? label : NO_INDEX);
            if (counts && (alike & lanes_before(lane_number())) == 0) {
                uint32_t added = __popc(alike);
                largest = max(largest, atomicAdd(members + label, added) + added + 1);
            }
        }
    }
    block_add_to(&census->components, components);
    block_add_to(&census->outside_favourite, outside);
    largest = block_reduce(largest, Greater{});
    if (threadIdx.x == 0 && largest > 0) {
        atomicMax(&census->largest_other, largest);
    }
}

void join_first_edges(Run *run, Rows rows, uint32_t vertices, uint32_t *parents) {
    for_each(run, vertices, [=] __device__(uint64_t number) {
        auto vertex = static_cast<uint32_t>(number);
        Span row = rows.of(vertex);
        parents[vertex] = row.begin < row.end ? min(vertex, rows.indices[row.begin]) : vertex;
    });
    flatten(run, parents, vertices);
    for_each(run, vertices, [=] __device__(uint64_t number) {
        auto vertex = static_cast<uint32_t>(number);
        Span row = rows.of(vertex);
        if (row.begin + 1 < row.end) {
            join(parents, vertex, rows.indices[row.begin + 1]);
        }
    });
    flatten(run, parents, vertices);
}

} // namespace

bool gpu_label_components(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes) {
    uint32_t vertices = pattern->rows;
    Rows rows = rows_of(run, pattern);
    Array<Census> census(run, 1);
    QueueMemory memory(run, pattern);
    auto members = Array<uint32_t>::zeroed(run, vertices);
    run_note_kernel(run, "union_find");

    join_first_edges(run, rows, vertices, labels);
    launch(run, Grid{1, WARP_THREADS}, sample_kernel, labels, vertices, census.data());
    RemainingEdges::State state = {};
    state.sent[NEXT] = memory.queue(rows);
    run_walk(run, RemainingEdges{rows, labels, census.data(), vertices, pattern->symmetric},
             size_of(pattern), state);
    flatten(run, labels, vertices);

    launch(run, resident_grid(run, census_kernel), census_kernel, labels, vertices, members.data(),
           census.data());
    Census totals = read_back(run, census.data());
    *sizes = {totals.components,
              max_u64(totals.largest_other, vertices - totals.outside_favourite)};
    return ok(run);
}
