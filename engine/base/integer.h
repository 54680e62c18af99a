#pragma once

#include "engine/base/portable.h"

PORTABLE uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

PORTABLE uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

PORTABLE uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

/* The bits needed to write every number below `count`. */
PORTABLE int bits_for(uint64_t count) {
    int bits = 0;
    while (bits < 64 && ((uint64_t)1 << bits) < count) {
        bits++;
    }
    return bits;
}

PORTABLE int count_bits(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

/* The position of the lowest of some bits. */
PORTABLE int lowest_bit(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __ffsll((long long)bits) - 1;
#else
    return __builtin_ctzll(bits);
#endif
}

/* The SplitMix64 step: a bijection whose outputs pass for independent random numbers. */
PORTABLE uint64_t scramble(uint64_t value) {
    value += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

/* The first position in sorted[begin, end) that holds `key` or more; `end` if there is none. */
PORTABLE uint64_t lower_bound_u32(const uint32_t *sorted, uint64_t begin, uint64_t end,
                                  uint32_t key) {
    while (begin < end) {
        uint64_t middle = begin + (end - begin) / 2;
        if (sorted[middle] < key) {
            begin = middle + 1;
        } else {
            end = middle;
        }
    }
    return begin;
}

PORTABLE uint64_t lower_bound_u64(const uint64_t *sorted, uint64_t begin, uint64_t end,
                                  uint64_t key) {
    while (begin < end) {
        uint64_t middle = begin + (end - begin) / 2;
        if (sorted[middle] < key) {
            begin = middle + 1;
        } else {
            end = middle;
        }
    }
    return begin;
}

/* An optional integer that was left out. */
#define NOT_GIVEN INT64_MIN
