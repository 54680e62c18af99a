// Adding to a sum that other threads add to as well, for a ring that HAS_ATOMIC.
#pragma once

#include "cuda/kernels/warp.cuh"
#include "engine/algebra/ring.h"

template <size_t BYTES> struct WordOfSize {
    using Unsigned = unsigned;
    using Signed = int;
};

template <> struct WordOfSize<8> {
    using Unsigned = unsigned long long;
    using Signed = long long;
};

// A value as the word that atomics work on. A narrower one takes four bytes.
template <class T> using Word = typename WordOfSize<sizeof(T)>::Unsigned;

PORTABLE size_t word_size(Type type) {
    return type_size(type) < sizeof(unsigned) ? sizeof(unsigned) : type_size(type);
}

template <class T> __host__ __device__ Word<T> to_word(T value) {
    if constexpr (sizeof(T) < sizeof(Word<T>)) {
        return static_cast<Word<T>>(value);
    } else {
        Word<T> word;
        memcpy(&word, &value, sizeof word);
        return word;
    }
}

template <class T> __host__ __device__ T from_word(Word<T> word) {
    if constexpr (sizeof(T) < sizeof(Word<T>)) {
        return static_cast<T>(word);
    } else {
        T value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
}

// What a sum starts from. A float's max starts from NaN, and atomic_extreme needs that NaN to
// order below every number.
template <class R, class T = typename R::Value> __host__ __device__ Word<T> empty_sum(R ring) {
    bool seeks_greatest = monoid_traits(ring.monoid()).atomic == ATOMIC_MAX;
    return IS_FLOAT<T> && seeks_greatest ? ~Word<T>{0} : to_word(ring.zero());
}

// Floats order as signed integers do, but backwards among the negative ones.
template <class T> __device__ void atomic_extreme(bool seeks_least, Word<T> *sum, T value) {
    using Signed = typename WordOfSize<sizeof(T)>::Signed;
    Word<T> word = to_word(value);
    auto *signed_sum = reinterpret_cast<Signed *>(sum);
    auto signed_word = static_cast<Signed>(word);
    if (value != value) {
        return;
    }
    if (!IS_FLOAT<T> && !is_signed_integer<T>()) {
        seeks_least ? atomicMin(sum, word) : atomicMax(sum, word);
    } else if (IS_FLOAT<T> && signed_word < 0) {
        seeks_least ? atomicMax(sum, word) : atomicMin(sum, word);
    } else {
        seeks_least ? atomicMin(signed_sum, signed_word) : atomicMax(signed_sum, signed_word);
    }
}

// Adds a value if the sum is still as expected, and returns the sum that was found.
template <class R, class T>
__device__ Word<T> swap_in_sum(R ring, Word<T> *sum, Word<T> expected, T value) {
    return atomicCAS(sum, expected, to_word(ring.plus(from_word<T>(expected), value)));
}

template <class R, class T> __device__ bool try_to_add(R ring, Word<T> *sum, T value) {
    Word<T> seen = *static_cast<volatile Word<T> *>(sum);
    return swap_in_sum(ring, sum, seen, value) == seen;
}

template <class R, class T> __device__ void atomic_by_swapping(R ring, Word<T> *sum, T value) {
    Word<T> found = *static_cast<volatile Word<T> *>(sum);
    Word<T> expected;
    do {
        expected = found;
        found = swap_in_sum(ring, sum, expected, value);
    } while (found != expected);
}

template <class R, class T = typename R::Value>
__device__ void atomic_plus(R ring, Word<T> *sum, T value) {
    Atomic atomic = monoid_traits(ring.monoid()).atomic;
    if constexpr (IS_BOOL<T>) {
        // In any monoid of bools, the value that is not the identity decides a sum or flips it.
        if (value != ring.zero()) {
            ring.plus(value, value) == value ? atomicExch(sum, to_word(value)) : atomicXor(sum, 1U);
        }
    } else if constexpr (IS_COMPLEX<T>) {
        atomic_by_swapping(ring, sum, value);
    } else if (atomic == ATOMIC_ADD) {
        if constexpr (IS_FLOAT<T>) {
            atomicAdd(reinterpret_cast<T *>(sum), value);
        } else {
            atomicAdd(sum, to_word(value));
        }
    } else if (atomic == ATOMIC_MIN || atomic == ATOMIC_MAX) {
        atomic_extreme(atomic == ATOMIC_MIN, sum, value);
    } else {
        atomic_by_swapping(ring, sum, value);
    }
}

// Adds to two sums in shared memory; the whole warp must call it. A float addition there is a loop
// of load and compare-and-swap, so the first attempts at both are overlapped.
template <class R, class T = typename R::Value>
__device__ void atomic_plus_two(R ring, Word<T> *first_sum, T first, Word<T> *second_sum,
                                T second) {
    bool has_first = false;
    bool has_second = false;
    if ((IS_FLOAT<T> && ring.monoid() == MONOID_PLUS) || ring.monoid() == MONOID_OWN) {
        Word<T> first_seen = *static_cast<volatile Word<T> *>(first_sum);
        Word<T> second_seen = *static_cast<volatile Word<T> *>(second_sum);
        has_first = swap_in_sum(ring, first_sum, first_seen, first) == first_seen;
        has_second = swap_in_sum(ring, second_sum, second_seen, second) == second_seen;
    }
    if (ring.monoid() == MONOID_OWN) {
        // Lanes that left a loop of their own one by one would go on apart, at a fraction of the
        // speed.
        while (__any_sync(ALL_LANES, !has_first || !has_second)) {
            has_first = has_first || try_to_add(ring, first_sum, first);
            has_second = has_second || try_to_add(ring, second_sum, second);
        }
        return;
    }
    if (!has_first) {
        atomic_plus(ring, first_sum, first);
    }
    if (!has_second) {
        atomic_plus(ring, second_sum, second);
    }
}
