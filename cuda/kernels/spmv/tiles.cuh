// The SpMV kernel for the layout in cuda/spmv/tiles.cuh: a block for each tile.
#pragma once

#include "cuda/kernels/atomic.cuh"
#include "cuda/kernels/pack.cuh"
#include "cuda/kernels/spmv/carry.cuh"

constexpr int PANEL_BITS = 16;
constexpr uint32_t PANEL_MASK = (1U << PANEL_BITS) - 1;
constexpr int LANE_ENTRIES = 4;
constexpr int GROUP_ENTRIES = LANE_ENTRIES * WARP_THREADS;
constexpr int SPARE_CELLS = WARP_THREADS;
constexpr int MAX_TILE_THREADS = 1024;

// A tile ends where the next begins; a last item closes the list.
struct TileStart {
    uint32_t cell;
    uint32_t row; // The first whose cells start here or later.
    uint32_t group;
    uint16_t carried; // The first cells, which are the rest of a row from an earlier tile.
    bool is_uneven;   // Some row has no cell, or several.
};

// One lane's share of a group.
template <class T> using Quad = Pack<T, LANE_ENTRIES>;

template <class T> static __device__ Quad<T> stream_quad(const T *items, uint64_t number) {
    return stream_pack<LANE_ENTRIES>(items + number * LANE_ENTRIES);
}

struct TileInput {
    const TileStart *tiles;
    const uint16_t *row_cells;
    const uint32_t *first_columns;
    const uint32_t *entries;
    AnyValues a_values;
    AnyValues x;
};

template <class T> struct EntryGroup {
    uint32_t first_column;
    Quad<uint32_t> entries;
    Quad<T> values;
};

template <bool VALUED, class T>
static __device__ EntryGroup<T> load_group(const TileInput &input, uint64_t number) {
    uint64_t quad = number * WARP_THREADS + lane_number();
    Values<T> values(input.a_values);
    T iso = values.iso;
    return {input.first_columns[number], stream_quad(input.entries, quad),
            VALUED ? stream_quad(values.stored, quad) : Quad<T>{{iso, iso, iso, iso}}};
}

// Each warp works on a batch of groups while the next batch is on its way.
template <bool VALUED, class R, class T = typename R::First>
static __device__ void add_products(R ring, const TileInput &input, uint32_t begin, uint32_t end,
                                    Word<typename R::Value> *cells) {
    using Second = typename R::Second;
    constexpr int BATCH = (VALUED && sizeof(T) >= 8) || sizeof(Second) > 8 ? 1 : 2;
    Values<Second> x_values(input.x);
    uint32_t stride = blockDim.x / WARP_THREADS * BATCH;
    uint32_t first = begin + threadIdx.x / WARP_THREADS * BATCH;
    EntryGroup<T> next[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
        next[i] = load_group<VALUED, T>(input, min(first + i, end - 1));
    }
    for (; first < end; first += stride) {
        EntryGroup<T> groups[BATCH];
        Second x[BATCH][LANE_ENTRIES];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            groups[i] = next[i];
#pragma unroll
            for (int j = 0; j < LANE_ENTRIES; j++) {
                x[i][j] =
                    x_values[groups[i].first_column + (groups[i].entries.item[j] & PANEL_MASK)];
            }
        }
#pragma unroll
        for (int i = 0; i < BATCH && first + stride < end; i++) {
            next[i] = load_group<VALUED, T>(input, min(first + stride + i, end - 1));
        }
#pragma unroll
        for (int i = 0; i < BATCH && first + i < end; i++) {
            const Quad<uint32_t> &entries = groups[i].entries;
            const Quad<T> &values = groups[i].values;
#pragma unroll
            for (int j = 0; j < LANE_ENTRIES; j += 2) {
                atomic_plus_two(ring, &cells[entries.item[j] >> PANEL_BITS],
                                ring.times(values.item[j], x[i][j]),
                                &cells[entries.item[j + 1] >> PANEL_BITS],
                                ring.times(values.item[j + 1], x[i][j + 1]));
            }
        }
    }
}

template <class R, class T = typename R::Value>
static __device__ T sum_cells(R ring, const Word<T> *cells, uint32_t begin, uint32_t end) {
    T sum = ring.zero();
    for (uint32_t cell = begin; cell < end; cell++) {
        sum = ring.plus(sum, from_word<T>(cells[cell]));
    }
    return sum;
}

// One lane's share of a long run of cells.
template <class R, class T = typename R::Value>
static __device__ T sum_many_cells(R ring, const Word<T> *cells, uint32_t begin, uint32_t end) {
    Total<R> total(ring);
    for (uint32_t cell = begin + lane_number(); cell < end; cell += WARP_THREADS) {
        total.add(from_word<T>(cells[cell]));
    }
    return total.sum;
}

// The sum of each lane's cells. The warp works together on a row that has many, so all of it must
// call this.
template <class R, class T = typename R::Value>
static __device__ T sum_row(R ring, const Word<T> *cells, uint32_t begin, uint32_t end) {
    constexpr uint32_t MANY_CELLS = 24;
    bool is_long = end - begin > MANY_CELLS;
    T sum = sum_cells(ring, cells, begin, is_long ? begin : end);
    for (unsigned lanes = __ballot_sync(ALL_LANES, is_long); lanes != 0; lanes &= lanes - 1) {
        int lane = __ffs(static_cast<int>(lanes)) - 1;
        T part = sum_many_cells(ring, cells, __shfl_sync(ALL_LANES, begin, lane),
                                __shfl_sync(ALL_LANES, end, lane));
        part = warp_reduce(part, ring);
        sum = lane == lane_number() ? part : sum;
    }
    return sum;
}

template <class R, class T>
static __device__ void write_rows(R ring, const uint16_t *row_cells, uint32_t first_row,
                                  uint32_t end_row, const Word<T> *cells, uint32_t cell_count,
                                  T *y) {
    constexpr int BATCH = 4; // Rows whose loads are in flight together.
    for (uint32_t base = first_row; base < end_row; base += BATCH * blockDim.x) {
        uint32_t begin[BATCH];
        uint32_t end[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            uint32_t row = base + i * blockDim.x + threadIdx.x;
            begin[i] = row < end_row ? row_cells[row] : cell_count;
            end[i] = row + 1 < end_row ? row_cells[row + 1] : cell_count;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            uint32_t row = base + i * blockDim.x + threadIdx.x;
            T sum = sum_row(ring, cells, begin[i], end[i]);
            if (row < end_row) {
                y[row] = sum;
            }
        }
    }
}

template <bool VALUED, class R>
__global__ void __launch_bounds__(MAX_TILE_THREADS, 1)
    tile_kernel(RING_PARAMETERS parameters, TileInput input, RowResults results) {
    using T = typename R::Value;
    R ring(parameters);
    T *y = static_cast<T *>(results.y);
    auto *carries = static_cast<Partial<T> *>(results.carries);
    Word<T> *cells = reinterpret_cast<Word<T> *>(dynamic_shared_memory);
    TileStart tile = input.tiles[blockIdx.x];
    TileStart next = input.tiles[blockIdx.x + 1];
    uint32_t cell_count = next.cell - tile.cell;
    for (uint32_t cell = threadIdx.x; cell < cell_count + SPARE_CELLS; cell += blockDim.x) {
        cells[cell] = empty_sum(ring);
    }
    __syncthreads();
    if (tile.group < next.group) {
        add_products<VALUED>(ring, input, tile.group, next.group, cells);
    }
    __syncthreads();
    if (tile.is_uneven) {
        write_rows(ring, input.row_cells, tile.row, next.row, cells, cell_count, y);
    } else {
        for (uint32_t i = threadIdx.x; i < next.row - tile.row; i += blockDim.x) {
            y[tile.row + i] = from_word<T>(cells[tile.carried + i]);
        }
    }
    if (carries && threadIdx.x < WARP_THREADS) {
        T part = sum_many_cells(ring, cells, 0, tile.carried);
        T carry = warp_reduce(part, ring);
        if (threadIdx.x == 0) {
            carries[blockIdx.x] = {tile.carried > 0 ? tile.row - 1 : NO_INDEX, carry};
        }
    }
}
