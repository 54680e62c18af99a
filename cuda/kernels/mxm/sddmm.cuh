// Two full matrices under a mask. A group of lanes takes a piece of a mask row, as many entries at
// a time as it has lanes, and each lane sums a share of every dot product.
#pragma once

#include "cuda/kernels/pack.cuh"
#include "cuda/kernels/pieces.cuh"

constexpr int GROUP_LANES = 8;
constexpr int BLOCK_GROUPS = BLOCK_THREADS / GROUP_LANES;

struct SddmmInput {
    View mask;
    Pieces pieces;
    AnyValues a_values;
    AnyValues b_values;
    uint32_t inner;
    void *sums;
};

// Each step halves the sums that a lane holds, until lane i has the whole of sum i.
template <class R, class T> static __device__ T total_own_sum(R ring, T (&sums)[GROUP_LANES]) {
#pragma unroll
    for (int distance = GROUP_LANES / 2; distance > 0; distance /= 2) {
        bool is_upper = threadIdx.x & distance;
#pragma unroll
        for (int i = 0; i < distance; i++) {
            T kept = is_upper ? sums[i + distance] : sums[i];
            T given = is_upper ? sums[i] : sums[i + distance];
            sums[i] = ring.plus(kept, shuffle_xor(given, distance));
        }
    }
    return sums[0];
}

// The dot product of A's row with the row of B that this lane names.
template <int TERMS, class R, class T = typename R::Value>
static __device__ T dot_batch(R ring, const SddmmInput &job, uint32_t row, uint32_t own_col,
                              int count) {
    int lane = threadIdx.x % GROUP_LANES;
    uint32_t cols[GROUP_LANES];
    T sums[GROUP_LANES];
#pragma unroll
    for (int i = 0; i < GROUP_LANES; i++) {
        cols[i] = shuffle(own_col, lane_number() - lane + i);
        sums[i] = ring.zero();
    }
    for (uint32_t k = lane * TERMS; k < job.inner && count > 0; k += GROUP_LANES * TERMS) {
        auto a = load_pack<TERMS>(Values<typename R::First>(job.a_values),
                                  uint64_t{row} * job.inner + k);
        Pack<typename R::Second, TERMS> b[GROUP_LANES] = {};
#pragma unroll
        for (int i = 0; i < GROUP_LANES; i++) {
            if (i < count) {
                b[i] = load_pack<TERMS>(Values<typename R::Second>(job.b_values),
                                        uint64_t{cols[i]} * job.inner + k);
            }
        }
#pragma unroll
        for (int i = 0; i < GROUP_LANES; i++) {
#pragma unroll
            for (int j = 0; j < TERMS; j++) {
                T term = ring.times(a.item[j], b[i].item[j], {row, k + j, cols[i]});
                sums[i] = ring.plus(sums[i], term);
            }
        }
    }
    return total_own_sum(ring, sums);
}

// With PACKED both operands are stored, and their rows are whole packs.
template <class R, bool PACKED>
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    sddmm_kernel(RING_PARAMETERS parameters, SddmmInput job, uint64_t first_block) {
    constexpr int TERMS = PACKED ? COMMON_PACK_ITEMS<typename R::First, typename R::Second> : 1;
    R ring(parameters);
    uint64_t place = (first_block + blockIdx.x) * BLOCK_GROUPS + threadIdx.x / GROUP_LANES;
    Piece piece = job.pieces.at(job.mask, job.pieces.number_in_order(place));
    int length = static_cast<int>(piece.length);
    uint32_t row = length > 0 ? view_row_at(&job.mask, piece.position) : 0;
    const uint32_t *cols = job.mask.indices + piece.begin;
    int entry = threadIdx.x % GROUP_LANES;
    uint32_t next_col = entry < length ? cols[entry] : 0;
    for (int done = 0; __any_sync(ALL_LANES, done < length); done += GROUP_LANES) {
        uint32_t col = next_col;
        next_col = entry + GROUP_LANES < length ? cols[entry + GROUP_LANES] : 0;
        auto sum = dot_batch<TERMS>(ring, job, row, col, length - done);
        if (entry < length) {
            static_cast<typename R::Value *>(job.sums)[piece.begin + entry] = sum;
        }
        entry += GROUP_LANES;
    }
}
