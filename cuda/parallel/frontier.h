// Runs a walk's loop on the device, in one cooperative kernel, so that a phase costs a grid barrier
// and no visit to the host. Each block keeps an identical copy of the state. Small phases cost no
// grid barrier either: the first block takes them alone, and then hands the state to the others.
#pragma once

#include <cooperative_groups.h>

#include "cuda/parallel/phase.cuh"

// About 15 ms.
constexpr long long WALK_SLICE_CYCLES = 25'000'000;

// While a phase adds to one set of totals, the last one's may still be read, and the next one's is
// cleared.
constexpr int TOTALS_IN_TURN = 3;

template <class State> struct WalkProgress {
    State state;
    int turn;
    bool is_paused;
};

template <class State> struct WalkMemory {
    PhaseTotals totals[TOTALS_IN_TURN];
    WalkProgress<State> progress; // As it was last handed over.
};

// By one thread of a block, after the barrier.
template <class Walk, class State>
__device__ void end_phase(const Walk &walk, const PhaseTotals &shared, WalkProgress<State> &own) {
    const PhaseTotals totals = shared; // With all its loads in flight at once.
    own.state.sent[NEXT].size.add(totals.sent[NEXT]);
    own.state.sent[ASIDE].size.add(totals.sent[ASIDE]);
    own.state.phases++;
    own.is_paused = totals.pause;
    walk.advance(own.state, totals.notes);
}

// From the first block to all.
template <class Progress> __device__ void hand_over(Progress &own, Progress &shared) {
    if (thread_number() == 0) {
        shared = own;
    }
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 0 && blockIdx.x != 0) {
        own = shared;
    }
    __syncthreads();
}

template <class Walk, class State = typename Walk::State>
__global__ void __launch_bounds__(WALK_THREADS, 1)
    walk_kernel(const __grid_constant__ Walk walk,
                const __grid_constant__ WalkProgress<State> start, long long cycles,
                WalkMemory<State> *memory) {
    __shared__ WalkProgress<State> own;
    __shared__ WarpScratch scratches[WALK_THREADS / WARP_THREADS];
    __shared__ PhaseTotals solo_totals;
    __shared__ long long deadline;
    WarpScratch &scratch = scratches[threadIdx.x / WARP_THREADS];
    if (lane_number() == 0) {
        scratch.sent_count = 0;
    }
    if (threadIdx.x == 0) {
        own = start;
        own.is_paused = false;
        solo_totals = {};
        deadline = clock64() + cycles;
    }
    __syncthreads();

    bool is_solo = false;
    while (!own.state.is_done && !own.is_paused) {
        PhaseTotals &totals = is_solo ? solo_totals : memory->totals[own.turn];
        GridPhase phase(own.state, scratch, totals, is_solo, State::SENDS_PER_EDGE);
        walk.work(own.state, phase);
        if (phase.has_declined) {
            is_solo = !is_solo && blockIdx.x == 0;
            if (!is_solo) { // The first block is back, or another waits for it.
                hand_over(own, memory->progress);
            }
            continue;
        }
        phase.finish();
        if (thread_number() == 0) {
            memory->totals[(own.turn + 1) % TOTALS_IN_TURN] = {};
            totals.pause = clock64() >= deadline;
        }
        is_solo ? __syncthreads() : cooperative_groups::this_grid().sync();
        if (threadIdx.x == 0) {
            end_phase(walk, totals, own);
            own.turn = (own.turn + !is_solo) % TOTALS_IN_TURN;
            solo_totals = {};
        }
        __syncthreads();
    }
    if (is_solo) {
        hand_over(own, memory->progress);
    } else if (thread_number() == 0) {
        memory->progress = own;
    }
}

template <class Walk> class WalkDriver {
  public:
    using State = typename Walk::State;

    Run *const run;

    // A small graph takes few blocks, whose barrier is cheaper.
    WalkDriver(Run *of_run, const Walk &walk, uint64_t size)
        : run(of_run), walk_(walk), memory_(Array<WalkMemory<State>>::zeroed(run, 1)),
          blocks_(min_u64(size / (WALK_THREADS * LANE_EDGES) + 1, card_of(run).multiprocessors)) {
    }

    void proceed(State &state, Pace pace) {
        progress_.state = state;
        if (launch(run, Grid{blocks_, WALK_THREADS, 0, true}, walk_kernel<Walk>, walk_, progress_,
                   pace == Pace::PHASE ? 0 : WALK_SLICE_CYCLES, memory_.data())) {
            progress_ = read_back(run, &memory_.data()->progress);
            state = progress_.state;
        }
    }

  private:
    Walk walk_;
    Array<WalkMemory<State>> memory_;
    uint64_t blocks_;
    WalkProgress<State> progress_ = {};
};
