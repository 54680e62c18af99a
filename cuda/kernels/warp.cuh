// Reductions and scans across a warp or a block. Every thread must take part.
#pragma once

#include "cuda/kernels/threads.cuh"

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

// A shuffle takes a number of at least four bytes, so a struct goes a word at a time.
template <class T, class Shuffle> __device__ T shuffle_by(T value, Shuffle shuffle_number) {
    if constexpr (__is_class(T)) {
        unsigned words[sizeof(T) / sizeof(unsigned)];
        memcpy(words, &value, sizeof value);
#pragma unroll
        for (unsigned &word : words) {
            word = shuffle_number(word);
        }
        memcpy(&value, words, sizeof value);
        return value;
    } else {
        return static_cast<T>(shuffle_number(+value));
    }
}

template <class T> __device__ T shuffle(T value, int lane) {
    return shuffle_by(value, [=](auto part) { return __shfl_sync(ALL_LANES, part, lane); });
}

template <class T> __device__ T shuffle_xor(T value, int distance) {
    return shuffle_by(value, [=](auto part) { return __shfl_xor_sync(ALL_LANES, part, distance); });
}

template <class T> __device__ T shuffle_up(T value, int distance) {
    return shuffle_by(value, [=](auto part) { return __shfl_up_sync(ALL_LANES, part, distance); });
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
