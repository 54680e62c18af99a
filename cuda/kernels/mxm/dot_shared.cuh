// Tasks that share a long row. Its table is a bitmap, of a window of columns at a time, as wide as
// shared memory allows.
#pragma once

#include "cuda/kernels/mxm/dot_task.cuh"

constexpr uint32_t WIDEST_WINDOW = 1 << 20;
constexpr uint32_t GROUP_BITS = 128; // The window notes a position in the row for so many columns.

template <class T> using WindowState = TaskState<T, TASK_ITEMS>;

struct SharedRow {
    uint32_t *bits;
    uint32_t *starts;
    uint32_t first_column;
    Span part; // Of the shared row.

    static __host__ __device__ size_t bytes(uint32_t columns) {
        return columns / 8 + columns / GROUP_BITS * sizeof(uint32_t);
    }

    __device__ void fill(const uint32_t *indices) const {
        for (uint64_t slot = part.begin + threadIdx.x; slot < part.end; slot += blockDim.x) {
            uint32_t bit = indices[slot] - first_column;
            atomicOr(&bits[bit / 32], 1U << bit % 32);
            if (slot == part.begin ||
                (indices[slot - 1] - first_column) / GROUP_BITS < bit / GROUP_BITS) {
                starts[bit / GROUP_BITS] = static_cast<uint32_t>(slot - part.begin);
            }
        }
    }

    __device__ void clear(const uint32_t *indices) const {
        for (uint64_t slot = part.begin + threadIdx.x; slot < part.end; slot += blockDim.x) {
            atomicAnd(&bits[(indices[slot] - first_column) / 32], 0U);
        }
    }

    __device__ uint32_t has(uint32_t col) const {
        uint32_t bit = col - first_column;
        return bits[bit / 32] >> bit % 32 & 1;
    }

    // The shared row's slot for a column that it has.
    __device__ uint64_t slot_of(uint32_t col) const {
        uint32_t bit = col - first_column;
        uint4 words = reinterpret_cast<const uint4 *>(bits)[bit / GROUP_BITS];
        uint64_t low = uint64_t{words.y} << 32 | words.x;
        uint64_t high = uint64_t{words.w} << 32 | words.z;
        uint64_t below = (uint64_t{1} << bit % 64) - 1;
        uint32_t before =
            bit % GROUP_BITS < 64 ? __popcll(low & below) : __popcll(low) + __popcll(high & below);
        return part.begin + starts[bit / GROUP_BITS] + before;
    }
};

template <class R, class T = typename R::Value>
static __device__ void run_task(const Dot<R> &dot, DotTask task, uint32_t window_columns,
                                SharedRow window, WindowState<T> &state) {
    TaskRunner<R, WindowState<T>> runner(dot, task, state);
    const uint32_t *indices = runner.sides.shared_indices;
    for (Span rest = runner.shared; rest.begin < rest.end; rest.begin = window.part.end) {
        window.first_column = indices[rest.begin];
        window.part =
            clip_row(indices, rest, window.first_column, window.first_column + window_columns - 1);
        window.fill(indices);
        runner.stream_past(window, window.part);
        window.clear(indices);
        __syncthreads();
    }
    runner.deliver();
}

template <class R>
__global__ void __launch_bounds__(TASK_ITEMS, 1)
    shared_row_kernel(RING_PARAMETERS parameters, DotJob job, uint32_t window_columns, Slice slice,
                      uint32_t *tasks_taken) {
    using T = typename R::Value;
    Dot<R> dot(parameters, job);
    __shared__ uint32_t taken;
    WindowState<T> *state = reinterpret_cast<WindowState<T> *>(dynamic_shared_memory);
    SharedRow window = {};
    window.bits = reinterpret_cast<uint32_t *>(state + 1);
    window.starts = window.bits + window_columns / 32;
    for (uint32_t word = threadIdx.x; word < window_columns / 32; word += TASK_ITEMS) {
        window.bits[word] = 0;
    }
    while (true) {
        if (threadIdx.x == 0) {
            taken = atomicAdd(tasks_taken, 1U);
        }
        __syncthreads();
        uint64_t number = uint64_t{taken} * slice.count + slice.number;
        if (number >= dot.plan.task_count) {
            return;
        }
        run_task(dot, dot.plan.tasks[number], window_columns, window, *state);
    }
}
