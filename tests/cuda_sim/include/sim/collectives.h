/* Device functions at which the threads of a warp, a block or a grid meet. */
#pragma once

#include <string.h>

#include "sim/language.h"

namespace sim {

enum class WarpOperation { SYNC, SHUFFLE, BALLOT, MATCH, ADD, MIN, MAX, AND, OR };

/* Waits for the lanes of `mask` that have not exited. `source` is the lane that a shuffle reads. */
int64_t meet_warp(unsigned mask, WarpOperation operation, int64_t value, unsigned source = 0);

/* Waits for the block's threads that have not exited, and counts their true predicates. */
unsigned meet_block(bool predicate);

void meet_grid();

/* The first lane of the caller's group of `width`. */
inline unsigned group_start(int width) {
    if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
        die("a shuffle's width is %d, which is not a power of two up to 32", width);
    }
    return threadIdx.x % warpSize & ~(width - 1U);
}

/* Narrower integers are promoted, as by CUDA's overloads. */
template <class T>
using Shuffled = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, decltype(+T())>;

template <class T> int64_t bits_of(T value) {
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> T shuffle(unsigned mask, T value, unsigned source) {
    int64_t bits = meet_warp(mask, WarpOperation::SHUFFLE, bits_of(value), source);
    memcpy(&value, &bits, sizeof value);
    return value;
}

} // namespace sim

template <class T>
sim::Shuffled<T> __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
    return sim::shuffle(mask, +value, sim::group_start(width) + (source & (width - 1)));
}

template <class T>
sim::Shuffled<T> __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
    unsigned lane = threadIdx.x % warpSize;
    bool inside = lane >= sim::group_start(width) + delta;
    return sim::shuffle(mask, +value, inside ? lane - delta : lane);
}

template <class T>
sim::Shuffled<T> __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
    unsigned lane = threadIdx.x % warpSize;
    bool inside = lane + delta < sim::group_start(width) + width;
    return sim::shuffle(mask, +value, inside ? lane + delta : lane);
}

template <class T>
sim::Shuffled<T> __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
    unsigned lane = threadIdx.x % warpSize;
    bool inside = (lane ^ flip) < sim::group_start(width) + width;
    return sim::shuffle(mask, +value, inside ? lane ^ flip : lane);
}

inline void __syncwarp(unsigned mask = 0xffffffffU) {
    sim::meet_warp(mask, sim::WarpOperation::SYNC, 0);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    return sim::meet_warp(mask, sim::WarpOperation::BALLOT, predicate);
}

inline int __any_sync(unsigned mask, int predicate) {
    return sim::meet_warp(mask, sim::WarpOperation::OR, predicate != 0);
}

inline int __all_sync(unsigned mask, int predicate) {
    return sim::meet_warp(mask, sim::WarpOperation::AND, predicate != 0);
}

template <class T> unsigned __match_any_sync(unsigned mask, T value) {
    return sim::meet_warp(mask, sim::WarpOperation::MATCH, sim::bits_of(sim::Shuffled<T>(value)));
}

#define SIM_WARP_REDUCTION(NAME, OPERATION, T)                                                     \
    inline T NAME(unsigned mask, T value) {                                                        \
        return (T)sim::meet_warp(mask, sim::WarpOperation::OPERATION, value);                      \
    }

SIM_WARP_REDUCTION(__reduce_add_sync, ADD, int)
SIM_WARP_REDUCTION(__reduce_add_sync, ADD, unsigned)
SIM_WARP_REDUCTION(__reduce_min_sync, MIN, int)
SIM_WARP_REDUCTION(__reduce_min_sync, MIN, unsigned)
SIM_WARP_REDUCTION(__reduce_max_sync, MAX, int)
SIM_WARP_REDUCTION(__reduce_max_sync, MAX, unsigned)
SIM_WARP_REDUCTION(__reduce_and_sync, AND, unsigned)
SIM_WARP_REDUCTION(__reduce_or_sync, OR, unsigned)

inline void __syncthreads() {
    sim::meet_block(false);
}

inline int __syncthreads_count(int predicate) {
    return sim::meet_block(predicate);
}

inline int __syncthreads_or(int predicate) {
    return sim::meet_block(predicate) != 0;
}

inline int __syncthreads_and(int predicate) {
    return sim::meet_block(!predicate) == 0;
}
