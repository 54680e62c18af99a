// A sparse matrix times a dense one. A group of lanes takes a piece of a row, and each lane sums a
// few neighbouring columns. B is taken a panel of columns at a time, so that the cache holds more
// of its rows.
#pragma once

#include "cuda/kernels/pack.cuh"
#include "cuda/kernels/pieces.cuh"

constexpr int LANE_ENTRIES = 2;
constexpr int LEAST_LANES = 4;
constexpr int BATCH_ENTRIES = LANE_ENTRIES * LEAST_LANES; // Their rows of B are loaded together.

struct SpmmInput {
    View a;
    Pieces pieces;
    AnyValues b_values;
    const uint8_t *b_present;
    uint32_t width;
    int lanes; // In a group.
    uint64_t panel_blocks;
    DenseSums partials;
    DenseSums sums;
};

// One lane's sums. With GAPS, B may be a bitmap.
template <class R, int COLUMNS, bool GAPS> struct LaneSums {
    using First = typename R::First;
    using Second = typename R::Second;
    using T = typename R::Value;

    uint32_t row;
    uint32_t column;
    Pack<T, COLUMNS> sums;
    Pack<uint8_t, COLUMNS> found = {};

    // Adds the first `count` entries that the lanes from `first_lane` hold. They are summed apart
    // first, which keeps a float sum's chain short.
    __device__ void add_batch(R ring, const SpmmInput &job, const uint32_t (&inner)[LANE_ENTRIES],
                              const First (&weights)[LANE_ENTRIES], int first_lane, int count) {
        uint32_t k[BATCH_ENTRIES];
        Pack<Second, COLUMNS> b[BATCH_ENTRIES] = {};
        Pack<uint8_t, COLUMNS> present[BATCH_ENTRIES] = {};
#pragma unroll
        for (int i = 0; i < BATCH_ENTRIES; i++) {
            k[i] = shuffle(inner[i % LANE_ENTRIES], first_lane + i / LANE_ENTRIES);
            uint64_t slot = uint64_t{k[i]} * job.width + column;
            if (i < count) {
                b[i] = load_pack<COLUMNS>(Values<Second>(job.b_values), slot);
            }
            if (GAPS && job.b_present && i < count) {
                present[i] =
                    *reinterpret_cast<const Pack<uint8_t, COLUMNS> *>(job.b_present + slot);
            }
        }
        Pack<T, COLUMNS> batch = zeros(ring);
#pragma unroll
        for (int i = 0; i < BATCH_ENTRIES; i++) {
            First weight = shuffle(weights[i % LANE_ENTRIES], first_lane + i / LANE_ENTRIES);
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                if (GAPS && job.b_present ? present[i].item[j] : i < count) {
                    T term = ring.times(weight, b[i].item[j], {row, k[i], column + j});
                    batch.item[j] = ring.plus(batch.item[j], term);
                    found.item[j] = 1;
                }
            }
        }
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            sums.item[j] = ring.plus(sums.item[j], batch.item[j]);
        }
    }

    static __device__ Pack<T, COLUMNS> zeros(R ring) {
        Pack<T, COLUMNS> pack;
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            pack.item[j] = ring.zero();
        }
        return pack;
    }
};

// With PACKED, B is stored and its rows are whole packs.
template <class R, bool PACKED, bool GAPS>
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    spmm_kernel(RING_PARAMETERS parameters, SpmmInput job, uint64_t first_block) {
    using T = typename R::Value;
    constexpr int COLUMNS = PACKED ? COMMON_PACK_ITEMS<typename R::Second, T> : 1;
    R ring(parameters);
    Values<typename R::First> a_values(job.a);
    using Sums = LaneSums<R, COLUMNS, GAPS>;
    uint64_t block = first_block + blockIdx.x;
    uint64_t panel = block / job.panel_blocks;
    int lane = threadIdx.x % job.lanes;
    uint32_t number = job.pieces.number_in_order(
        (block - panel * job.panel_blocks) * (BLOCK_THREADS / job.lanes) + threadIdx.x / job.lanes);
    Piece piece = job.pieces.at(job.a, number);
    auto column = static_cast<uint32_t>((panel * job.lanes + lane) * COLUMNS);
    Sums mine = {piece.position, column, Sums::zeros(ring)};

    int length = static_cast<int>(piece.length);
    int summed = column < job.width ? length : 0;
    int longest = warp_reduce(length, [](int a, int b) { return max(a, b); });
    for (int done = 0; done < longest;) {
        uint32_t inner[LANE_ENTRIES] = {};
        typename R::First weights[LANE_ENTRIES] = {};
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++) {
            if (int entry = done + lane * LANE_ENTRIES + i; entry < length) {
                inner[i] = job.a.indices[piece.begin + entry];
                weights[i] = a_values[piece.begin + entry];
            }
        }
        for (int first = 0; first < job.lanes && done < longest; first += LEAST_LANES) {
            mine.add_batch(ring, job, inner, weights, lane_number() - lane + first, summed - done);
            done += BATCH_ENTRIES;
        }
    }

    if (piece.position != NO_INDEX && column < job.width) {
        bool is_partial = number < job.pieces.partial_count;
        auto out = is_partial ? job.partials : job.sums;
        uint64_t slot = uint64_t{is_partial ? number : piece.position} * job.width + column;
        store_pack(static_cast<T *>(out.values) + slot, mine.sums);
        if (GAPS && out.found) {
            store_pack(out.found + slot, mine.found);
        }
    }
}
