// Transposing and relabelling. In general the entries' new coordinates are sorted. A transpose
// with no more columns than entries is done by counting instead, in far less memory.
#include <numeric>

#include "engine/cpu/passes.h"

extern "C" {
#include "engine/matrix/derived.h"
}

// `move(row, col)` changes an entry's coordinates, and returns whether it stays. `bits` are those
// of the new keys by which a stable sort puts them in order.
template <class Move>
static Matrix *move_by_sorting(Run *run, Matrix *matrix, uint32_t rows, uint32_t cols,
                               uint64_t bits, Move move) {
    View source = view_of(run, matrix, READ_ENTRIES);
    Gathering staying(run, split_items(run, source.slots), [=](Part part, auto emit) {
        Cursor cursor = cursor_on(&source);
        for (uint64_t slot = part.begin; slot < part.end; slot++) {
            cursor_move(&cursor, slot);
            uint32_t row = cursor.row;
            uint32_t col = source.indices[slot];
            if (move(row, col)) {
                emit(key_of(row, col), slot);
            }
        }
    });
    // A payload is the value if that fits, and otherwise its slot.
    size_t size = type_size(source.type);
    bool carries_slots = size > sizeof(uint64_t);
    SCOPED_KEYED moved = {};
    keyed_allocate(run, &moved, staying.total(), source.values != nullptr);
    staying.write([=](uint64_t out, uint64_t key, uint64_t slot) {
        moved.keys[out] = key;
        if (source.values && carries_slots) {
            moved.payloads[out] = slot;
        } else if (source.values) {
            value_copy(&moved.payloads[out], 0, source.values, slot, size);
        }
    });
    keyed_sort(run, &moved, bits);

    SCOPED_DRAFT draft = {};
    if (!ok(run) || !draft_entries(run, &draft, rows, cols, moved.count, content_of(matrix))) {
        return nullptr;
    }
    for_each(run, moved.count, [=](uint64_t slot) {
        draft.indices[slot] = key_column(moved.keys[slot]);
        if (draft.values && carries_slots) {
            value_copy(draft.values, slot, source.values, moved.payloads[slot], size);
        } else if (draft.values) {
            value_copy(draft.values, slot, &moved.payloads[slot], 0, size);
        }
    });
    return ok(run) ? draft_finish_by_keys(run, &draft, moved.keys) : nullptr;
}

Matrix *cpu_relabel(Run *run, Matrix *matrix, const Relabel *relabel) {
    const auto *row_map = read_as<uint32_t>(run, relabel->row_map);
    const auto *col_map = read_as<uint32_t>(run, relabel->col_map);
    auto move = [=](uint32_t &row, uint32_t &col) {
        row = row_map ? row_map[row] : row;
        col = col_map ? col_map[col] : col;
        return row != NO_INDEX && col != NO_INDEX;
    };
    uint64_t bits = col_map ? UINT64_MAX : KEY_ROW_BITS;
    return move_by_sorting(run, matrix, relabel->rows, relabel->cols, bits, move);
}

static void name_by_degree(Run *run, Matrix *pattern, uint32_t *names) {
    View graph = view_of(run, pattern, READ_ROWS);
    SCOPED_KEYED order = {};
    keyed_allocate(run, &order, graph.rows, false);
    for_each(run, graph.rows, [=](uint32_t vertex) {
        auto degree = static_cast<uint32_t>(view_row_length(&graph, vertex));
        order.keys[vertex] = key_of(~degree, vertex);
    });
    keyed_sort(run, &order, KEY_ROW_BITS);
    for_each(run, graph.rows, [=](uint32_t name) { names[key_column(order.keys[name])] = name; });
}

Matrix *lower_triangle_by_degree(Run *run, Matrix *pattern, uint32_t *names) {
    name_by_degree(run, pattern, names);
    auto move = [=](uint32_t &row, uint32_t &col) {
        row = names[row];
        col = names[col];
        return col < row;
    };
    return move_by_sorting(run, pattern, pattern->rows, pattern->cols, UINT64_MAX, move);
}

// The slots are cut into one share for each thread, and each share has a counter for each column:
// first of its entries there, and then of the entries that precede its next one.
static Matrix *transpose_by_counting(Run *run, Matrix *matrix) {
    uint64_t entries = matrix->entries;
    uint64_t cols = matrix->cols;
    int threads = run_threads(run, entries);
    Split shares = split_into(entries, min_u64(threads, 2 * entries / cols), threads);
    View source = view_of(run, matrix, READ_ENTRIES);
    SCOPED_DRAFT draft = {};
    SCOPED_MEMORY auto *counters =
        static_cast<uint32_t *>(memory_zeroed(run, shares.parts * cols, sizeof(uint32_t)));
    if (!counters || !draft_entries(run, &draft, cols, matrix->rows, entries, content_of(matrix)) ||
        !draft_offsets(run, &draft, nullptr)) {
        return nullptr;
    }
    each_part(run, shares, [=](Part share) {
        uint32_t *counts = counters + share.index * cols;
        Pacer pacer = {run, 0};
        for (uint64_t slot = share.begin; slot < share.end && pacer_continues(&pacer, 1); slot++) {
            counts[source.indices[slot]]++;
        }
    });
    PartStarts columns(run, split_steps(run, cols, shares.parts * cols), [=](Part part) {
        uint64_t total = 0;
        for (const uint32_t *counts = counters; counts < counters + shares.parts * cols;
             counts += cols) {
            total = std::accumulate(counts + part.begin, counts + part.end, total);
        }
        return total;
    });
    columns.each([=](Part part, Span out) {
        for (uint64_t col = part.begin; col < part.end; col++) {
            offset_store(draft.offsets, false, col, out.begin);
            for (uint64_t share = 0; share < shares.parts; share++) {
                out.begin += std::exchange(counters[share * cols + col], out.begin);
            }
        }
    });
    offset_store(draft.offsets, false, cols, entries);
    each_part(run, shares, [=](Part share) {
        uint32_t *places = counters + share.index * cols;
        Cursor cursor = cursor_on(&source);
        Pacer pacer = {run, 0};
        for (uint64_t slot = share.begin; slot < share.end && pacer_continues(&pacer, 1); slot++) {
            cursor_move(&cursor, slot);
            uint32_t place = places[source.indices[slot]]++;
            draft.indices[place] = cursor.row;
            if (source.values) {
                value_copy(draft.values, place, source.values, slot, type_size(source.type));
            }
        }
    });
    return ok(run) ? draft_finish(&draft) : nullptr;
}

Matrix *cpu_transpose(Run *run, Matrix *matrix) {
    if (matrix->cols > 0 && matrix->cols <= matrix->entries && matrix->entries <= UINT32_MAX) {
        return transpose_by_counting(run, matrix);
    }
    auto move = [](uint32_t &row, uint32_t &col) {
        std::swap(row, col);
        return true;
    };
    return move_by_sorting(run, matrix, matrix->cols, matrix->rows, KEY_ROW_BITS, move);
}

static bool build_transposed_slots(Run *run, Matrix *pattern, const void *, Derived *derived) {
    bool wide = pattern->entries > UINT32_MAX;
    Type type = wide ? TYPE_INT64 : TYPE_INT32;
    Array<char> numbers(run, pattern->entries * type_size(type));
    for_each(run, pattern->entries, [wide, data = numbers.data()](uint64_t slot) {
        offset_store(data, wide, slot, slot);
    });
    SCOPED_MATRIX *numbered = matrix_with_values(run, pattern, type, numbers.buffer());
    derived->matrix = numbered ? cpu_transpose(run, numbered) : nullptr;
    return derived->matrix != nullptr;
}

Matrix *transposed_slots(Run *run, Matrix *pattern) {
    return derive_matrix(run, pattern, {"column_order", {}}, build_transposed_slots, nullptr);
}
