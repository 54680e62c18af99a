// Moving entries to new places: give each its new key, and sort. A dense matrix needs no sort.
#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

// With no components yet.
static OwnedMatrix dense_like(Run *run, const View &source, Format format, uint32_t rows,
                              uint32_t cols) {
    OwnedMatrix dense(ok(run) ? matrix_create(run, format, source.type, rows, cols) : nullptr);
    if (dense) {
        dense->iso_value = source.iso_value;
    }
    return dense;
}

// Neighbouring threads take a square of slots, so that both reads and writes fill whole sectors.
static Matrix *transpose_dense(Run *run, Matrix *matrix) {
    constexpr uint64_t TILE = 16;
    View view = view_of(run, matrix, READ_ENTRIES);
    OwnedMatrix turned = dense_like(run, view, matrix->format, matrix->cols, matrix->rows);
    if (!turned) {
        return nullptr;
    }
    turned->entries = matrix->entries;
    void *values = view.values ? allocate_values(run, turned.get()) : nullptr;
    uint8_t *bitmap = matrix->format == FORMAT_BITMAP
                          ? allocate<uint8_t>(run, turned.get(), COMPONENT_BITMAP, view.slots)
                          : nullptr;
    uint64_t across = divide_up(view.cols, TILE);
    uint64_t tiles = values || bitmap ? divide_up(view.rows, TILE) * across : 0;
    for_each(run, tiles * TILE * TILE, [=] __device__(uint64_t i) {
        uint64_t tile = i / (TILE * TILE);
        uint64_t row = tile / across * TILE + i % TILE;
        uint64_t col = tile % across * TILE + i / TILE % TILE;
        if (row >= view.rows || col >= view.cols) {
            return;
        }
        uint64_t from = row * view.cols + col;
        uint64_t to = col * view.rows + row;
        if (values) {
            scalar_store(view_value(&view, from), values, to);
        }
        if (bitmap) {
            bitmap[to] = view.bitmap[from];
        }
    });
    return finished(run, turned);
}

Matrix *cuda_transpose(Run *run, Matrix *matrix) {
    if (format_is_dense(matrix->format)) {
        return transpose_dense(run, matrix);
    }
    Slots slots(run, matrix, READ_ENTRIES);
    SlotView view = slots.view;
    KeyLayout layout(matrix->cols, matrix->rows);
    Array<uint64_t> keys(run, view.slots);
    Payloads values(run, matrix->type, view.values ? view.slots : 0);
    uint64_t *key = keys.data();
    PayloadView value = values.view();
    for_each(run, view.slots, [=] __device__(uint64_t slot) {
        key[slot] = layout.key(view.indices[slot], view.row_of(slot));
        if (view.values) {
            value.set(slot, view_value(&view, slot));
        }
    });
    OwnedMatrix transposed =
        matrix_from_unsorted(run, layout, std::move(keys), std::move(values), matrix->iso_value);
    return finished(run, transposed);
}

struct IndexMap {
    const uint32_t *map;

    __device__ uint32_t operator()(uint32_t index) const {
        return map ? map[index] : index;
    }
};

static Matrix *relabel_dense(Run *run, Matrix *matrix, const Relabel *relabel) {
    View view = view_of(run, matrix, READ_ENTRIES);
    IndexMap new_row = {read_as<uint32_t>(run, relabel->row_map)};
    IndexMap new_col = {read_as<uint32_t>(run, relabel->col_map)};
    OwnedMatrix moved = dense_like(run, view, FORMAT_BITMAP, relabel->rows, relabel->cols);
    if (!moved) {
        return nullptr;
    }
    uint64_t cols = moved->cols;
    uint64_t cells = matrix_slots(moved.get());
    uint8_t *bitmap = allocate<uint8_t>(run, moved.get(), COMPONENT_BITMAP, cells);
    void *values = view.values ? allocate_values(run, moved.get()) : nullptr;
    fill_bytes(run, bitmap, 0, cells);
    fill_bytes(run, values, 0, values ? cells * type_size(view.type) : 0);
    moved->entries = sum_each(run, view.slots, [=] __device__(uint64_t slot) {
        uint32_t row = new_row(view_position_holding(&view, slot));
        uint32_t col = new_col(view_column(&view, slot));
        if (row == NO_INDEX || col == NO_INDEX || !view_present(&view, slot)) {
            return false;
        }
        bitmap[row * cols + col] = 1;
        if (values) {
            scalar_store(view_value(&view, slot), values, row * cols + col);
        }
        return true;
    });
    if (moved->entries == cells) {
        moved->format = FORMAT_FULL;
        buffer_release(std::exchange(moved->components[COMPONENT_BITMAP], nullptr));
    }
    return finished(run, moved);
}

Matrix *cuda_relabel(Run *run, Matrix *matrix, const Relabel *relabel) {
    if (format_is_dense(matrix->format)) {
        return relabel_dense(run, matrix, relabel);
    }
    Slots slots(run, matrix, READ_ENTRIES);
    SlotView view = slots.view;
    IndexMap new_row = {read_as<uint32_t>(run, relabel->row_map)};
    IndexMap new_col = {read_as<uint32_t>(run, relabel->col_map)};
    Marks kept = mark(run, view.slots, [=] __device__(uint64_t slot) {
        return new_row(view.row_of(slot)) != NO_INDEX && new_col(view.indices[slot]) != NO_INDEX;
    });
    KeyLayout layout(relabel->rows, relabel->cols);
    Array<uint64_t> keys(run, kept.total);
    Payloads values(run, matrix->type, view.values ? kept.total : 0);
    uint64_t *key = keys.data();
    PayloadView value = values.view();
    for_each_marked(run, kept, [=] __device__(uint64_t slot, uint64_t index) {
        key[index] = layout.key(new_row(view.row_of(slot)), new_col(view.indices[slot]));
        if (view.values) {
            value.set(index, view_value(&view, slot));
        }
    });
    OwnedMatrix relabelled =
        matrix_from_unsorted(run, layout, std::move(keys), std::move(values), matrix->iso_value);
    return finished(run, relabelled);
}
