// A compressed matrix's rows as pieces of bounded length, for kernels that give each piece to a few
// lanes. A short row is one piece. The pieces of a long one leave partial sums, which are joined.
#pragma once

#include "cuda/kernels/ring.cuh"

constexpr uint32_t PIECE_ENTRIES = 512;

struct LongRow {
    uint32_t position;
    uint32_t first_piece;
};

struct Piece {
    uint64_t begin;
    uint32_t length;
    uint32_t position; // Of its stored row. NO_INDEX if the number names no piece.
};

// The long rows' pieces are numbered first, and then each stored row has a number.
struct Pieces {
    const LongRow *long_rows; // A last item closes the list.
    const uint32_t *long_row_of_piece;
    const uint32_t *order; // All the numbers, so that neighbours have like lengths. May be null.
    uint32_t long_row_count;
    uint32_t partial_count; // The long rows' pieces.
    uint32_t count;

    __device__ uint32_t position_of(uint32_t number) const {
        return number < partial_count ? long_rows[long_row_of_piece[number]].position
                                      : number - partial_count;
    }

    __device__ Piece at(const View &matrix, uint32_t number) const {
        constexpr Piece NONE = {0, 0, NO_INDEX};
        if (number >= count) {
            return NONE;
        }
        uint32_t position = position_of(number);
        Span span = view_stored_row(&matrix, position);
        if (number < partial_count) {
            uint32_t earlier = number - long_rows[long_row_of_piece[number]].first_piece;
            span.begin += uint64_t{earlier} * PIECE_ENTRIES;
        } else if (span.end - span.begin > PIECE_ENTRIES) {
            return NONE;
        }
        uint64_t length = min_u64(span.end - span.begin, PIECE_ENTRIES);
        return {span.begin, static_cast<uint32_t>(length), position};
    }

    __device__ uint32_t number_in_order(uint64_t place) const {
        return place < count ? order[place] : NO_INDEX;
    }
};

// Rows of `width` sums. `found` says which have a term, and is null where all do.
struct DenseSums {
    void *values;
    uint8_t *found;
};

// A warp for each sum of each long row, in a fixed order.
template <class R>
__global__ void join_kernel(RING_PARAMETERS parameters, Pieces pieces, uint32_t width,
                            DenseSums partials, DenseSums sums) {
    using T = typename R::Value;
    R ring(parameters);
    uint64_t count = uint64_t{pieces.long_row_count} * width;
    for (uint64_t i = warp_number(); i < count; i += warp_count()) {
        const LongRow *row = &pieces.long_rows[i / width];
        uint64_t column = i % width;
        Total<R> total(ring);
        bool found = false;
        for (uint64_t piece = row[0].first_piece + lane_number(); piece < row[1].first_piece;
             piece += WARP_THREADS) {
            if (!partials.found || partials.found[piece * width + column]) {
                total.add(static_cast<const T *>(partials.values)[piece * width + column]);
                found = true;
            }
        }
        found = __any_sync(ALL_LANES, found);
        T sum = found ? warp_reduce(total.sum, ring) : T{};
        if (lane_number() == 0) {
            uint64_t slot = uint64_t{row->position} * width + column;
            static_cast<T *>(sums.values)[slot] = sum;
            if (sums.found) {
                sums.found[slot] = found;
            }
        }
    }
}
