// A list of distinct vertices whose edges can be shared evenly among warps.
//
// Short rows are kept in one list, and go eight to a warp. Long rows are kept in another, each with
// the number of the first of its pieces, and go a piece to a warp. One atomic reserves both a long
// row's place and its pieces, so the numbers ascend with no scan.
#pragma once

#include "cuda/algorithms/steps.cuh"

constexpr int LANE_EDGES = 4; // The edges that a thread takes at a time.
constexpr int SHORT_ROW_LANES = 4;
constexpr int SHORT_ROW_EDGES = SHORT_ROW_LANES * LANE_EDGES;
constexpr int PIECE_EDGES = WARP_THREADS * LANE_EDGES;

// A sparse pattern. A vertex's bits above `vertex_mask` choose one of several copies of the graph.
struct Rows {
    const void *offsets;
    const uint32_t *indices;
    uint32_t vertex_mask;
    bool wide_offsets;
    // If set, the queue holds edges instead of vertices, and each stands for its near end's row.
    const Ends *ends;

    __device__ Span of(uint32_t vertex) const {
        vertex = ends ? ends[vertex].near : vertex & vertex_mask;
        if (wide_offsets) {
            const auto *wide = static_cast<const uint64_t *>(offsets) + vertex;
            return {__ldg(wide), __ldg(wide + 1)};
        }
        const auto *narrow = static_cast<const uint32_t *>(offsets) + vertex;
        return {__ldg(narrow), __ldg(narrow + 1)};
    }

    __device__ uint32_t length(uint32_t vertex) const {
        Span row = of(vertex);
        return static_cast<uint32_t>(row.end - row.begin);
    }
};

inline Rows rows_of(Run *run, Matrix *sparse, uint32_t vertex_mask = UINT32_MAX) {
    View view = view_of(run, sparse, READ_PATTERN);
    return {view.offsets, view.indices, vertex_mask, view.wide_offsets, nullptr};
}

struct LongRow {
    uint32_t vertex;
    uint32_t first_piece;
};

// Each field can be added to atomically.
struct QueueSize {
    static constexpr int LONG_ROWS_SHIFT = 32;

    Counter long_rows_and_pieces;
    Counter edges;
    uint32_t short_rows;

    __host__ __device__ uint32_t long_rows() const {
        return static_cast<uint32_t>(long_rows_and_pieces >> LONG_ROWS_SHIFT);
    }

    __host__ __device__ uint32_t pieces() const {
        return static_cast<uint32_t>(long_rows_and_pieces);
    }

    __host__ __device__ uint32_t vertices() const {
        return short_rows + long_rows();
    }

    __device__ void add(const QueueSize &more) {
        long_rows_and_pieces += more.long_rows_and_pieces;
        edges += more.edges;
        short_rows += more.short_rows;
    }

    __device__ void add_row(uint32_t length) {
        edges += length;
        if (length <= SHORT_ROW_EDGES) {
            short_rows++;
        } else {
            long_rows_and_pieces +=
                (Counter{1} << LONG_ROWS_SHIFT) + divide_up(length, PIECE_EDGES);
        }
    }
};

struct Queue {
    Rows rows;
    uint32_t *short_rows;
    LongRow *long_rows;
    QueueSize size;

    __device__ bool is_empty() const {
        return size.vertices() == 0;
    }

    __device__ uint32_t operator[](uint32_t i) const {
        return i < size.short_rows ? short_rows[i] : long_rows[i - size.short_rows].vertex;
    }

    // Writes a vertex at `end`, which it then moves past it.
    __device__ void put(uint32_t vertex, QueueSize &end) const {
        uint32_t length = rows.length(vertex);
        if (length <= SHORT_ROW_EDGES) {
            short_rows[end.short_rows] = vertex;
        } else {
            long_rows[end.long_rows()] = {vertex, end.pieces()};
        }
        end.add_row(length);
    }

    // The position of the long row that holds a piece. The whole warp searches, 32 ways at a step.
    __device__ uint32_t long_row_holding(uint32_t piece) const {
        uint32_t low = 0;
        uint32_t count = size.long_rows();
        while (count > 1) {
            uint32_t step = (count + WARP_THREADS - 1) / WARP_THREADS;
            uint32_t probe = lane_number() * step;
            bool is_before = probe < count && long_rows[low + probe].first_piece <= piece;
            uint32_t skipped = (__popc(__ballot_sync(ALL_LANES, is_before)) - 1) * step;
            low += skipped;
            count = min(step, count - skipped);
        }
        return low;
    }

    // Takes what `other` holds, and leaves it this queue's memory, empty.
    __device__ void take_from(Queue &other) {
        uint32_t *spare_short_rows = short_rows;
        LongRow *spare_long_rows = long_rows;
        short_rows = other.short_rows;
        long_rows = other.long_rows;
        size = other.size;
        other.short_rows = spare_short_rows;
        other.long_rows = spare_long_rows;
        other.size = {};
    }
};

class QueueMemory {
  public:
    QueueMemory(Run *run, uint64_t short_rows, uint64_t long_rows)
        : short_rows_(run, short_rows), long_rows_(run, long_rows) {
    }

    // Room for each vertex of `copies` copies of a graph.
    QueueMemory(Run *run, const Matrix *graph, uint64_t copies = 1)
        : QueueMemory(run, copies * graph->rows,
                      copies * min_u64(graph->rows, graph->entries / SHORT_ROW_EDGES)) {
    }

    Queue queue(Rows rows) const {
        return {rows, short_rows_.data(), long_rows_.data(), {}};
    }

  private:
    Array<uint32_t> short_rows_;
    Array<LongRow> long_rows_;
};

// One thread's part of a row. Neighbouring lanes share the row, or a piece of it.
struct Share {
    uint32_t vertex;
    int lanes;
    uint64_t first_slot;
    uint32_t neighbours[LANE_EDGES]; // NO_INDEX past the end of the row.

    __device__ Share(const Rows &rows, uint32_t of_vertex, Span slots, int lane_count)
        : vertex(of_vertex), lanes(lane_count), first_slot(slots.begin + lane_number() % lanes) {
        uint32_t copy = vertex & ~rows.vertex_mask;
#pragma unroll
        for (int i = 0; i < LANE_EDGES; i++) {
            neighbours[i] = slot(i) < slots.end ? copy | __ldg(rows.indices + slot(i)) : NO_INDEX;
        }
    }

    __device__ uint64_t slot(int i) const {
        return first_slot + i * lanes;
    }

    __device__ bool has(int i) const {
        return neighbours[i] != NO_INDEX;
    }

    // True for one of the lanes that share some edges.
    __device__ bool leads() const {
        return lane_number() % lanes == 0 && has(0);
    }

    // Combines a value over those lanes. The whole warp must call it.
    template <class T, class Combine> __device__ T combine(T value, Combine combine_two) const {
        return lanes == WARP_THREADS ? warp_reduce(value, combine_two)
                                     : warp_reduce<SHORT_ROW_LANES>(value, combine_two);
    }
};
