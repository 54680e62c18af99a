// Adding to a sum that other threads add to as well, under any monoid.
#pragma once

#include "cuda/common/semiring.cuh"

// A value as the word that atomics work on. A bool takes four bytes.
template <class T> using Word = std::conditional_t<sizeof(T) == 8, Counter, unsigned>;

template <class T> __host__ __device__ Word<T> to_word(T value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value;
    } else {
        Word<T> word;
        memcpy(&word, &value, sizeof word);
        return word;
    }
}

template <class T> __host__ __device__ T from_word(Word<T> word) {
    if constexpr (std::is_same_v<T, bool>) {
        return word != 0;
    } else {
        T value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
}

// What a sum starts from. A float's max starts from NaN, and atomic_extreme needs that NaN to
// order below every number.
template <class R, class T = typename R::Value> __host__ __device__ Word<T> empty_sum(R ring) {
    bool seeks_greatest = ring.monoid() == MONOID_MAX || ring.monoid() == MONOID_ANY;
    return std::is_floating_point_v<T> && seeks_greatest ? ~Word<T>{0} : to_word(ring.zero());
}

// Floats order as signed integers do, but backwards among the negative ones.
template <class T> __device__ void atomic_extreme(bool seeks_least, Word<T> *sum, T value) {
    using Signed = std::make_signed_t<Word<T>>;
    Word<T> word = to_word(value);
    auto *signed_sum = reinterpret_cast<Signed *>(sum);
    auto signed_word = static_cast<Signed>(word);
    if (value != value) {
        return;
    }
    if (std::is_floating_point_v<T> && signed_word < 0) {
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

template <class R, class T> __device__ void atomic_by_swapping(R ring, Word<T> *sum, T value) {
    Word<T> found = empty_sum(ring);
    Word<T> expected;
    do {
        expected = found;
        found = swap_in_sum(ring, sum, expected, value);
    } while (found != expected);
}

template <class R, class T = typename R::Value>
__device__ void atomic_plus(R ring, Word<T> *sum, T value) {
    Monoid monoid = ring.monoid();
    if constexpr (std::is_same_v<T, bool>) {
        if (monoid == MONOID_LXOR) {
            atomicXor(sum, to_word(value));
        } else if (value != ring.zero()) { // Every other monoid is decided by one such value.
            atomicExch(sum, to_word(value));
        }
    } else if (monoid == MONOID_PLUS) {
        if constexpr (std::is_floating_point_v<T>) {
            atomicAdd(reinterpret_cast<T *>(sum), value);
        } else {
            atomicAdd(sum, to_word(value));
        }
    } else if (monoid == MONOID_MIN || monoid == MONOID_MAX || monoid == MONOID_ANY) {
        atomic_extreme(monoid == MONOID_MIN, sum, value);
    } else {
        atomic_by_swapping(ring, sum, value);
    }
}

// Adds to two sums in shared memory. A float addition there is a loop of load and compare-and-swap,
// so the first attempts at both are overlapped.
template <class R, class T = typename R::Value>
__device__ void atomic_plus_two(R ring, Word<T> *first_sum, T first, Word<T> *second_sum,
                                T second) {
    bool has_first = false;
    bool has_second = false;
    if (std::is_floating_point_v<T> && ring.monoid() == MONOID_PLUS) {
        Word<T> first_seen = *static_cast<volatile Word<T> *>(first_sum);
        Word<T> second_seen = *static_cast<volatile Word<T> *>(second_sum);
        has_first = swap_in_sum(ring, first_sum, first_seen, first) == first_seen;
        has_second = swap_in_sum(ring, second_sum, second_seen, second) == second_seen;
    }
    if (!has_first) {
        atomic_plus(ring, first_sum, first);
    }
    if (!has_second) {
        atomic_plus(ring, second_sum, second);
    }
}
