// What the scan and window kernels share. A warp walks a strip of the entries in steps of 256,
// whatever rows they lie in, and sums each row's terms in a fixed order.
//
// A step's entries are read in stripes (lane, lane + 32, ...), so that neighbours share lines of x.
// The terms are then turned through shared memory, so that each lane sums eight consecutive ones.
#pragma once

#include "cuda/kernels/pack.cuh"
#include "cuda/kernels/spmv/carry.cuh"

constexpr int LANE_TERMS = 8;
constexpr int STEP_ENTRIES = LANE_TERMS * WARP_THREADS;

__device__ inline int striped(int turn) {
    return turn * WARP_THREADS + lane_number();
}

__device__ inline int entries_in_step(uint64_t entries, uint64_t step) {
    return static_cast<int>(min_u64(STEP_ENTRIES, entries - step * STEP_ENTRIES));
}

// Reads a step's items, and leaves those past the last entry as they are.
template <class T>
__device__ void stream_step(const T *all, uint64_t entries, uint32_t step, T (&items)[LANE_TERMS]) {
    const T *mine = all + uint64_t{step} * STEP_ENTRIES + lane_number();
    if (step < entries / STEP_ENTRIES) {
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            items[i] = stream_item(mine + i * WARP_THREADS);
        }
        return;
    }
#pragma unroll
    for (int i = 0; i < LANE_TERMS; i++) {
        if (striped(i) < entries_in_step(entries, step)) {
            items[i] = mine[i * WARP_THREADS];
        }
    }
}

template <class T> __device__ void fill_items(T (&items)[LANE_TERMS], T value) {
#pragma unroll
    for (T &item : items) {
        item = value;
    }
}

template <class T>
__device__ void stream_values(const Values<T> &from, uint64_t entries, uint32_t step,
                              T (&values)[LANE_TERMS]) {
    fill_items(values, from.iso);
    if (from.stored) {
        stream_step(from.stored, entries, step, values);
    }
}

template <class T>
__device__ void gather(const Values<T> &from, const uint32_t (&cols)[LANE_TERMS],
                       T (&x)[LANE_TERMS]) {
    if (!from.stored) {
        return fill_items(x, from.iso);
    }
#pragma unroll
    for (int i = 0; i < LANE_TERMS; i++) {
        x[i] = from.stored[cols[i]];
    }
}

// A warp's shared memory.
template <class T> union StepScratch {
    static constexpr int PACK = PACK_ITEMS<T>;
    Pack<T, PACK> terms[LANE_TERMS / PACK][WARP_THREADS + PACK]; // The gap avoids bank conflicts.
    T sums[STEP_ENTRIES];                                        // Of the rows that have ended.
};

// Sums counts below 16 over the earlier lanes. Unlike shuffles, votes leave the load unit free.
__device__ inline int small_exclusive_sum(int count) {
    int before = 0;
#pragma unroll
    for (int bit = 0; bit < 4; bit++) {
        unsigned lanes = __ballot_sync(ALL_LANES, count & 1 << bit);
        before += __popc(lanes & lanes_before(lane_number())) << bit;
    }
    return before;
}

template <class R, class T = typename R::Value> struct RowSums {
    R ring;
    StepScratch<T> &scratch;
    T open = ring.zero(); // Of the row that has not ended yet, which may last for many steps.
    T lost = {};

    // Bit i of `ends` says that entry 8 * lane + i is the last of its row. Leaves those rows' sums
    // in the scratch, in order.
    __device__ void add_step(T (&terms)[LANE_TERMS], unsigned ends) {
        unsigned ending_lanes = __ballot_sync(ALL_LANES, ends != 0);
        if (ending_lanes == 0) {
            ring.accumulate(open, lost, warp_reduce(sum_after_last_end(terms, 0), ring));
            return;
        }
        turn(terms);
        if (lane_number() == 0) {
            terms[0] = ring.plus(open, terms[0]);
        }
        T sum = pass_on(sum_after_last_end(terms, ends), ending_lanes);
        T *out = scratch.sums + small_exclusive_sum(__popc(ends));
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            sum = ring.plus(sum, terms[i]);
            if (ends >> i & 1) {
                *out++ = sum;
                sum = ring.zero();
            }
        }
        __syncwarp();
    }

    __device__ T sum_after_last_end(const T (&terms)[LANE_TERMS], unsigned ends) const {
        T sum = ring.zero();
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            sum = ends >> i & 1 ? ring.zero() : ring.plus(sum, terms[i]);
        }
        return sum;
    }

    __device__ void turn(T (&terms)[LANE_TERMS]) {
        constexpr int PACK = StepScratch<T>::PACK;
        int place = lane_number() % LANE_TERMS;
        Pack<T, PACK> *first_owner = &scratch.terms[place / PACK][lane_number() / LANE_TERMS];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i++) {
            first_owner[i * (WARP_THREADS / LANE_TERMS)].item[place % PACK] = terms[i];
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < LANE_TERMS; i += PACK) {
            Pack<T, PACK> pack = scratch.terms[i / PACK][lane_number()];
#pragma unroll
            for (int j = 0; j < PACK; j++) {
                terms[i + j] = pack.item[j];
            }
        }
        __syncwarp();
    }

    // A segmented scan of what each lane leaves open. Returns what the earlier lanes leave to this.
    __device__ T pass_on(T left_open, unsigned ending_lanes) {
        int lane = lane_number();
        unsigned up_to_here = ending_lanes << (WARP_THREADS - 1 - lane);
        int reach = min(__clz(static_cast<int>(up_to_here)), lane);
#pragma unroll
        for (int distance = 1; distance < WARP_THREADS; distance *= 2) {
            T earlier = shuffle_up(left_open, distance);
            left_open = distance <= reach ? ring.plus(earlier, left_open) : left_open;
        }
        open = shuffle(left_open, WARP_THREADS - 1);
        lost = {};
        T entering = shuffle_up(left_open, 1);
        return lane == 0 ? ring.zero() : entering;
    }
};

// How the steps are divided among a kernel's warps. A multiprocessor has one large block at a time,
// so that its cache serves one stretch of the matrix.
constexpr int STRIP_THREADS = 1024;

struct Strips {
    uint32_t steps;
    uint32_t steps_each;
    uint32_t count;

    __device__ uint32_t first_step() const {
        return static_cast<uint32_t>(warp_number()) * steps_each;
    }

    __device__ uint32_t end_step() const {
        return min(first_step() + steps_each, steps);
    }
};

template <class T> __device__ T &own_shared_memory() {
    return reinterpret_cast<T *>(dynamic_shared_memory)[threadIdx.x / WARP_THREADS];
}
