// SpMV as a segmented scan. Persistent blocks take even shares of the entries, a tile at a time:
// multiply, mark where rows start, and scan the products so that each row's sum meets its end.
#include "cuda/spmv/carry.cuh"
#include "cuda/spmv/spmv.cuh"

constexpr int PER_THREAD = 8;
constexpr int TILE_ENTRIES = BLOCK_THREADS * PER_THREAD;
constexpr int BLOCK_WARPS = BLOCK_THREADS / WARP_THREADS;

// The tile is written across the threads and read along them; a gap in each bank row avoids
// conflicts both ways.
static __host__ __device__ constexpr int padded(int position) {
    return position + position / WARP_THREADS;
}

template <class T> struct ScanInput {
    View a;
    Values<T> a_values;
    Values<T> x;
    const uint8_t *x_present;
    uint64_t entries_per_block;
    bool needs_rows; // The multiply reads the position i.
};

template <class T> struct Tile {
    T products[padded(TILE_ENTRIES)];
    uint32_t row_starting[padded(TILE_ENTRIES)];
    Partial<T> of_warp[BLOCK_WARPS];
};

template <class R, class In, class T>
static __device__ void multiply_tile(R ring, const ScanInput<In> &input, uint64_t begin, int count,
                                     Tile<T> &tile) {
    bool reads_columns = input.x.stored || input.x_present || R::NEEDS_POSITIONS;
    uint32_t cols[PER_THREAD];
    In values[PER_THREAD];
    T products[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        uint64_t slot = begin + min(i * BLOCK_THREADS + static_cast<int>(threadIdx.x), count - 1);
        cols[i] = reads_columns ? __ldcs(input.a.indices + slot) : 0;
        values[i] = input.a_values.stream(slot);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        Position at = {0, cols[i], 0};
        if (R::NEEDS_POSITIONS && input.needs_rows) {
            at.i = view_position_holding(&input.a, begin + i * BLOCK_THREADS + threadIdx.x);
        }
        products[i] = ring.times(values[i], input.x[cols[i]], at);
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        int position = i * BLOCK_THREADS + threadIdx.x;
        bool exists = position < count && (!input.x_present || input.x_present[cols[i]]);
        tile.products[padded(position)] = exists ? products[i] : ring.zero();
    }
}

// Marks the rows from `row` on that start in the tile, and returns the first that does not.
template <class T>
static __device__ uint32_t mark_row_starts(const View &a, uint32_t row, uint64_t begin, int count,
                                           Tile<T> &tile) {
    for (int inside = BLOCK_THREADS; inside == BLOCK_THREADS; row += inside) {
        uint32_t mine = min(row + threadIdx.x, a.rows - 1);
        Span span = view_stored_row(&a, mine);
        bool starts_inside = row + threadIdx.x < a.rows && span.begin < begin + count;
        if (starts_inside && span.end > span.begin) {
            tile.row_starting[padded(static_cast<int>(span.begin - begin))] = mine;
        }
        inside = __syncthreads_count(starts_inside);
    }
    return row;
}

// The open row after two stretches of entries.
template <class R, class T>
static __device__ Partial<T> follow(R ring, Partial<T> earlier, Partial<T> later) {
    return later.row != NO_INDEX ? later
                                 : Partial<T>{earlier.row, ring.plus(earlier.sum, later.sum)};
}

// The row that is open between tiles. It may be open for any number of them.
template <class T> struct OpenRow {
    Partial<T> partial;
    T lost;
};

// Returns the row that is open where this thread's entries begin, and advances `open` past the
// tile.
template <class R, class T>
static __device__ Partial<T> scan_partials(R ring, Partial<T> mine, OpenRow<T> &open,
                                           Tile<T> &tile) {
    for (int distance = 1; distance < WARP_THREADS; distance *= 2) {
        Partial<T> earlier = {shuffle_up(mine.row, distance), shuffle_up(mine.sum, distance)};
        mine = lane_number() >= distance ? follow(ring, earlier, mine) : mine;
    }
    int warp = threadIdx.x / WARP_THREADS;
    if (lane_number() == WARP_THREADS - 1) {
        tile.of_warp[warp] = mine;
    }
    Partial<T> in_warp = {shuffle_up(mine.row, 1), shuffle_up(mine.sum, 1)};
    __syncthreads();
    Partial<T> of_tile = {NO_INDEX, ring.zero()};
    Partial<T> before = of_tile;
#pragma unroll
    for (int other = 0; other < BLOCK_WARPS; other++) {
        before = other == warp ? of_tile : before;
        of_tile = follow(ring, of_tile, tile.of_warp[other]);
    }
    before =
        follow(ring, open.partial, lane_number() == 0 ? before : follow(ring, before, in_warp));
    if (of_tile.row != NO_INDEX) {
        open = {of_tile, T{}};
    } else {
        ring.accumulate(open.partial.sum, open.lost, of_tile.sum);
    }
    return before;
}

// A row with no number began in an earlier block.
template <class T> static __device__ void finish_row(Partial<T> row, T *y, Partial<T> *carry) {
    *(row.row == NO_INDEX ? &carry->sum : &y[row.row]) = row.sum;
}

template <class R, class T>
static __device__ void reduce_tile(R ring, OpenRow<T> &open, Tile<T> &tile, T *y,
                                   Partial<T> *carry) {
    Partial<T> mine = {NO_INDEX, ring.zero()};
    T before_first_start = ring.zero();
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        int position = padded(threadIdx.x * PER_THREAD + i);
        uint32_t starting = tile.row_starting[position];
        if (starting != NO_INDEX) {
            tile.row_starting[position] = NO_INDEX;
            if (mine.row == NO_INDEX) {
                before_first_start = mine.sum;
            } else {
                y[mine.row] = mine.sum;
            }
            mine = {starting, ring.zero()};
        }
        mine.sum = ring.plus(mine.sum, tile.products[position]);
    }
    Partial<T> entering = scan_partials(ring, mine, open, tile);
    if (mine.row != NO_INDEX) {
        finish_row<T>({entering.row, ring.plus(entering.sum, before_first_start)}, y, carry);
    }
}

template <class R, class T = typename R::Value>
static __global__ void __launch_bounds__(BLOCK_THREADS, 4)
    scan_kernel(R ring, ScanInput<typename R::Input> input, T *y, Partial<T> *carries) {
    __shared__ Tile<T> tile;
    uint64_t begin = blockIdx.x * input.entries_per_block;
    uint64_t end = min_u64(begin + input.entries_per_block, input.a.slots);
    uint32_t row = begin == 0 ? 0 : view_position_holding(&input.a, begin - 1) + 1;
    Partial<T> *carry = &carries[blockIdx.x];
    if (threadIdx.x == 0) {
        carry->row = begin == 0 ? NO_INDEX : row - 1;
    }
    for (int i = threadIdx.x; i < padded(TILE_ENTRIES); i += BLOCK_THREADS) {
        tile.row_starting[i] = NO_INDEX;
    }
    __syncthreads();

    OpenRow<T> open = {{NO_INDEX, ring.zero()}, T{}};
    for (; begin < end; begin += TILE_ENTRIES) {
        int count = static_cast<int>(min_u64(TILE_ENTRIES, end - begin));
        multiply_tile(ring, input, begin, count, tile);
        row = mark_row_starts(input.a, row, begin, count, tile);
        reduce_tile(ring, open, tile, y, carry);
    }
    if (threadIdx.x == 0) {
        finish_row(open.partial, y, carry);
    }
}

template <class R, class T = typename R::Value>
static bool scan(Run *run, R ring, const View &a, const View &x, T *y) {
    if (a.slots == 0) {
        return ok(run);
    }
    Grid grid = resident_grid(run, scan_kernel<R>);
    uint64_t share = divide_up(divide_up(a.slots, grid.blocks), TILE_ENTRIES) * TILE_ENTRIES;
    grid.blocks = divide_up(a.slots, share);
    Array<Partial<T>> carries(run, grid.blocks);
    using In = typename R::Input;
    bool needs_rows = multiply_traits(ring.multiply()).reads & READS_I;
    ScanInput<In> input = {a, Values<In>(a), Values<In>(x), x.bitmap, share, needs_rows};
    return launch(run, grid, scan_kernel<R>, ring, input, y, carries.data()) &&
           (grid.blocks == 1 || add_carries(run, ring, carries, y));
}

bool spmv_by_scan(Run *run, Signature signature, const View &a, const View &x, void *y) {
    return with_ring(signature, [&](auto ring) {
        return scan(run, ring, a, x, static_cast<typename decltype(ring)::Value *>(y));
    });
}
