// Reductions and scans across a warp or a block. Every thread must take part.
#pragma once

#include <type_traits>

#include "cuda/common/array.cuh"

constexpr int WARP_THREADS = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

__device__ inline int lane_number() {
    return threadIdx.x % WARP_THREADS;
}

__device__ inline uint64_t warp_number() {
    return thread_number() / WARP_THREADS;
}

__device__ inline uint64_t warp_count() {
    return thread_count() / WARP_THREADS;
}

// A mask of the lanes below this one.
__device__ inline unsigned lanes_before(int lane) {
    return (1U << lane) - 1;
}

// Shuffles take no bool.
template <class T> using Shuffled = std::conditional_t<sizeof(T) < sizeof(int), int, T>;

template <class T> __device__ T shuffle(T value, int lane) {
    return static_cast<T>(__shfl_sync(ALL_LANES, static_cast<Shuffled<T>>(value), lane));
}

template <class T> __device__ T shuffle_xor(T value, int distance) {
    return static_cast<T>(__shfl_xor_sync(ALL_LANES, static_cast<Shuffled<T>>(value), distance));
}

template <class T> __device__ T shuffle_up(T value, int distance) {
    return static_cast<T>(__shfl_up_sync(ALL_LANES, static_cast<Shuffled<T>>(value), distance));
}

__device__ inline Complex shuffle(Complex value, int lane) {
    return {shuffle(value.re, lane), shuffle(value.im, lane)};
}

__device__ inline Complex shuffle_xor(Complex value, int distance) {
    return {shuffle_xor(value.re, distance), shuffle_xor(value.im, distance)};
}

__device__ inline Complex shuffle_up(Complex value, int distance) {
    return {shuffle_up(value.re, distance), shuffle_up(value.im, distance)};
}

__device__ inline Complex32 shuffle_xor(Complex32 value, int distance) {
    return {shuffle_xor(value.re, distance), shuffle_xor(value.im, distance)};
}

// Gives each lane the total of its aligned group of WIDTH lanes.
template <int WIDTH = WARP_THREADS, class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
    for (int distance = WIDTH / 2; distance > 0; distance /= 2) {
        value = combine(value, shuffle_xor(value, distance));
    }
    return value;
}

template <int WIDTH = WARP_THREADS, class T> __device__ T warp_sum(T value) {
    return warp_reduce<WIDTH>(value, [](T a, T b) { return a + b; });
}

template <class T> __device__ T warp_inclusive_sum(T value) {
    for (int distance = 1; distance < WARP_THREADS; distance *= 2) {
        T before = shuffle_up(value, distance);
        value += lane_number() >= distance ? before : 0;
    }
    return value;
}

// Gives every thread the block's total, combined in a fixed order.
template <class T, class Combine> __device__ T block_reduce(T value, Combine combine) {
    __shared__ T of_warp[WARP_THREADS];
    value = warp_reduce(value, combine);
    if (lane_number() == 0) {
        of_warp[threadIdx.x / WARP_THREADS] = value;
    }
    __syncthreads();
    T total = of_warp[0];
    for (unsigned warp = 1; warp < blockDim.x / WARP_THREADS; warp++) {
        total = combine(total, of_warp[warp]);
    }
    __syncthreads();
    return total;
}

template <class T> __device__ T block_sum(T value) {
    return block_reduce(value, [](T a, T b) { return a + b; });
}

struct BlockSums {
    uint32_t before; // Of the threads before this one.
    uint32_t total;
};

__device__ inline BlockSums block_exclusive_sum(uint32_t value) {
    __shared__ uint32_t of_warp[WARP_THREADS];
    int warp = threadIdx.x / WARP_THREADS;
    uint32_t in_warp = warp_inclusive_sum(value);
    if (lane_number() == WARP_THREADS - 1) {
        of_warp[warp] = in_warp;
    }
    __syncthreads();
    bool is_warp = static_cast<unsigned>(lane_number()) < blockDim.x / WARP_THREADS;
    uint32_t own = is_warp ? of_warp[lane_number()] : 0;
    uint32_t warps = warp_inclusive_sum(own);
    __syncthreads();
    return {shuffle(warps - own, warp) + in_warp - value, shuffle(warps, WARP_THREADS - 1)};
}

// Adds every thread's count to a total in device memory, with one atomic for the block.
__device__ inline void block_add_to(Counter *total, Counter count) {
    count = block_sum(count);
    if (threadIdx.x == 0 && count > 0) {
        atomicAdd(total, count);
    }
}

template <class Term> __global__ void sum_kernel(uint64_t count, Term term, Counter *total) {
    Counter sum = 0;
    for (uint64_t i = thread_number(); i < count; i += thread_count()) {
        sum += term(i);
    }
    block_add_to(total, sum);
}

// Adds up a device lambda's results over the numbers below `count`, and leaves the total there.
template <class Term> Array<Counter> sum_on_device(Run *run, uint64_t count, Term term) {
    auto total = Array<Counter>::zeroed(run, 1);
    Grid grid = grid_for(run, divide_up(count, 8));
    launch(run, grid, sum_kernel<Term>, count, term, total.data());
    return total;
}

// The same, and waits for the total.
template <class Term> uint64_t sum_each(Run *run, uint64_t count, Term term) {
    return read_back(run, sum_on_device(run, count, term).data());
}
