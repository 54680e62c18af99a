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

template <class R, class T = typename R::Value>
__device__ void atomic_plus(R ring, Word<T> *sum, T value) {
    if constexpr (std::is_floating_point_v<T>) {
        if (ring.monoid() == MONOID_PLUS) {
            atomicAdd(reinterpret_cast<T *>(sum), value);
            return;
        }
    } else if (ring.monoid() == MONOID_PLUS && !std::is_same_v<T, bool>) {
        atomicAdd(sum, to_word(value));
        return;
    }
    Word<T> expected = to_word(ring.zero());
    while (true) {
        Word<T> wanted = to_word(ring.plus(from_word<T>(expected), value));
        Word<T> found = wanted == expected ? expected : atomicCAS(sum, expected, wanted);
        if (found == expected) {
            return;
        }
        expected = found;
    }
}
