#include <parallel/loops.h>

extern "C" {
#include "engine/ops/convert_steps.h"
}

namespace {

// With both types constant, a cast is one instruction and not three switches.
template <Type FROM, Type TO> struct Cast {
    const void *from;
    void *to;

    DEVICE FLATTEN void operator()(uint64_t slot) const {
        scalar_store(scalar_cast(scalar_load(FROM, from, slot), TO), to, slot);
    }
};

template <Type FROM> bool cast_from(Run *run, const View &view, Type type, void *values) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    if (type == (constant)) {                                                                      \
        for_each(run, view.slots, Cast<FROM, constant>{view.values, values});                      \
    }
    TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    return ok(run);
}

} // namespace

bool STEP(cast_values)(Run *run, Matrix *matrix, Type type, void *values) {
#define CAST_FROM(constant, name, c_type, member, kind, numpy) cast_from<constant>,
    constexpr decltype(&cast_from<TYPE_BOOL>) CASTS[] = {TYPE_LIST(CAST_FROM)};
#undef CAST_FROM
    return CASTS[matrix->type](run, view_of(run, matrix, READ_VALUES), type, values);
}

bool STEP(measure_rows)(Run *run, Matrix *sparse, int64_t *lengths) {
    View view = view_of(run, sparse, READ_ROWS);
    return for_each(run, view.rows, [=] DEVICE(uint64_t row) {
        lengths[row] = static_cast<int64_t>(view_row_length(&view, row));
    });
}

bool STEP(write_offsets)(Run *run, Matrix *matrix, bool wide, void *offsets) {
    View view = view_of(run, matrix, READ_ROWS);
    uint64_t all = view.rows + uint64_t{1};
    return for_each_grain(run, all, all, [=] DEVICE(uint64_t first, uint32_t count) {
        uint64_t position = view.format == FORMAT_HYPERSPARSE
                                ? lower_bound_u32(view.row_list, 0, view.stored_rows, first)
                                : first;
        for (uint64_t row = first; row < first + count; row++) {
            offset_store(offsets, wide, row, view_offset(&view, position));
            position += position < view.stored_rows && view_row_at(&view, position) == row;
        }
    });
}

bool STEP(write_columns)(Run *run, Matrix *full, uint32_t *indices) {
    View view = view_of(run, full, READ_ROWS);
    return for_each(run, view.slots,
                    [=] DEVICE(uint64_t slot) { indices[slot] = view_column(&view, slot); });
}

bool STEP(spread_entries)(Run *run, Matrix *compressed, uint8_t *bitmap, void *values) {
    View view = view_of(run, compressed, READ_VALUES);
    return for_each_entry(run, compressed, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        uint64_t to = uint64_t{row} * view.cols + col;
        bitmap[to] = 1;
        if (values) {
            scalar_store(view_value(&view, slot), values, to);
        }
    });
}

bool STEP(relabel_slots)(Run *run, Matrix *dense, const Relabel *relabel, uint8_t *bitmap,
                         void *values, uint64_t *entries) {
    View view = view_of(run, dense, READ_ENTRIES);
    const auto *row_map = read_as<uint32_t>(run, relabel->row_map);
    const auto *col_map = read_as<uint32_t>(run, relabel->col_map);
    uint64_t new_cols = relabel->cols;
    *entries = sum_each_grain(run, view.slots, [=] DEVICE(uint64_t first, uint32_t count) {
        uint32_t row = view_position_holding(&view, first);
        uint32_t col = view_column(&view, first);
        uint32_t kept = 0;
        for (uint64_t slot = first; slot < first + count; slot++) {
            uint32_t new_row = row_map ? row_map[row] : row;
            uint32_t new_col = col_map ? col_map[col] : col;
            if (new_row != NO_INDEX && new_col != NO_INDEX && view_present(&view, slot)) {
                uint64_t to = new_row * new_cols + new_col;
                bitmap[to] = 1;
                if (values) {
                    scalar_store(view_value(&view, slot), values, to);
                }
                kept++;
            }
            if (++col == view.cols) {
                col = 0;
                row++;
            }
        }
        return kept;
    });
    return ok(run);
}

// The slots are taken a square at a time, so that both reads and writes fill whole cache lines.
bool STEP(transpose_slots)(Run *run, Matrix *dense, uint8_t *bitmap, void *values) {
    constexpr uint32_t SIDE = 16;
    constexpr uint32_t TILE = SIDE * SIDE;
    static_assert(TILE % GRAIN == 0, "a grain lies in one tile");
    View view = view_of(run, dense, READ_ENTRIES);
    uint64_t across = divide_up(view.cols, SIDE);
    uint64_t tiles = values || bitmap ? divide_up(view.rows, SIDE) * across : 0;
    return for_each_grain(
        run, tiles * TILE, view.slots, [=] DEVICE(uint64_t first, uint32_t count) {
            uint64_t top = first / TILE / across * SIDE;
            uint64_t left = first / TILE % across * SIDE;
            for (uint32_t place = first % TILE; place < first % TILE + count; place++) {
                uint64_t row = top + place % SIDE;
                uint64_t col = left + place / SIDE;
                if (row >= view.rows || col >= view.cols) {
                    continue;
                }
                uint64_t from = row * view.cols + col;
                uint64_t to = col * view.rows + row;
                if (values) {
                    scalar_store(view_value(&view, from), values, to);
                }
                if (bitmap) {
                    bitmap[to] = view.bitmap[from];
                }
            }
        });
}

bool STEP(mark_upward_edges)(Run *run, Matrix *sparse, Matrix *degrees, bool *marks) {
    const auto *degree = static_cast<const int64_t *>(view_of(run, degrees, READ_VALUES).values);
    return for_each_entry(run, sparse, [=] DEVICE(uint32_t from, uint32_t to, uint64_t slot) {
        marks[slot] = degree[from] < degree[to] || (degree[from] == degree[to] && from < to);
    });
}
