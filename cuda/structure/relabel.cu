// Moving entries to new places: give each its new key, and sort.
#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

Matrix *cuda_transpose(Run *run, Matrix *matrix) {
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

Matrix *cuda_relabel(Run *run, Matrix *matrix, const Relabel *relabel) {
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
