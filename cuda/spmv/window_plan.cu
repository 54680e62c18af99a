// Measures a pattern's locality, and builds the layout in windows.cuh if it has enough.
#include "cuda/common/primitives.cuh"
#include "cuda/spmv/spmv.cuh"
#include "cuda/spmv/windows.cuh"

// A stretch is about as many entries as pass through a multiprocessor's cache together.
constexpr uint32_t STRETCH_ENTRIES = 1 << 15;
constexpr uint32_t SAMPLED_STRETCHES = 256;
constexpr uint32_t SECTOR_COLUMNS = 8;

// The most that the layout takes, as shares of the entries. Past either, tiles are quicker.
constexpr double MOST_MISSES = 0.25;
constexpr double MOST_FAR = 0.125;
constexpr uint32_t MOST_STEP_ROWS = 1 << 13; // One warp writes them, empty or not.

// A block for each sample. Counts the sectors of x that its stretch reads.
static __global__ void count_sectors(View a, uint64_t spacing, Counter *total) {
    constexpr uint32_t BITS = 1 << 18; // Sectors that are this far apart count as one.
    __shared__ uint32_t seen[BITS / 32];
    for (uint32_t i = threadIdx.x; i < COUNT_OF(seen); i += blockDim.x) {
        seen[i] = 0;
    }
    __syncthreads();
    uint64_t begin = blockIdx.x * spacing;
    uint64_t end = min_u64(begin + STRETCH_ENTRIES, a.slots);
    Counter count = 0;
    for (uint64_t slot = begin + threadIdx.x; slot < end; slot += blockDim.x) {
        uint32_t sector = a.indices[slot] / SECTOR_COLUMNS % BITS;
        uint32_t bit = 1U << sector % 32;
        count += (atomicOr(&seen[sector / 32], bit) & bit) == 0;
    }
    block_add_to(total, count);
}

static double share_of_misses(Run *run, const View &a) {
    uint64_t samples = min_u64(max_u64(a.slots / STRETCH_ENTRIES, 1), SAMPLED_STRETCHES);
    auto sectors = Array<Counter>::zeroed(run, 1);
    launch(run, Grid{samples}, count_sectors, a, a.slots / samples, sectors.data());
    return static_cast<double>(read_back(run, sectors.data())) /
           static_cast<double>(samples * min_u64(a.slots, STRETCH_ENTRIES));
}

// A step's columns, in stripes. Past the last entry, its column is repeated.
struct StepColumns {
    uint32_t cols[LANE_TERMS];
    int count;

    __device__ StepColumns(const View &a, uint64_t step) : count(entries_in_step(a.slots, step)) {
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            cols[i] = a.indices[min_u64(step * STEP_ENTRIES + striped(i), a.slots - 1)];
        }
    }

    // A window that holds them all, or else the one around the median of a sample.
    __device__ uint32_t choose_first_column() const {
        uint32_t least = UINT32_MAX;
        uint32_t greatest = 0;
        uint32_t sample = 0;
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            least = min(least, cols[i]);
            greatest = max(greatest, cols[i]);
            sample = lane_number() % LANE_TERMS == i ? cols[i] : sample;
        }
        least = warp_reduce(least, [](uint32_t p, uint32_t q) { return min(p, q); });
        greatest = warp_reduce(greatest, [](uint32_t p, uint32_t q) { return max(p, q); });
        if (greatest - least < WINDOW_COLUMNS) {
            return least;
        }
        uint32_t median = 0;
        for (uint32_t bit = 1U << 31; bit > 0; bit /= 2) {
            int below = __popc(__ballot_sync(ALL_LANES, sample < median + bit));
            median += below <= WARP_THREADS / 2 ? bit : 0;
        }
        uint32_t centred = median - min(median, WINDOW_COLUMNS / 2);
        return min(max(centred, least), greatest - (WINDOW_COLUMNS - 1));
    }

    __device__ bool is_far(int i, uint32_t first_column) const {
        return striped(i) < count && cols[i] - first_column >= WINDOW_COLUMNS;
    }
};

// A warp for each step.
static __global__ void place_windows(View a, uint64_t steps, StepWindow *windows,
                                     uint64_t *far_counts) {
    for (uint64_t step = warp_number(); step < steps; step += warp_count()) {
        StepColumns columns(a, step);
        uint32_t first_column = columns.choose_first_column();
        int far = 0;
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            far += __popc(__ballot_sync(ALL_LANES, columns.is_far(i, first_column)));
        }
        if (lane_number() == 0) {
            windows[step].first_column = first_column;
            far_counts[step] = far;
        }
    }
}

// Returns how many steps have too many rows.
static uint64_t give_rows(Run *run, View a, uint64_t steps, StepWindow *windows) {
    return sum_each(run, steps, [=] __device__(uint64_t step) {
        StepWindow &window = windows[step];
        window.first_row = step == 0 ? 0 : view_position_holding(&a, step * STEP_ENTRIES);
        window.end_row =
            step + 1 == steps ? a.rows : view_position_holding(&a, (step + 1) * STEP_ENTRIES);
        return window.end_row - window.first_row > MOST_STEP_ROWS;
    });
}

static __global__ void write_codes(View a, uint64_t steps, const uint64_t *far_before,
                                   StepWindow *windows, LaneCodes *codes, uint32_t *far_columns) {
    for (uint64_t step = warp_number(); step < steps; step += warp_count()) {
        StepColumns columns(a, step);
        uint32_t first_column = windows[step].first_column;
        LaneCodes mine;
        int listed = 0;
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            bool is_far = columns.is_far(i, first_column);
            unsigned lanes = __ballot_sync(ALL_LANES, is_far);
            uint32_t place = listed + __popc(lanes & lanes_before(lane_number()));
            uint32_t near = striped(i) < columns.count ? columns.cols[i] - first_column : 0;
            mine.item[i] = static_cast<uint16_t>(is_far ? WINDOW_COLUMNS + place : near);
            if (is_far) {
                far_columns[far_before[step] + place] = columns.cols[i];
            }
            listed += __popc(lanes);
        }
        codes[step * WARP_THREADS + lane_number()] = mine;
        if (lane_number() == 0) {
            windows[step].first_far = listed ? static_cast<uint32_t>(far_before[step]) : NO_INDEX;
        }
    }
}

static void mark_rows(Run *run, View a, uint64_t steps, Derived *plan) {
    auto row_ends = Array<uint32_t>::zeroed(run, steps * STEP_ENTRIES / 32);
    Array<uint8_t> nonempty_rows(run, a.rows);
    uint32_t *ends = row_ends.data();
    uint8_t *nonempty = nonempty_rows.data();
    uint64_t empty_rows = sum_each(run, a.rows, [=] __device__(uint64_t row) {
        Span span = view_stored_row(&a, static_cast<uint32_t>(row));
        nonempty[row] = span.end > span.begin;
        if (span.end > span.begin) {
            atomicOr(&ends[(span.end - 1) / 32], 1U << (span.end - 1) % 32);
        }
        return span.end == span.begin;
    });
    plan->numbers[NUMBER_LONG_ROWS] = sum_each(run, a.rows, [=] __device__(uint64_t row) {
        return view_row_length(&a, row) > STEP_ENTRIES;
    });
    plan->parts[PART_ROW_ENDS] = row_ends.release();
    plan->parts[PART_NONEMPTY] = empty_rows > 0 ? nonempty_rows.release() : nullptr;
}

// Gives up, with no error, if the pattern does not suit it.
static bool build_windows(Run *run, Matrix *pattern, const void *, Derived *plan) {
    View a = view_of(run, pattern, READ_PATTERN);
    if (a.slots == 0 || share_of_misses(run, a) > MOST_MISSES) {
        return false;
    }
    uint64_t steps = divide_up(a.slots, STEP_ENTRIES);
    Grid grid = grid_for(run, steps * WARP_THREADS);
    Array<StepWindow> windows(run, steps);
    auto far_before = Array<uint64_t>::zeroed(run, steps + 1);
    launch(run, grid, place_windows, a, steps, windows.data(), far_before.data());
    exclusive_sum(run, far_before.data(), steps + 1);
    uint64_t far = ok(run) ? read_back(run, far_before.data() + steps) : 0;
    if (static_cast<double>(far) > MOST_FAR * static_cast<double>(a.slots) || far >= NO_INDEX ||
        give_rows(run, a, steps, windows.data()) > 0) {
        return false;
    }
    Array<LaneCodes> codes(run, steps * WARP_THREADS);
    Array<uint32_t> far_columns(run, far);
    launch(run, grid, write_codes, a, steps, far_before.data(), windows.data(), codes.data(),
           far_columns.data());
    mark_rows(run, a, steps, plan);
    plan->parts[PART_WINDOWS] = windows.release();
    plan->parts[PART_CODES] = codes.release();
    plan->parts[PART_FAR_COLUMNS] = far > 0 ? far_columns.release() : nullptr;
    return ok(run);
}

// A plan of tiles has a size of cell where this has none.
constexpr DerivedKey WINDOWS_KEY = {"spmv_plan", {}};

const Derived *window_plan(Run *run, Matrix *a) {
    OwnedMatrix pattern(matrix_pattern(run, a));
    return pattern ? derive(run, pattern.get(), WINDOWS_KEY, build_windows, nullptr) : nullptr;
}

bool window_plan_exists(Run *run, Matrix *a) {
    OwnedMatrix pattern(matrix_pattern(run, a));
    return pattern && derived_exists(pattern.get(), run->device, WINDOWS_KEY);
}
