// A list of distinct vertices whose edges can be shared evenly among threads.
//
// Short rows are kept in one list. Long rows are kept in another, each with the number of the first
// of its pieces. One atomic reserves both a long row's place and its pieces, so the numbers ascend
// with no scan. A back end's `Shape` gives SHORT_ROW_EDGES and PIECE_EDGES.
#pragma once

#include "engine/parallel/array.h"

// A sparse pattern, and which of its rows each item of a queue stands for.
struct Adjacency {
    const void *offsets;
    const uint32_t *indices;
    bool wide_offsets;
    uint32_t vertex_mask;   // A vertex's other bits choose one of several copies of the graph.
    uint32_t first_vertex;  // That of the pattern's first row.
    const uint32_t *row_of; // For items that are not vertices, or null.

    HOST_DEVICE Span of(uint32_t item) const {
        uint32_t row = row_of ? row_of[item] : (item & vertex_mask) - first_vertex;
        if (wide_offsets) {
            const auto *wide = static_cast<const uint64_t *>(offsets) + row;
            return {read_only(wide), read_only(wide + 1)};
        }
        const auto *narrow = static_cast<const uint32_t *>(offsets) + row;
        return {read_only(narrow), read_only(narrow + 1)};
    }

    HOST_DEVICE uint32_t length(uint32_t item) const {
        Span row = of(item);
        return static_cast<uint32_t>(row.end - row.begin);
    }
};

inline Adjacency adjacency_of(Run *run, Matrix *sparse) {
    View view = view_of(run, sparse, READ_PATTERN);
    return {view.offsets, view.indices, view.wide_offsets, UINT32_MAX, 0, nullptr};
}

struct QueuedRow {
    uint32_t vertex;
    uint32_t first_piece;
};

// Each field can be added to atomically.
struct QueueSize {
    static constexpr int LONG_ROWS_SHIFT = 32;

    uint64_t long_rows_and_pieces;
    uint64_t edges;
    uint32_t short_rows;

    HOST_DEVICE uint32_t long_rows() const {
        return static_cast<uint32_t>(long_rows_and_pieces >> LONG_ROWS_SHIFT);
    }

    HOST_DEVICE uint32_t pieces() const {
        return static_cast<uint32_t>(long_rows_and_pieces);
    }

    HOST_DEVICE uint32_t vertices() const {
        return short_rows + long_rows();
    }

    HOST_DEVICE void add(const QueueSize &more) {
        long_rows_and_pieces += more.long_rows_and_pieces;
        edges += more.edges;
        short_rows += more.short_rows;
    }
};

template <class Shape> struct BasicQueue {
    Adjacency rows;
    uint32_t *short_rows;
    QueuedRow *long_rows;
    QueueSize size;

    static HOST_DEVICE QueueSize size_of_row(uint32_t length) {
        if (length <= Shape::SHORT_ROW_EDGES) {
            return {0, length, 1};
        }
        uint64_t one_row = uint64_t{1} << QueueSize::LONG_ROWS_SHIFT;
        return {one_row + divide_up(length, Shape::PIECE_EDGES), length, 0};
    }

    HOST_DEVICE bool is_empty() const {
        return size.vertices() == 0;
    }

    HOST_DEVICE uint32_t operator[](uint32_t i) const {
        return i < size.short_rows ? short_rows[i] : long_rows[i - size.short_rows].vertex;
    }

    // Writes a vertex at `end`, which it then moves past it.
    HOST_DEVICE void put(uint32_t vertex, QueueSize &end) const {
        uint32_t length = rows.length(vertex);
        if (length <= Shape::SHORT_ROW_EDGES) {
            short_rows[end.short_rows] = vertex;
        } else {
            long_rows[end.long_rows()] = {vertex, end.pieces()};
        }
        end.add(size_of_row(length));
    }

    // Takes what `other` holds, and leaves it this queue's memory, empty.
    HOST_DEVICE void take_from(BasicQueue &other) {
        uint32_t *spare_short_rows = short_rows;
        QueuedRow *spare_long_rows = long_rows;
        short_rows = other.short_rows;
        long_rows = other.long_rows;
        size = {};
        size.add(other.size); // Field by field: a wide load of fresh narrow stores stalls a CPU.
        other.short_rows = spare_short_rows;
        other.long_rows = spare_long_rows;
        other.size = {};
    }

    // For queues that lie end to end in one memory: this one, empty, after what it held.
    HOST_DEVICE void move_past() {
        short_rows += size.short_rows;
        long_rows += size.long_rows();
        size = {};
    }

    // The reverse, to the queue of that size which ends where this one starts.
    HOST_DEVICE void move_back(const QueueSize &earlier) {
        size = earlier;
        short_rows -= size.short_rows;
        long_rows -= size.long_rows();
    }
};

// One block holds all of a walk's queues, since on a GPU an allocation takes as long as a phase.
template <class Shape> class BasicQueueMemory {
  public:
    BasicQueueMemory(Run *run, int queues, uint64_t short_rows, uint64_t long_rows)
        : long_rows_(long_rows), stride_(long_rows + divide_up(short_rows, 2)),
          block_(run, queues * stride_) {
    }

    // Each with room for every row of `copies` copies of a graph.
    BasicQueueMemory(Run *run, int queues, const Matrix *graph, uint64_t copies = 1)
        : BasicQueueMemory(run, queues, copies * graph->rows,
                           copies * min_u64(graph->rows, graph->entries / Shape::SHORT_ROW_EDGES)) {
    }

    BasicQueue<Shape> queue(int number, Adjacency rows) const {
        if (!block_.data()) {
            return {};
        }
        QueuedRow *long_rows = block_.data() + number * stride_;
        return {rows, reinterpret_cast<uint32_t *>(long_rows + long_rows_), long_rows, {}};
    }

  private:
    uint64_t long_rows_;
    uint64_t stride_;
    Array<QueuedRow> block_;
};
