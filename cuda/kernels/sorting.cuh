// What a kernel needs in order to write entries out for a sort.
#pragma once

#include "cuda/kernels/warp.cuh"

// The device's side of Marks.
struct MarkView {
    const uint32_t *words;
    const uint64_t *before_word;

    __device__ bool has(uint64_t i) const {
        return words[i / WARP_THREADS] >> (i % WARP_THREADS) & 1;
    }

    // How many numbers below `i` are marked. `i` may be the end of the range.
    __device__ uint64_t before(uint64_t i) const {
        uint32_t earlier = words[i / WARP_THREADS] & lanes_before(i % WARP_THREADS);
        return before_word[i / WARP_THREADS] + __popc(earlier);
    }
};

// The device's side of Payloads.
struct PayloadView {
    Type type;
    uint64_t *words; // Null if there are no values.
    void *wide;

    __device__ void set(uint64_t i, Scalar value) const {
        words[i] = wide ? i : value.as.words[0];
        if (wide) {
            scalar_store(value, wide, i);
        }
    }

    __device__ Scalar get(uint64_t i) const {
        if (wide) {
            return scalar_load(type, wide, words[i]);
        }
        Scalar value = scalar_zero(type);
        value.as.words[0] = words[i];
        return value;
    }
};

// Packs (row, column) into one number that sorts in row-major order, in as few bits as will do.
struct KeyLayout {
    uint32_t rows;
    uint32_t cols;
    int col_bits;

    KeyLayout(uint32_t row_count, uint32_t col_count)
        : rows(row_count), cols(col_count), col_bits(bits_for(col_count)) {
    }

    int bits() const {
        return bits_for(rows) + col_bits;
    }

    __device__ uint64_t key(uint64_t row, uint32_t col) const {
        return row << col_bits | col;
    }

    __device__ uint32_t row(uint64_t key) const {
        return static_cast<uint32_t>(key >> col_bits);
    }

    __device__ uint32_t col(uint64_t key) const {
        return static_cast<uint32_t>(key & ((uint64_t{1} << col_bits) - 1));
    }
};
