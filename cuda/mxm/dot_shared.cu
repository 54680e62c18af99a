// The bucket that wins on real graphs. A block takes mask entries that share a row, turns that row
// into a bitmap in shared memory, and streams past it the part of each other row that can match.
// Columns are taken a window at a time, as wide as shared memory allows.
#include "cuda/mxm/dot.cuh"

constexpr uint32_t WIDEST_WINDOW = 1 << 20;
constexpr uint32_t RANK_BITS = 128; // The window notes a position in the row for so many columns.
constexpr uint32_t LONGEST_FOR_GROUP = 128; // A longer item takes a whole warp.
constexpr int GROUP_LANES = 8;

// The head of a block's shared memory. Each item has a thread to look after it.
template <class T> struct alignas(sizeof(uint4)) TaskState {
    uint64_t begin[TASK_ITEMS];
    uint32_t length[TASK_ITEMS];
    T sum[TASK_ITEMS];
    bool found[TASK_ITEMS];
    uint32_t next_long_item;
    uint32_t next_short_item;
};

struct Window {
    uint32_t *bits;
    uint32_t *ranks;
    uint32_t first_column;
    Span part; // Of the shared row.

    static __host__ __device__ size_t bytes(uint32_t columns) {
        return columns / 8 + columns / RANK_BITS * sizeof(uint32_t);
    }

    __device__ void fill(const uint32_t *indices) const {
        for (uint64_t slot = part.begin + threadIdx.x; slot < part.end; slot += blockDim.x) {
            uint32_t bit = indices[slot] - first_column;
            atomicOr(&bits[bit / 32], 1U << bit % 32);
            if (slot == part.begin ||
                (indices[slot - 1] - first_column) / RANK_BITS < bit / RANK_BITS) {
                ranks[bit / RANK_BITS] = static_cast<uint32_t>(slot - part.begin);
            }
        }
    }

    __device__ void clear(const uint32_t *indices) const {
        for (uint64_t slot = part.begin + threadIdx.x; slot < part.end; slot += blockDim.x) {
            atomicAnd(&bits[(indices[slot] - first_column) / 32], 0U);
        }
    }

    __device__ uint32_t has(uint32_t col) const {
        uint32_t bit = col - first_column;
        return bits[bit / 32] >> bit % 32 & 1;
    }

    // The shared row's slot for a column that it has.
    __device__ uint64_t slot_of(uint32_t col) const {
        uint32_t bit = col - first_column;
        uint4 words = reinterpret_cast<const uint4 *>(bits)[bit / RANK_BITS];
        uint64_t low = uint64_t{words.y} << 32 | words.x;
        uint64_t high = uint64_t{words.w} << 32 | words.z;
        uint64_t below = (uint64_t{1} << bit % 64) - 1;
        uint32_t before =
            bit % RANK_BITS < 64 ? __popcll(low & below) : __popcll(low) + __popcll(high & below);
        return part.begin + ranks[bit / RANK_BITS] + before;
    }
};

// The two operands as the task sees them.
template <class T> struct Sides {
    const uint32_t *shared_indices;
    const uint32_t *streamed_indices;
    Values<T> shared_values;
    Values<T> streamed_values;
    bool shares_b;
    uint32_t shared_row;
    const DotItem *items;
};

template <class R, class In>
static __device__ Sum<R> start_sum(R ring, const Sides<In> &sides, uint32_t item) {
    uint32_t streamed_row = R::NEEDS_POSITIONS ? sides.items[item].row : 0;
    return sides.shares_b ? Sum<R>(ring, streamed_row, sides.shared_row)
                          : Sum<R>(ring, sides.shared_row, streamed_row);
}

// With no values to read, every product is the same and it is enough to count them.
template <int LANES, class R, class T>
static __device__ void stream_pattern(const Sides<T> &sides, const Window &window, uint64_t begin,
                                      uint32_t length, Sum<R> &sum) {
    const uint32_t *cols = sides.streamed_indices + begin;
    constexpr int LOADS_IN_FLIGHT = 8;
    uint32_t matches = 0;
    for (uint32_t base = threadIdx.x % LANES; base < length; base += LOADS_IN_FLIGHT * LANES) {
        uint32_t col[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            col[i] = base + i * LANES < length ? cols[base + i * LANES] : NO_INDEX;
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            matches += col[i] != NO_INDEX ? window.has(col[i]) : 0;
        }
    }
    if (matches > 0) {
        T shared = sides.shared_values.iso;
        T streamed = sides.streamed_values.iso;
        R ring = sum.ring;
        sum.add(ring.repeat(
            sides.shares_b ? ring.times(streamed, shared) : ring.times(shared, streamed), matches));
    }
}

template <int LANES, class R, class T>
static __device__ void stream_values(const Sides<T> &sides, const Window &window, uint64_t begin,
                                     uint32_t length, Sum<R> &sum) {
    const uint32_t *cols = sides.streamed_indices + begin;
    constexpr int LOADS_IN_FLIGHT = 4;
    for (uint32_t base = threadIdx.x % LANES; base < length && !sum.is_final();
         base += LOADS_IN_FLIGHT * LANES) {
        uint32_t col[LOADS_IN_FLIGHT];
        bool matches[LOADS_IN_FLIGHT];
        T shared[LOADS_IN_FLIGHT];
        T streamed[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            col[i] = base + i * LANES < length ? cols[base + i * LANES] : NO_INDEX;
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            matches[i] = col[i] != NO_INDEX && window.has(col[i]);
            shared[i] = matches[i] ? sides.shared_values[window.slot_of(col[i])] : T{};
            streamed[i] = matches[i] ? sides.streamed_values[begin + base + i * LANES] : T{};
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (matches[i]) {
                sum.add_product(sides.shares_b ? streamed[i] : shared[i],
                                sides.shares_b ? shared[i] : streamed[i], col[i]);
            }
        }
    }
}

// A warp claims an item for each of its groups at a time, since their lengths differ widely.
template <int LANES, class R, class In, class T>
static __device__ void stream_items(R ring, const Sides<In> &sides, const Window &window,
                                    uint32_t begin, uint32_t end, uint32_t *claimed,
                                    TaskState<T> &state) {
    bool valued = sides.shared_values.stored || sides.streamed_values.stored || R::NEEDS_POSITIONS;
    while (true) {
        uint32_t first = lane_number() == 0 ? atomicAdd(claimed, WARP_THREADS / LANES) : 0;
        first = begin + shuffle(first, 0);
        if (first >= end) {
            return;
        }
        uint32_t item = min(first + lane_number() / LANES, end - 1);
        uint32_t length = first + lane_number() / LANES < end ? state.length[item] : 0;
        Sum<R> sum = start_sum(ring, sides, item);
        if (valued) {
            stream_values<LANES>(sides, window, state.begin[item], length, sum);
        } else {
            stream_pattern<LANES>(sides, window, state.begin[item], length, sum);
        }
        sum.template join_lanes<LANES>();
        if (sum.found && lane_number() % LANES == 0) {
            state.sum[item] = ring.plus(state.sum[item], sum.sum);
            state.found[item] = true;
        }
    }
}

template <class R, class T = typename R::Value>
static __device__ void run_task(const Dot<R> &dot, DotTask task, uint32_t window_columns,
                                Window window, TaskState<T> &state) {
    bool shares_b = task.row_is_of_b;
    Sides<typename R::Input> sides = {shares_b ? dot.b.indices : dot.a.indices,
                                      shares_b ? dot.a.indices : dot.b.indices,
                                      shares_b ? dot.b_values : dot.a_values,
                                      shares_b ? dot.a_values : dot.b_values,
                                      shares_b,
                                      task.row,
                                      dot.plan.items + task.begin};
    uint32_t count = task.end - task.begin;
    bool has_item = threadIdx.x < count;
    DotItem item = dot.plan.items[has_item ? task.begin + threadIdx.x : task.begin];
    Span shared = shares_b ? view_row(&dot.b, task.row) : view_row(&dot.a, task.row);
    Span streamed = shares_b ? view_row(&dot.a, item.row) : view_row(&dot.b, item.row);
    state.sum[threadIdx.x] = dot.ring.zero();
    state.found[threadIdx.x] = false;

    for (; shared.begin < shared.end; shared.begin = window.part.end) {
        window.first_column = sides.shared_indices[shared.begin];
        window.part = clip_row(sides.shared_indices, shared, window.first_column,
                               window.first_column + window_columns - 1);
        window.fill(sides.shared_indices);
        if (has_item) {
            Span part = clip_row(sides.streamed_indices, streamed, window.first_column,
                                 sides.shared_indices[window.part.end - 1]);
            state.begin[threadIdx.x] = part.begin;
            state.length[threadIdx.x] = static_cast<uint32_t>(length_of(part));
            streamed.begin = part.end;
        }
        if (threadIdx.x == 0) {
            state.next_long_item = 0;
            state.next_short_item = 0;
        }
        // The plan puts the long items first.
        uint32_t long_items =
            __syncthreads_count(has_item && state.length[threadIdx.x] > LONGEST_FOR_GROUP);
        stream_items<WARP_THREADS>(dot.ring, sides, window, 0, long_items, &state.next_long_item,
                                   state);
        stream_items<GROUP_LANES>(dot.ring, sides, window, long_items, count,
                                  &state.next_short_item, state);
        __syncthreads();
        window.clear(sides.shared_indices);
        __syncthreads();
    }
    if (state.found[threadIdx.x]) {
        dot.deliver(item.slot, shares_b ? item.row : task.row, state.sum[threadIdx.x]);
    }
}

template <class R, class T = typename R::Value>
static __global__ void __launch_bounds__(TASK_ITEMS, 1)
    shared_row_kernel(Dot<R> dot, uint32_t window_columns, Slice slice, uint32_t *tasks_taken) {
    __shared__ uint32_t taken;
    TaskState<T> *state = reinterpret_cast<TaskState<T> *>(dynamic_shared_memory);
    Window window = {};
    window.bits = reinterpret_cast<uint32_t *>(state + 1);
    window.ranks = window.bits + window_columns / 32;
    for (uint32_t word = threadIdx.x; word < window_columns / 32; word += TASK_ITEMS) {
        window.bits[word] = 0;
    }
    while (true) {
        if (threadIdx.x == 0) {
            taken = atomicAdd(tasks_taken, 1U);
        }
        __syncthreads();
        uint64_t number = uint64_t{taken} * slice.count + slice.number;
        if (number >= dot.plan.task_count) {
            return;
        }
        run_task(dot, dot.plan.tasks[number], window_columns, window, *state);
    }
}

template <class R, class T = typename R::Value>
static void queue_tasks(Run *run, const DotJob &job, R ring, Slice slice) {
    uint32_t columns = WIDEST_WINDOW;
    while (columns > RANK_BITS &&
           (columns / 2 >= job.a.cols ||
            sizeof(TaskState<T>) + Window::bytes(columns) > dynamic_shared_limit(card_of(run)))) {
        columns /= 2;
    }
    Grid grid = resident_grid(run, shared_row_kernel<R>, TASK_ITEMS,
                              sizeof(TaskState<T>) + Window::bytes(columns));
    grid.blocks = min_u64(grid.blocks, job.plan.task_count);
    auto tasks_taken = Array<uint32_t>::zeroed(run, 1);
    launch(run, grid, shared_row_kernel<R>, Dot<R>(job, ring), columns, slice, tasks_taken.data());
}

void queue_shared_rows(Run *run, const DotJob &job, Slice slice) {
    if (job.plan.task_count > 0) {
        run_note_kernel(run, "dot_shared_row");
        with_ring(job.signature, [&](auto ring) { queue_tasks(run, job, ring, slice); });
    }
}
