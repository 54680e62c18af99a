// What a frontier's state machine shares with the drivers that run it: see README.md.
#pragma once

#include "engine/parallel/queue.h"

enum Destination { NEXT, ASIDE, DESTINATION_COUNT };

template <class Shape> struct BasicWalkState {
    static constexpr int SENDS_PER_EDGE = 1; // At most. A walk may raise it to 2.

    BasicQueue<Shape> frontier;
    BasicQueue<Shape> sent[DESTINATION_COUNT]; // They grow until `advance` empties them.
    uint64_t phases;
    bool is_done;
};

// What a phase's threads report besides vertices. Zero is the identity of each field.
struct PhaseNotes {
    uint64_t sum;
    uint64_t bits;
    uint64_t least_inverted;

    HOST_DEVICE void note_least(uint64_t value) {
        least_inverted = max_u64(least_inverted, ~value);
    }

    HOST_DEVICE uint64_t least() const {
        return ~least_inverted;
    }
};

struct OutEdge {
    uint32_t to;
    uint64_t slot;
    int number; // The back end's own.
};

// How far one call of a driver goes.
enum class Pace {
    SLICE, // Some milliseconds, so that the job can be cancelled.
    PHASE,
};

// Runs a walk to its end, and leaves its last state. `between` is called on the host after each
// slice or phase.
template <class Driver, class State, class Between>
bool run_walk(Driver &&driver, State &state, Pace pace, Between between) {
    while (run_continues(driver.run) && !state.is_done) {
        driver.proceed(state, pace);
        between();
    }
    run_note_walk(driver.run, state.phases);
    return ok(driver.run);
}

template <class Driver, class State> bool run_walk(Driver &&driver, State &state) {
    return run_walk(driver, state, Pace::SLICE, [] {});
}

// About the most edges and vertices that one phase can visit.
inline uint64_t size_of(const Matrix *graph) {
    return graph->entries + graph->rows;
}

struct BitOr {
    template <class T> HOST_DEVICE T operator()(T a, T b) const {
        return a | b;
    }
};

struct Greater {
    template <class T> HOST_DEVICE T operator()(T a, T b) const {
        return a > b ? a : b;
    }
};

struct Plus {
    template <class T> HOST_DEVICE T operator()(T a, T b) const {
        return a + b;
    }
};
