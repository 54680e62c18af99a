// SpMV under a mask that allows few rows. A warp finds the allowed ones among 32 pieces, and gives
// each to a group of lanes. No other row is read.
#pragma once

#include "cuda/kernels/pieces.cuh"

constexpr int GROUP_LANES = 8;
constexpr int LOADS_IN_FLIGHT = 4;

struct MaskedSpmv {
    View a;
    Pieces pieces;
    AnyValues x;
    const uint8_t *x_present;
    const uint8_t *in_mask; // Null if it is full.
    bool complement;
    DenseSums partials;
    DenseSums y;
};

// One lane's share of a piece. Returns whether it has a term.
template <int LANES, class R>
static __device__ bool add_share(const MaskedSpmv &job, Piece piece, Total<R> &total) {
    Values<typename R::First> a_values(job.a);
    Values<typename R::Second> x_values(job.x);
    bool found = false;
    for (uint32_t base = threadIdx.x % LANES; base < piece.length;
         base += LOADS_IN_FLIGHT * LANES) {
        uint32_t cols[LOADS_IN_FLIGHT];
        typename R::First values[LOADS_IN_FLIGHT];
        typename R::Second x[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            uint64_t slot = piece.begin + min(base + i * LANES, piece.length - 1);
            cols[i] = job.a.indices[slot];
            values[i] = a_values[slot];
            x[i] = x_values[cols[i]];
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (base + i * LANES < piece.length && (!job.x_present || job.x_present[cols[i]])) {
                total.add(total.ring.times(values[i], x[i], {piece.position, cols[i], 0}));
                found = true;
            }
        }
    }
    return found;
}

// Deals the pieces that the lanes in `waiting` hold to groups of LANES.
template <int LANES, class R>
static __device__ void sum_pieces(R ring, const MaskedSpmv &job, uint32_t own_number, Piece own,
                                  unsigned waiting) {
    while (waiting != 0) {
        int holder = -1;
        for (int group = 0; group < WARP_THREADS / LANES; group++) {
            holder = group == lane_number() / LANES ? __ffs(static_cast<int>(waiting)) - 1 : holder;
            waiting &= waiting - 1;
        }
        int source = max(holder, 0);
        Piece piece = {shuffle(own.begin, source), shuffle(own.length, source),
                       shuffle(own.position, source)};
        uint32_t number = shuffle(own_number, source);
        piece.length = holder < 0 ? 0 : piece.length;
        Total<R> total(ring);
        bool found = warp_sum<LANES>(int{add_share<LANES>(job, piece, total)}) > 0;
        auto sum = warp_reduce<LANES>(total.sum, ring);
        if (found && threadIdx.x % LANES == 0) {
            bool is_partial = number < job.pieces.partial_count;
            auto out = is_partial ? job.partials : job.y;
            static_cast<typename R::Value *>(out.values)[is_partial ? number : piece.position] =
                sum;
            out.found[is_partial ? number : piece.position] = 1;
        }
    }
}

static __host__ __device__ uint64_t partial_warps(const Pieces &pieces) {
    return divide_up(pieces.partial_count, WARP_THREADS);
}

// A long row's pieces are all allowed or none is, so they are dealt to different warps.
static __device__ uint32_t own_piece(const Pieces &pieces) {
    uint64_t warps = partial_warps(pieces);
    if (warp_number() >= warps) {
        uint64_t number = pieces.partial_count + thread_number() - warps * WARP_THREADS;
        return static_cast<uint32_t>(min_u64(number, NO_INDEX));
    }
    uint64_t number = lane_number() * warps + warp_number();
    return number < pieces.partial_count ? static_cast<uint32_t>(number) : NO_INDEX;
}

template <class R> __global__ void masked_kernel(RING_PARAMETERS parameters, MaskedSpmv job) {
    R ring(parameters);
    constexpr uint32_t LONGEST_FOR_GROUP = 2 * GROUP_LANES * LOADS_IN_FLIGHT;
    uint32_t number = own_piece(job.pieces);
    bool is_allowed =
        number < job.pieces.count &&
        (!job.in_mask || job.in_mask[job.pieces.position_of(number)]) != job.complement;
    Piece own = job.pieces.at(job.a, is_allowed ? number : NO_INDEX);
    unsigned long_ones = __ballot_sync(ALL_LANES, own.length > LONGEST_FOR_GROUP);
    sum_pieces<WARP_THREADS>(ring, job, number, own, long_ones);
    sum_pieces<GROUP_LANES>(ring, job, number, own,
                            __ballot_sync(ALL_LANES, own.length > 0) & ~long_ones);
}
