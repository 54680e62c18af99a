// A GPU thread's handle on one phase of a walk: see engine/parallel/README.md.
//
// A queue's short rows go eight to a warp, and its long ones a piece to a warp.
#pragma once

#include "cuda/parallel/loops.h"
#include "engine/parallel/walk.h"

// One block to a multiprocessor makes the barrier cheapest.
constexpr int WALK_THREADS = 1024;
constexpr int LANE_EDGES = 4; // The edges that a thread takes at a time.
constexpr int SHORT_ROW_LANES = 4;

struct QueueShape {
    static constexpr uint32_t SHORT_ROW_EDGES = SHORT_ROW_LANES * LANE_EDGES;
    static constexpr uint32_t PIECE_EDGES = WARP_THREADS * LANE_EDGES;
};

using Queue = BasicQueue<QueueShape>;
using QueueMemory = BasicQueueMemory<QueueShape>;
using WalkState = BasicWalkState<QueueShape>;

// One thread's part of a row. Neighbouring lanes share the row, or a piece of it.
class Share {
  public:
    uint32_t vertex;

    __device__ Share(const Adjacency &rows, uint32_t of_vertex, Span slots, int lanes)
        : vertex(of_vertex), lanes_(lanes), first_slot_(slots.begin + lane_number() % lanes) {
        uint32_t copy = vertex & ~rows.vertex_mask;
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            neighbours_[i] = slot(i) < slots.end ? copy | __ldg(rows.indices + slot(i)) : NO_INDEX;
        }
    }

    template <class T> struct Fetched {
        T values[LANE_EDGES];

        __device__ T operator[](OutEdge edge) const {
            return values[edge.number];
        }
    };

    // All of them now, so that they are in flight together.
    template <class Fetch> __device__ auto fetch(Fetch function) const {
        using T = decltype(function(OutEdge{}));
        Fetched<T> fetched;
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            fetched.values[i] = has(i) ? function(edge(i)) : T{};
        }
        return fetched;
    }

    template <class Test, class Visit> __device__ void each_where(Test test, Visit visit) const {
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            if (has(i) && test(edge(i))) {
                visit(edge(i));
            }
        }
    }

    template <class Visit> __device__ void each(Visit visit) const {
        each_where([](OutEdge) { return true; }, visit);
    }

    __device__ bool leads() const {
        return lane_number() % lanes_ == 0 && has(0);
    }

    template <class T, class Combine> __device__ T combine(T value, Combine combine_two) const {
        return lanes_ == WARP_THREADS ? warp_reduce(value, combine_two)
                                      : warp_reduce<SHORT_ROW_LANES>(value, combine_two);
    }

  private:
    __device__ uint64_t slot(int i) const {
        return first_slot_ + i * lanes_;
    }

    __device__ bool has(int i) const {
        return neighbours_[i] != NO_INDEX;
    }

    __device__ OutEdge edge(int i) const {
        return {neighbours_[i], slot(i), i};
    }

    int lanes_;
    uint64_t first_slot_;
    uint32_t neighbours_[LANE_EDGES]; // NO_INDEX past the end of the row.
};

// What all the threads of a phase have sent and noted.
struct alignas(128) PhaseTotals {
    QueueSize sent[DESTINATION_COUNT];
    PhaseNotes notes;
    bool pause;
};

// A warp's shared memory.
struct WarpScratch {
    static constexpr int OUTBOX_CAPACITY = 2 * QueueShape::PIECE_EDGES;
    static constexpr int DESTINATION_SHIFT = 31;
    static constexpr int MOST_LANE_TESTS = 8;

    // Sent vertices, with their destination in the top bit. They are delivered whenever a further
    // piece might not fit.
    uint32_t sent_count;
    uint32_t sent[OUTBOX_CAPACITY];
    uint8_t passed[MOST_LANE_TESTS * WARP_THREADS]; // For sweep_where.
};

// Either the whole grid takes a phase, or, if it is small, one block. A phase that is given to the
// wrong one does nothing, and has declined.
class GridPhase : public Atomics {
  public:
    PhaseNotes notes = {};
    bool has_declined = false;

    __device__ GridPhase(const WalkState &state, WarpScratch &scratch, PhaseTotals &totals,
                         bool is_solo, int sends_per_edge)
        : state_(state), scratch_(scratch), totals_(totals), is_solo_(is_solo),
          sends_per_edge_(sends_per_edge) {
    }

    __device__ void send(uint32_t vertex, Destination destination = NEXT) {
        scratch_.sent[atomicAdd(&scratch_.sent_count, 1U)] =
            vertex | static_cast<uint32_t>(destination) << WarpScratch::DESTINATION_SHIFT;
    }

    template <class Visit> __device__ void sweep(uint32_t count, Visit visit) {
        if (!accepts(count)) {
            return;
        }
        for (uint32_t first = warp() * WARP_THREADS; first < count;
             first += warps() * WARP_THREADS) {
            if (first + lane_number() < count) {
                visit(first + lane_number());
            }
            make_room(1);
        }
    }

    // A warp tests many numbers at once, and then visits those that passed with all its lanes.
    template <class Test, class Visit>
    __device__ void sweep_where(uint32_t count, Test test, Visit visit) {
        if (!accepts(count)) {
            return;
        }
        uint32_t lane_tests = count / (warps() * WARP_THREADS) + 1;
        uint32_t rounds = (lane_tests - 1) / WarpScratch::MOST_LANE_TESTS + 1;
        uint32_t chunk = (lane_tests + rounds - 1) / rounds * WARP_THREADS; // The rounds are even.
        for (uint32_t first = warp() * chunk; first < count; first += warps() * chunk) {
            int passed = list_passed(first, min(first + chunk, count), test);
            for (int i = 0; i < passed; i += WARP_THREADS) {
                if (i + lane_number() < passed) {
                    visit(first + scratch_.passed[i + lane_number()]);
                }
                make_room(1);
            }
        }
    }

    template <class Visit> __device__ void each(const Queue &queue, Visit visit) {
        sweep(queue.size.vertices(), [&](uint32_t i) { visit(queue[i]); });
    }

    template <class Visit> __device__ void expand(const Queue &queue, Visit visit) {
        if (accepts(queue.size.edges + uint64_t{queue.size.vertices()} * SHORT_ROW_LANES)) {
            expand_short_rows(queue, visit);
            expand_long_rows(queue, visit);
        }
    }

    __device__ void finish() {
        deliver_above(0);
        if (!__any_sync(ALL_LANES, (notes.sum | notes.bits | notes.least_inverted) != 0)) {
            return;
        }
        PhaseNotes all = {warp_sum(notes.sum), warp_reduce(notes.bits, BitOr{}),
                          warp_reduce(notes.least_inverted, Greater{})};
        if (lane_number() == 0 && all.sum != 0) {
            add(&totals_.notes.sum, all.sum);
        }
        if (lane_number() == 0 && all.bits != 0) {
            fetch_or(&totals_.notes.bits, all.bits);
        }
        if (lane_number() == 0 && all.least_inverted != 0) {
            fetch_max(&totals_.notes.least_inverted, all.least_inverted);
        }
    }

  private:
    __device__ bool accepts(uint64_t steps) {
        constexpr uint64_t MOST_SOLO_STEPS = 1024;
        has_declined = is_solo_ != (steps <= MOST_SOLO_STEPS || gridDim.x == 1);
        return !has_declined;
    }

    __device__ uint32_t blocks() const {
        return is_solo_ ? 1 : gridDim.x;
    }

    // Numbered across the blocks, so that a little work spreads over all the multiprocessors.
    __device__ uint32_t warp() const {
        return threadIdx.x / WARP_THREADS * blocks() + blockIdx.x;
    }

    __device__ uint32_t warps() const {
        return WALK_THREADS / WARP_THREADS * blocks();
    }

    template <class Test> __device__ int list_passed(uint32_t first, uint32_t end, Test &test) {
        bool passes[WarpScratch::MOST_LANE_TESTS];
#pragma unroll
        for (int i = 0; i < WarpScratch::MOST_LANE_TESTS; i++) { // Repeating spares a branch.
            passes[i] = test(min(first + i * WARP_THREADS + lane_number(), end - 1));
        }
        int count = 0;
#pragma unroll
        for (int i = 0; i < WarpScratch::MOST_LANE_TESTS; i++) {
            int place = i * WARP_THREADS + lane_number();
            bool is_listed = passes[i] && first + place < end;
            unsigned listed = __ballot_sync(ALL_LANES, is_listed);
            if (is_listed) {
                scratch_.passed[count + __popc(listed & lanes_before(lane_number()))] = place;
            }
            count += __popc(listed);
        }
        __syncwarp();
        return count;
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
            make_room(sends_per_edge_);
        }
    }

    // The position of the long row that holds a piece. The whole warp searches, 32 ways at a step.
    static __device__ uint32_t long_row_holding(const Queue &queue, uint32_t piece) {
        uint32_t low = 0;
        uint32_t count = queue.size.long_rows();
        while (count > 1) {
            uint32_t step = (count + WARP_THREADS - 1) / WARP_THREADS;
            uint32_t probe = lane_number() * step;
            bool is_before = probe < count && queue.long_rows[low + probe].first_piece <= piece;
            uint32_t skipped = (__popc(__ballot_sync(ALL_LANES, is_before)) - 1) * step;
            low += skipped;
            count = min(step, count - skipped);
        }
        return low;
    }

    // Each warp takes an equal run of pieces, starting from the warps that short rows left idle.
    template <class Visit> __device__ void expand_long_rows(const Queue &queue, Visit &visit) {
        constexpr uint64_t PIECE_EDGES = QueueShape::PIECE_EDGES;
        uint32_t pieces = queue.size.pieces();
        if (pieces == 0) {
            return;
        }
        uint32_t each_warp = (pieces + warps() - 1) / warps();
        uint32_t piece = (warps() - 1 - warp()) * each_warp;
        uint32_t end = min(piece + each_warp, pieces);
        for (uint32_t i = piece < end ? long_row_holding(queue, piece) : 0; piece < end; i++) {
            QueuedRow row = queue.long_rows[i];
            Span slots = queue.rows.of(row.vertex);
            slots.begin += (piece - row.first_piece) * PIECE_EDGES;
            for (; slots.begin < slots.end && piece < end; slots.begin += PIECE_EDGES, piece++) {
                visit(Share(queue.rows, row.vertex, slots, WARP_THREADS));
                make_room(sends_per_edge_);
            }
        }
    }

    __device__ void make_room(int pieces) {
        deliver_above(WarpScratch::OUTBOX_CAPACITY - pieces * QueueShape::PIECE_EDGES);
    }

    __device__ void deliver_above(uint32_t most) {
        __syncwarp();
        uint32_t count = scratch_.sent_count;
        __syncwarp();
        if (count <= most) {
            return;
        }
#pragma unroll 1
        for (uint32_t destination = 0; destination < DESTINATION_COUNT; destination++) {
            deliver(destination, count);
        }
        if (lane_number() == 0) {
            scratch_.sent_count = 0;
        }
        __syncwarp();
    }

    template <class Visit>
    __device__ void for_own_items(uint32_t destination, uint32_t count, Visit visit) const {
        for (uint32_t i = lane_number(); i < count; i += WARP_THREADS) {
            uint32_t item = scratch_.sent[i];
            if (item >> WarpScratch::DESTINATION_SHIFT == destination) {
                visit(item & INT32_MAX);
            }
        }
    }

    __device__ void deliver(uint32_t destination, uint32_t count) {
        const Queue &queue = state_.sent[destination];
        QueueSize own = {};
        for_own_items(destination, count, [&](uint32_t vertex) {
            own.add(Queue::size_of_row(queue.rows.length(vertex)));
        });
        if (__any_sync(ALL_LANES, own.vertices() > 0)) {
            QueueSize end = reserve(own, totals_.sent[destination]);
            end.add(queue.size);
            for_own_items(destination, count, [&](uint32_t vertex) { queue.put(vertex, end); });
        }
    }

    // Adds every lane's rows to `total`, and returns where this lane's start.
    static __device__ QueueSize reserve(const QueueSize &own, QueueSize &total) {
        constexpr int LAST_LANE = WARP_THREADS - 1;
        uint32_t short_rows = warp_inclusive_sum(own.short_rows);
        uint64_t long_rows = warp_inclusive_sum(own.long_rows_and_pieces);
        uint64_t edges = warp_sum(own.edges);
        QueueSize start = {};
        if (lane_number() == LAST_LANE) {
            start.short_rows = short_rows ? add(&total.short_rows, short_rows) : 0;
            start.long_rows_and_pieces =
                long_rows ? add(&total.long_rows_and_pieces, long_rows) : 0;
            add(&total.edges, edges);
        }
        start.short_rows = shuffle(start.short_rows, LAST_LANE) + short_rows - own.short_rows;
        start.long_rows_and_pieces =
            shuffle(start.long_rows_and_pieces, LAST_LANE) + long_rows - own.long_rows_and_pieces;
        return start;
    }

    const WalkState &state_;
    WarpScratch &scratch_;
    PhaseTotals &totals_;
    bool is_solo_;
    int sends_per_edge_;
};
