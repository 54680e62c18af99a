// What the masked product's kernels share: their operands, and where a finished sum goes.
#pragma once

#include "cuda/kernels/atomic.cuh"
#include "cuda/kernels/mxm/dot_items.cuh"
#include "cuda/kernels/ring.cuh"
#include "cuda/kernels/slot_view.cuh"

// The part of a job that does not depend on its type.
struct DotJob {
    Signature signature;
    bool reduces;
    bool is_by_row;
    View a;
    View b;
    View mask;
    DotPlan plan;

    // With no reduction, a value and a flag for each mask entry. Otherwise a word and a flag for
    // each stored row of the mask, or for each of `sum_count` sums that share the traffic.
    void *sums;
    uint8_t *found;
    uint32_t sum_count;
};

// One entry's sum, which knows whether it has any terms.
template <class R, class T = typename R::Value> struct Sum : Total<R> {
    uint32_t row;
    uint32_t col;
    bool found = false;

    __device__ Sum(R of_ring, uint32_t of_row, uint32_t of_col)
        : Total<R>(of_ring), row(of_row), col(of_col) {
    }

    __device__ void add(T term) {
        Total<R>::add(term);
        found = true;
    }

    __device__ void add_product(typename R::First a, typename R::Second b, uint32_t k) {
        add(this->ring.times(a, b, R::NEEDS_POSITIONS ? Position{row, k, col} : Position{}));
    }

    __device__ bool is_final() const {
        return found && this->ring.is_terminal(this->sum);
    }

    // Over each aligned group of LANES.
    template <int LANES = WARP_THREADS> __device__ void join_lanes() {
        unsigned finders = __ballot_sync(ALL_LANES, found);
        if (finders != 0) {
            this->sum = warp_reduce<LANES>(this->sum, this->ring);
        }
        found = finders >> lane_number() / LANES * LANES & ALL_LANES >> (WARP_THREADS - LANES);
    }
};

template <class R, class T = typename R::Value> struct Dot : DotJob {
    R ring;
    Values<typename R::First> a_values;
    Values<typename R::Second> b_values;

    __device__ Dot(const RingParameters &parameters, const DotJob &job)
        : DotJob(job), ring(parameters), a_values(job.a), b_values(job.b) {
    }

    // For an entry that has at least one product.
    __device__ void deliver(uint32_t slot, uint32_t row, T sum) const {
        if (!reduces) {
            static_cast<T *>(sums)[slot] = sum;
            found[slot] = 1;
        } else if constexpr (R::HAS_ATOMIC) {
            uint32_t place = is_by_row ? view_position_of(&mask, row) : slot % sum_count;
            atomic_plus(ring, static_cast<Word<T> *>(sums) + place, sum);
            found[place] = 1;
        }
    }
};
