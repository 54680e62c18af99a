// What the masked product's kernels share: their operands, and where a finished sum goes.
#pragma once

#include "cuda/common/atomic.cuh"
#include "cuda/mxm/dot_plan.cuh"

// The part of a job that does not depend on its type.
struct DotJob {
    Semiring semiring;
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

template <class R, class T = typename R::Value> struct Dot : DotJob {
    R ring;
    Values<T> a_values;
    Values<T> b_values;

    Dot(const DotJob &job, R job_ring)
        : DotJob(job), ring(job_ring), a_values(job.a), b_values(job.b) {
    }

    __device__ T product(uint64_t a_slot, uint64_t b_slot) const {
        return ring.times(a_values[a_slot], b_values[b_slot]);
    }

    // For an entry that has at least one product.
    __device__ void deliver(uint32_t slot, uint32_t row, T sum) const {
        if (reduce == REDUCE_NONE) {
            static_cast<T *>(sums)[slot] = sum;
            found[slot] = 1;
            return;
        }
        uint32_t place = reduce == REDUCE_ROWS ? view_position_of(&mask, row) : slot % sum_count;
        atomic_plus(ring, static_cast<Word<T> *>(sums) + place, sum);
        found[place] = 1;
    }
};

// A sum that knows whether it has any terms.
template <class R, class T = typename R::Value> struct Sum {
    R ring;
    T value;
    bool found = false;

    __device__ explicit Sum(R sum_ring) : ring(sum_ring), value(sum_ring.zero()) {
    }

    __device__ void add(T term) {
        value = ring.plus(value, term);
        found = true;
    }

    __device__ bool is_final() const {
        return found && ring.is_terminal(value);
    }

    __device__ void join_warp() {
        found = __any_sync(ALL_LANES, found);
        if (found) {
            value = warp_reduce(value, ring);
        }
    }
};

// Each queues one slice of its buckets.
void queue_shared_rows(Run *run, const DotJob &job, Slice slice);
void queue_row_pairs(Run *run, const DotJob &job, Slice slice);
