// Runs a frontier algorithm's whole loop on the device, so that a round costs one grid barrier and
// no visit to the host.
//
// The algorithm is a state machine, a `Walk` with:
//   State                     derived from WalkState; each block keeps an identical copy
//   work(state, phase)        called by every thread; reads the state and sends vertices
//   advance(state, notes)     called by one thread of each block after the barrier, when the sent
//                             vertices have been added to their queues; chooses the next phase
// What one phase writes to device memory, the next may read with plain loads. Within a phase a
// plain load may be stale, since the L1 caches are not coherent.
#pragma once

#include <cooperative_groups.h>

#include "cuda/algorithms/queue.cuh"

// One block to a multiprocessor makes the barrier cheapest.
constexpr int WALK_THREADS = 1024;
// About 15 ms, after which the kernel returns so that the job can be cancelled.
constexpr long long WALK_SLICE_CYCLES = 25'000'000;

enum Destination { NEXT, ASIDE, DESTINATION_COUNT };

struct WalkState {
    Queue frontier;
    Queue sent[DESTINATION_COUNT]; // They grow until `advance` empties them.
    int turn;
    bool is_paused;
    bool is_done;
};

// What a phase's threads report besides vertices. Zero is the identity of each field.
struct Notes {
    Counter sum;
    Counter bits;
    Counter least_inverted;

    __device__ void note_least(uint64_t value) {
        least_inverted = max_u64(least_inverted, ~value);
    }

    __device__ uint64_t least() const {
        return ~least_inverted;
    }
};

struct alignas(128) Tally {
    QueueSize sent[DESTINATION_COUNT];
    Notes notes;
    bool pause;
};

// While a phase adds to one tally, the last one's may still be read, and the next one's is cleared.
constexpr int TALLY_COUNT = 3;

// A warp's sent vertices, with their destination in the top bit. It is emptied whenever a further
// piece might not fit.
struct Outbox {
    static constexpr int CAPACITY = 2 * PIECE_EDGES;
    static constexpr int DESTINATION_SHIFT = 31;

    uint32_t count;
    uint32_t items[CAPACITY];
};

// A thread's handle on the current phase. The whole grid must call sweep, each and expand.
class Phase {
  public:
    __device__ Phase(const WalkState &state, Outbox &outbox, Tally &tally)
        : state_(state), outbox_(outbox), tally_(tally) {
    }

    Notes notes = {};

    // At most LANE_EDGES times in one visit, and once for a vertex while it is in the queue.
    __device__ void send(uint32_t vertex, Destination destination = NEXT) {
        outbox_.items[atomicAdd(&outbox_.count, 1U)] = vertex | static_cast<uint32_t>(destination)
                                                                    << Outbox::DESTINATION_SHIFT;
    }

    // Allows each thread LANE_EDGES further sends. The whole warp must call it.
    __device__ void make_room() {
        flush_above(Outbox::CAPACITY - PIECE_EDGES);
    }

    // Visits each number below `count`.
    template <class Visit> __device__ void sweep(uint32_t count, Visit visit) {
        for (uint32_t first = warp() * WARP_THREADS; first < count;
             first += warps() * WARP_THREADS) {
            if (first + lane_number() < count) {
                visit(first + lane_number());
            }
            make_room();
        }
    }

    template <class Visit> __device__ void each(const Queue &queue, Visit visit) {
        sweep(queue.size.vertices(), [&](uint32_t i) { visit(queue[i]); });
    }

    // Visits every edge of the queue's vertices as part of a Share, with whole warps.
    template <class Visit> __device__ void expand(const Queue &queue, Visit visit) {
        expand_short_rows(queue, visit);
        expand_long_rows(queue, visit);
    }

    __device__ void finish() {
        flush_above(0);
        if (!__any_sync(ALL_LANES, (notes.sum | notes.bits | notes.least_inverted) != 0)) {
            return;
        }
        Notes all = {warp_sum(notes.sum), warp_reduce(notes.bits, Either{}),
                     warp_reduce(notes.least_inverted, Greater{})};
        if (lane_number() == 0 && all.sum != 0) {
            atomicAdd(&tally_.notes.sum, all.sum);
        }
        if (lane_number() == 0 && all.bits != 0) {
            atomicOr(&tally_.notes.bits, all.bits);
        }
        if (lane_number() == 0 && all.least_inverted != 0) {
            atomicMax(&tally_.notes.least_inverted, all.least_inverted);
        }
    }

  private:
    // Numbered across the blocks, so that a little work spreads over all the multiprocessors.
    static __device__ uint32_t warp() {
        return threadIdx.x / WARP_THREADS * gridDim.x + blockIdx.x;
    }

    static __device__ uint32_t warps() {
        return WALK_THREADS / WARP_THREADS * gridDim.x;
    }

    template <class Visit> __device__ void expand_short_rows(const Queue &queue, Visit &visit) {
        constexpr int ROWS_PER_WARP = WARP_THREADS / SHORT_ROW_LANES;
        uint32_t count = queue.size.short_rows;
        for (uint32_t first = warp() * ROWS_PER_WARP; first < count;
             first += warps() * ROWS_PER_WARP) {
            uint32_t i = first + lane_number() / SHORT_ROW_LANES;
            uint32_t vertex = queue.short_rows[min(i, count - 1)];
            Span slots = i < count ? queue.rows.of(vertex) : Span{0, 0};
            visit(Share(queue.rows, vertex, slots, SHORT_ROW_LANES));
            make_room();
        }
    }

    // Each warp takes an equal run of pieces, starting from the warps that short rows left idle.
    template <class Visit> __device__ void expand_long_rows(const Queue &queue, Visit &visit) {
        uint32_t pieces = queue.size.pieces();
        if (pieces == 0) {
            return;
        }
        uint32_t each_warp = (pieces + warps() - 1) / warps();
        uint32_t piece = (warps() - 1 - warp()) * each_warp;
        uint32_t end = min(piece + each_warp, pieces);
        for (uint32_t i = piece < end ? queue.long_row_holding(piece) : 0; piece < end; i++) {
            LongRow row = queue.long_rows[i];
            Span slots = queue.rows.of(row.vertex);
            slots.begin += static_cast<uint64_t>(piece - row.first_piece) * PIECE_EDGES;
            for (; slots.begin < slots.end && piece < end; slots.begin += PIECE_EDGES, piece++) {
                visit(Share(queue.rows, row.vertex, slots, WARP_THREADS));
                make_room();
            }
        }
    }

    __device__ void flush_above(uint32_t most) {
        __syncwarp();
        uint32_t count = outbox_.count;
        __syncwarp();
        if (count <= most) {
            return;
        }
#pragma unroll 1
        for (uint32_t destination = 0; destination < DESTINATION_COUNT; destination++) {
            deliver(destination, count);
        }
        if (lane_number() == 0) {
            outbox_.count = 0;
        }
        __syncwarp();
    }

    template <class Visit>
    __device__ void for_own_items(uint32_t destination, uint32_t count, Visit visit) const {
        for (uint32_t i = lane_number(); i < count; i += WARP_THREADS) {
            uint32_t item = outbox_.items[i];
            if (item >> Outbox::DESTINATION_SHIFT == destination) {
                visit(item & INT32_MAX);
            }
        }
    }

    __device__ void deliver(uint32_t destination, uint32_t count) {
        const Queue &queue = state_.sent[destination];
        QueueSize own = {};
        for_own_items(destination, count,
                      [&](uint32_t vertex) { own.add_row(queue.rows.length(vertex)); });
        if (__any_sync(ALL_LANES, own.vertices() > 0)) {
            QueueSize end = reserve(own, tally_.sent[destination]);
            end.add(queue.size);
            for_own_items(destination, count, [&](uint32_t vertex) { queue.put(vertex, end); });
        }
    }

    // Adds every lane's rows to `total`, and returns where this lane's start.
    static __device__ QueueSize reserve(const QueueSize &own, QueueSize &total) {
        constexpr int LAST_LANE = WARP_THREADS - 1;
        uint32_t short_rows = warp_inclusive_sum(own.short_rows);
        Counter long_rows = warp_inclusive_sum(own.long_rows_and_pieces);
        Counter edges = warp_sum(own.edges);
        QueueSize start = {};
        if (lane_number() == LAST_LANE) {
            start.short_rows = short_rows ? atomicAdd(&total.short_rows, short_rows) : 0;
            start.long_rows_and_pieces =
                long_rows ? atomicAdd(&total.long_rows_and_pieces, long_rows) : 0;
            atomicAdd(&total.edges, edges);
        }
        start.short_rows =
            __shfl_sync(ALL_LANES, start.short_rows, LAST_LANE) + short_rows - own.short_rows;
        start.long_rows_and_pieces = __shfl_sync(ALL_LANES, start.long_rows_and_pieces, LAST_LANE) +
                                     long_rows - own.long_rows_and_pieces;
        return start;
    }

    const WalkState &state_;
    Outbox &outbox_;
    Tally &tally_;
};

template <class Walk>
__global__ void __launch_bounds__(WALK_THREADS, 1)
    walk_kernel(const __grid_constant__ Walk walk,
                const __grid_constant__ typename Walk::State start, Tally *tallies,
                typename Walk::State *end) {
    __shared__ typename Walk::State state;
    __shared__ Outbox outboxes[WALK_THREADS / WARP_THREADS];
    __shared__ long long deadline;
    Outbox &outbox = outboxes[threadIdx.x / WARP_THREADS];
    if (lane_number() == 0) {
        outbox.count = 0;
    }
    if (threadIdx.x == 0) {
        state = start;
        state.is_paused = false;
        deadline = clock64() + WALK_SLICE_CYCLES;
    }
    __syncthreads();

    while (!state.is_done && !state.is_paused) {
        Tally &tally = tallies[state.turn];
        Phase phase(state, outbox, tally);
        walk.work(state, phase);
        phase.finish();
        if (thread_number() == 0) {
            tallies[(state.turn + 1) % TALLY_COUNT] = {};
            tally.pause = clock64() > deadline;
        }
        cooperative_groups::this_grid().sync();
        if (threadIdx.x == 0) {
            const Tally totals = tally;
            state.sent[NEXT].size.add(totals.sent[NEXT]);
            state.sent[ASIDE].size.add(totals.sent[ASIDE]);
            state.turn = (state.turn + 1) % TALLY_COUNT;
            state.is_paused = totals.pause;
            walk.advance(state, totals.notes);
        }
        __syncthreads();
    }
    if (thread_number() == 0) {
        *end = state;
    }
}

inline uint64_t size_of(const Matrix *graph) {
    return graph->entries + graph->rows;
}

// Runs a walk to its end, and leaves its last state. `size` is about the most edges and vertices
// that a phase visits: a small graph takes few blocks, whose barrier is cheaper. `report` is called
// between slices.
template <class Walk, class Report>
bool run_walk(Run *run, const Walk &walk, uint64_t size, typename Walk::State &state,
              Report report) {
    auto tallies = Array<Tally>::zeroed(run, TALLY_COUNT);
    Array<typename Walk::State> end(run, 1);
    uint64_t blocks = size / (WALK_THREADS * LANE_EDGES) + 1;
    Grid grid = {min_u64(blocks, card_of(run).multiprocessors), WALK_THREADS, 0, true};
    while (run_continues(run) && !state.is_done) {
        launch(run, grid, walk_kernel<Walk>, walk, state, tallies.data(), end.data());
        state = read_back(run, end.data());
        report();
    }
    return ok(run);
}

template <class Walk>
bool run_walk(Run *run, const Walk &walk, uint64_t size, typename Walk::State &state) {
    return run_walk(run, walk, size, state, [] {});
}
