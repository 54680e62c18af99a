// Tasks that share a row of middling length. Its table is hashed, and so small that several blocks
// share a multiprocessor, and hide each other's waits.
#pragma once

#include "cuda/kernels/mxm/dot_task.cuh"

constexpr uint32_t HASHED_CELLS = 4 * LONGEST_HASHED_ROW;

template <class T> using HashedState = TaskState<T, HASHED_TASK_ITEMS>;

// Linear probing, never more than a quarter full.
struct HashedRow {
    uint32_t *columns;
    uint16_t *places; // In the row. Null unless its values are read.
    uint64_t first_slot;
    uint32_t last_cell;

    __device__ uint32_t home_of(uint32_t col) const {
        constexpr uint32_t GOLDEN_RATIO = 0x9e3779b1;
        return col * GOLDEN_RATIO >> 16 & last_cell;
    }

    __device__ void fill(const uint32_t *indices, Span row) const {
        for (uint32_t cell = threadIdx.x; cell <= last_cell; cell += blockDim.x) {
            columns[cell] = NO_INDEX;
        }
        __syncthreads();
        for (uint32_t place = threadIdx.x; place < length_of(row); place += blockDim.x) {
            uint32_t col = indices[row.begin + place];
            uint32_t cell = home_of(col);
            while (atomicCAS(&columns[cell], NO_INDEX, col) != NO_INDEX) {
                cell = (cell + 1) & last_cell;
            }
            if (places) {
                places[cell] = static_cast<uint16_t>(place);
            }
        }
    }

    __device__ uint32_t has(uint32_t col) const {
        uint32_t cell = home_of(col);
        uint32_t held = columns[cell];
        while (held != col && held != NO_INDEX) {
            cell = (cell + 1) & last_cell;
            held = columns[cell];
        }
        return held == col;
    }

    __device__ uint64_t slot_of(uint32_t col) const {
        if (!places) {
            return first_slot;
        }
        uint32_t cell = home_of(col);
        while (columns[cell] != col) {
            cell = (cell + 1) & last_cell;
        }
        return first_slot + places[cell];
    }
};

template <class R>
__global__ void __launch_bounds__(HASHED_TASK_ITEMS, 4)
    hashed_row_kernel(RING_PARAMETERS parameters, DotJob job, Slice slice, bool has_places) {
    using T = typename R::Value;
    Dot<R> dot(parameters, job);
    auto state = reinterpret_cast<HashedState<T> *>(dynamic_shared_memory);
    DotTask task = dot.plan.hashed_tasks[uint64_t{blockIdx.x} * slice.count + slice.number];
    TaskRunner<R, HashedState<T>> runner(dot, task, *state);
    auto columns = reinterpret_cast<uint32_t *>(state + 1);
    uint32_t roomy = 1U << bits_for(16 * length_of(runner.shared));
    HashedRow table = {columns,
                       has_places ? reinterpret_cast<uint16_t *>(columns + HASHED_CELLS) : nullptr,
                       runner.shared.begin, min(roomy, uint32_t{HASHED_CELLS}) - 1};
    table.fill(runner.sides.shared_indices, runner.shared);
    runner.stream_past(table, runner.shared);
    runner.deliver();
}
