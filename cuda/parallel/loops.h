// The parallel layer's loops, on CUDA: see engine/parallel/README.md. for_each and sum_each are
// those of cuda/common.
#pragma once

#include "cuda/common/slots.cuh"
#include "cuda/parallel/atomics.cuh"
#include "engine/parallel/histogram.h"
#include "engine/parallel/union_find.h"

extern "C" {
#include "engine/parallel/step.h"
}

#define STEP(name) name##_on_gpu
#define STEP_NAMESPACE steps_on_gpu

using Forest = BasicForest<Atomics>;

constexpr uint32_t GRAIN = 1;
constexpr int LOADS_IN_FLIGHT = 4;

// A thread for each number, with no stride: blocks start roughly in order.
template <class Body> bool for_each_in_order(Run *run, uint64_t count, Body body) {
    return launch(run, Grid{divide_up(count, BLOCK_THREADS)}, for_each_kernel<Body>, count, body);
}

template <class Body> bool for_each_grain(Run *run, uint64_t count, uint64_t, Body body) {
    return for_each(run, count, [=] __device__(uint64_t i) { body(i, GRAIN); });
}

template <class Term> uint64_t sum_each_grain(Run *run, uint64_t count, Term term) {
    return sum_each(run, count, [=] __device__(uint64_t i) { return term(i, GRAIN); });
}

template <class Body> bool for_each_entry(Run *run, Matrix *compressed, Body body) {
    Slots slots(run, compressed, READ_PATTERN);
    SlotView view = slots.view;
    return for_each(run, view.slots, [=] __device__(uint64_t slot) {
        body(view.row_of(slot), view.indices[slot], slot);
    });
}

// Each thread has the loads of several items in flight at once.
template <int COUNT, class Fetch, class Apply>
__global__ void update_kernel(uint64_t count, double *totals, Fetch fetch, Apply apply) {
    double sums[COUNT] = {};
    for (uint64_t first = thread_number(); first < count;
         first += LOADS_IN_FLIGHT * thread_count()) {
        decltype(fetch(first)) inputs[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            inputs[i] = fetch(min_u64(first + i * thread_count(), count - 1));
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (first + i * thread_count() < count) {
                apply(first + i * thread_count(), inputs[i], sums);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        double sum = block_sum(sums[i]);
        if (threadIdx.x == 0) {
            atomicAdd(totals + i, sum);
        }
    }
}

template <int COUNT, class Fetch, class Apply>
bool update_and_sum(Run *run, uint64_t count, double *totals, Fetch fetch, Apply apply) {
    auto kernel = update_kernel<COUNT, Fetch, Apply>;
    Grid grid = resident_grid(run, kernel);
    grid.blocks = min_u64(grid.blocks, divide_up(count, BLOCK_THREADS));
    fill_bytes(run, totals, 0, COUNT * sizeof *totals);
    return launch(run, grid, kernel, count, totals, fetch, apply);
}

constexpr uint64_t BATCH_VERTICES = GPU_BATCH_VERTICES;

template <class Work> bool with_workers(Run *run, uint64_t, uint64_t, uint64_t, Work work) {
    work();
    return ok(run);
}

template <class Work> void in_turn(Work work) {
    work();
}

bool elect_labels(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *elected);
LabelCounts count_labels(Run *run, const uint32_t *labels, uint32_t vertices,
                         const uint32_t *likely_member);
