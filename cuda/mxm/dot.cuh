// What the masked product's kernels share: their operands, and where a finished sum goes.
#pragma once

#include "cuda/common/atomic.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/mxm/dot_plan.cuh"

// The part of a job that does not depend on its type.
struct DotJob {
    Signature signature;
    Reduce reduce;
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

    __device__ void add_product(typename R::Input a, typename R::Input b, uint32_t k) {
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
    Values<typename R::Input> a_values;
    Values<typename R::Input> b_values;

    Dot(const DotJob &job, R job_ring)
        : DotJob(job), ring(job_ring), a_values(job.a), b_values(job.b) {
    }

    // For an entry that has at least one product.
    __device__ void deliver(uint32_t slot, uint32_t row, T sum) const {
        if (reduce == REDUCE_NONE) {
            static_cast<T *>(sums)[slot] = sum;
            found[slot] = 1;
        } else if constexpr (R::HAS_ATOMIC) {
            uint32_t place =
                reduce == REDUCE_ROWS ? view_position_of(&mask, row) : slot % sum_count;
            atomic_plus(ring, static_cast<Word<T> *>(sums) + place, sum);
            found[place] = 1;
        }
    }
};

// Each queues one slice of its buckets.
void queue_shared_rows(Run *run, const DotJob &job, Slice slice);
void queue_hashed_rows(Run *run, const DotJob &job, Slice slice);
void queue_row_pairs(Run *run, const DotJob &job, Slice slice);
