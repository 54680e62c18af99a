// A CPU thread's handle on one phase of a walk: see engine/parallel/README.md.
#pragma once

#include <algorithm>

#include "engine/cpu/parallel/loops.h"
#include "engine/parallel/walk.h"

inline namespace openmp {

struct QueueShape {
    static constexpr uint32_t SHORT_ROW_EDGES = 512;
    static constexpr uint32_t PIECE_EDGES = 512;
};

using Queue = BasicQueue<QueueShape>;
using QueueMemory = BasicQueueMemory<QueueShape>;
using WalkState = BasicWalkState<QueueShape>;

// A short row, or a piece of a long one.
class Share {
  public:
    uint32_t vertex;

    Share(const Adjacency &rows, uint32_t of_vertex, Span slots)
        : vertex(of_vertex), neighbours_(rows.indices + slots.begin), first_slot_(slots.begin),
          count_(span_length(slots)), copy_(of_vertex & ~rows.vertex_mask) {
    }

    template <class Fetch> struct Fetched {
        Fetch fetch;

        auto operator[](OutEdge edge) const {
            return fetch(edge);
        }
    };

    template <class Fetch> Fetched<Fetch> fetch(Fetch function) const {
        return {function};
    }

    template <class Visit> void each(Visit visit) const {
        for (size_t i = 0; i < count_; i++) {
            visit(edge(i));
        }
    }

    // A test is as good as random, so in a longer row it must not be a branch. With none, the cache
    // misses of many tests overlap.
    template <class Test, class Visit> void each_where(Test test, Visit visit) const {
        constexpr size_t FEW_EDGES = 2;
        if (count_ <= FEW_EDGES) {
            each([&](OutEdge one) { test(one) ? visit(one) : void(); });
            return;
        }
        uint32_t passed[QueueShape::PIECE_EDGES];
        size_t count = 0;
        for (size_t i = 0; i < count_; i++) {
            passed[count] = i;
            count += test(edge(i)) ? 1 : 0;
        }
        for (size_t i = 0; i < count; i++) {
            visit(edge(passed[i]));
        }
    }

    bool leads() const {
        return true;
    }

    template <class T, class Combine> T combine(T value, Combine) const {
        return value;
    }

  private:
    OutEdge edge(size_t number) const {
        return {copy_ | neighbours_[number], first_slot_ + number, 0};
    }

    const uint32_t *neighbours_;
    uint64_t first_slot_;
    size_t count_;
    uint32_t copy_;
};

// A phase's loops, over a `Self` that says which items are this thread's:
//   for_own_chunks(count, steps, visit)   visits spans of the numbers below `count`
template <class Self> class PhaseLoops {
  public:
    PhaseNotes notes = {};
    bool misses_cache = false;

    template <class Visit> void sweep(uint32_t count, Visit visit) {
        self().for_own_chunks(count, count, [&](Span chunk) {
            for (uint64_t i = chunk.begin; i < chunk.end; i++) {
                visit(i);
            }
        });
    }

    template <class Test, class Visit> void sweep_where(uint32_t count, Test test, Visit visit) {
        constexpr uint64_t STEPS_PER_ITEM = 4;
        constexpr uint32_t BATCH = 256;
        self().for_own_chunks(count, count * STEPS_PER_ITEM, [&](Span chunk) {
            for (uint32_t first = chunk.begin; first < chunk.end; first += BATCH) {
                uint32_t passed[BATCH];
                uint32_t passed_count = 0;
                for (uint32_t i = first; i < min_u64(first + BATCH, chunk.end); i++) {
                    passed[passed_count] = i;
                    passed_count += test(i) ? 1 : 0;
                }
                for (uint32_t i = 0; i < passed_count; i++) {
                    visit(passed[i]);
                }
            }
        });
    }

    template <class Visit> void each(const Queue &queue, Visit visit) {
        sweep(queue.size.vertices(), [&](uint32_t i) { visit(queue[i]); });
    }

    // The short rows are numbered first, and then the pieces.
    template <class Visit> void expand(const Queue &queue, Visit visit) {
        uint32_t short_rows = queue.size.short_rows;
        uint64_t count = uint64_t{short_rows} + queue.size.pieces();
        self().for_own_chunks(count, queue.size.edges + count, [&](Span chunk) {
            const Adjacency rows = queue.rows;
            const uint32_t *vertices = queue.short_rows;
            uint64_t end = min_u64(chunk.end, short_rows);
            for (uint64_t i = chunk.begin; i < end; i++) {
                if (misses_cache && i + ROWS_AHEAD < end) {
                    __builtin_prefetch(rows.indices + rows.of(vertices[i + ROWS_AHEAD]).begin);
                }
                visit(Share(rows, vertices[i], rows.of(vertices[i])));
            }
            for (uint64_t i = max_u64(chunk.begin, short_rows); i < chunk.end; i++) {
                visit(piece(queue, i - short_rows));
            }
        });
    }

  private:
    // A queue is in no order that the hardware could foresee.
    static constexpr uint64_t ROWS_AHEAD = 6;

    Self &self() {
        return static_cast<Self &>(*this);
    }

    static Share piece(const Queue &queue, uint64_t number) {
        const QueuedRow *row =
            std::partition_point(queue.long_rows, queue.long_rows + queue.size.long_rows(),
                                 [&](QueuedRow one) { return one.first_piece <= number; }) -
            1;
        Span slots = queue.rows.of(row->vertex);
        slots.begin += (number - row->first_piece) * QueueShape::PIECE_EDGES;
        slots.end = min_u64(slots.end, slots.begin + QueueShape::PIECE_EDGES);
        return {queue.rows, row->vertex, slots};
    }
};

// The steps that a thread takes between looks at the run, or at the work that is left.
constexpr uint64_t CHUNK_STEPS = 1 << 13;

inline uint64_t chunk_items(uint64_t count, uint64_t steps) {
    return steps <= CHUNK_STEPS ? count : divide_up(count, steps / CHUNK_STEPS);
}

// A phase on one thread, with no atomics and no barrier. It declines one of `shared_from` steps or
// more.
class SoloPhase : public PhaseLoops<SoloPhase>, public Unshared {
  public:
    bool has_declined = false;

    SoloPhase(Run *run, WalkState &state, uint64_t shared_from)
        : run_(run), state_(state), shared_from_(shared_from) {
    }

    void send(uint32_t vertex, Destination destination = NEXT) {
        Queue &queue = state_.sent[destination];
        queue.put(vertex, queue.size);
    }

    template <class Visit> void for_own_chunks(uint64_t count, uint64_t steps, Visit visit) {
        has_declined = steps >= shared_from_;
        if (has_declined) {
            return;
        }
        uint64_t each = chunk_items(count, steps);
        Span chunk = {0, 0};
        do {
            chunk = {chunk.end, min_u64(chunk.end + each, count)};
            visit(chunk);
        } while (chunk.end < count && run_continues(run_));
    }

  private:
    Run *run_;
    WalkState &state_;
    uint64_t shared_from_;
};

// One thread's short rows on their way to a queue.
struct alignas(64) Outbox {
    static constexpr uint32_t CAPACITY = 1024;

    QueueSize size;
    uint32_t vertices[CAPACITY];

    // Moves them to a queue whose end other threads may be moving too.
    void deliver(const Queue &queue, QueueSize &end) {
        uint32_t first = __atomic_fetch_add(&end.short_rows, size.short_rows, __ATOMIC_RELAXED);
        __atomic_fetch_add(&end.edges, size.edges, __ATOMIC_RELAXED);
        memcpy(queue.short_rows + first, vertices, size.short_rows * sizeof *vertices);
        size = {};
    }
};

// What the threads of a phase share.
struct PhaseTeam {
    alignas(64) QueueSize ends[DESTINATION_COUNT];
    alignas(64) uint64_t chunks_taken;
};

class TeamPhase : public PhaseLoops<TeamPhase>, public Atomics {
  public:
    TeamPhase(Run *run, const WalkState &state, PhaseTeam &team, Outbox *outboxes)
        : pacer_{run, 0}, state_(state), team_(team), outboxes_(outboxes) {
    }

    void send(uint32_t vertex, Destination destination = NEXT) {
        const Queue &queue = state_.sent[destination];
        Outbox &outbox = outboxes_[destination];
        QueueSize &end = team_.ends[destination];
        QueueSize row = Queue::size_of_row(queue.rows.length(vertex));
        outbox.size.edges += row.edges;
        if (row.short_rows == 0) {
            QueueSize place = {};
            place.long_rows_and_pieces = __atomic_fetch_add(
                &end.long_rows_and_pieces, row.long_rows_and_pieces, __ATOMIC_RELAXED);
            queue.put(vertex, place);
            return;
        }
        outbox.vertices[outbox.size.short_rows++] = vertex;
        if (outbox.size.short_rows == Outbox::CAPACITY) {
            outbox.deliver(queue, end);
        }
    }

    // A thread's first chunk is the one with its number. So where a frontier is small enough to
    // stay in order, as in a mesh, each thread goes on with the vertices that are in its cache.
    template <class Visit> void for_own_chunks(uint64_t count, uint64_t steps, Visit visit) {
        auto threads = static_cast<uint64_t>(omp_get_num_threads());
        uint64_t each = min_u64(chunk_items(count, steps), divide_up(count, threads));
        uint64_t first = omp_get_thread_num() * each;
        while (first < count && pacer_continues(&pacer_, CHUNK_STEPS)) {
            visit(Span{first, min_u64(first + each, count)});
            first = each * threads >= count
                        ? count
                        : each * (threads +
                                  __atomic_fetch_add(&team_.chunks_taken, 1, __ATOMIC_RELAXED));
        }
    }

  private:
    Pacer pacer_;
    const WalkState &state_;
    PhaseTeam &team_;
    Outbox *outboxes_;
};

} // namespace openmp
