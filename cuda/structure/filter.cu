// Dropping entries, or a bitmap's absent slots.
#include "cuda/common/assemble.cuh"
#include "cuda/common/slots.cuh"
#include "cuda/structure/structure.cuh"

struct EntryTest {
    Filter filter;
    View pattern;
    SlotView matrix;

    __device__ bool operator()(uint64_t slot) const {
        return view_present(&matrix, slot) &&
               filter_passes(&filter, &pattern, &matrix, matrix.row_of(slot),
                             matrix.column_of(slot), slot);
    }
};

// The values stay where they are; only the bitmap is new.
static Matrix *filter_dense(Run *run, Matrix *matrix, EntryTest passes) {
    OwnedMatrix kept(matrix_alias(run, matrix));
    uint8_t *bitmap = allocate<uint8_t>(run, kept.get(), COMPONENT_BITMAP, passes.matrix.slots);
    uint64_t entries = sum_each(run, passes.matrix.slots, [=] __device__(uint64_t slot) {
        return bitmap[slot] = passes(slot);
    });
    if (kept) {
        kept->format = FORMAT_BITMAP;
        kept->entries = entries;
    }
    return finished(run, kept);
}

// It needs no search for each entry's row.
static Matrix *filter_by_value(Run *run, Matrix *compressed, Select select) {
    View view = view_of(run, compressed, READ_ENTRIES);
    Marks passing = mark(run, view.slots, [=] __device__(uint64_t slot) {
        return scalar_compare(view_value(&view, slot), select.comparison, select.bound);
    });
    OwnedMatrix kept = keep_slots(run, compressed, view, passing);
    return finished(run, kept);
}

Matrix *cuda_filter(Run *run, Matrix *matrix, const Filter *filter) {
    run_note_kernel(run, "filter");
    bool dense = format_is_dense(matrix->format);
    if (!dense && !filter->pattern && filter->select.kind == SELECT_VALUE) {
        return filter_by_value(run, matrix, filter->select);
    }
    bool needs_values = !dense || filter->select.kind == SELECT_VALUE;
    Slots slots(run, matrix, needs_values ? READ_ENTRIES : READ_PATTERN);
    EntryTest passes = {*filter, view_of(run, filter->pattern, READ_PATTERN | READ_LOOKUP),
                        slots.view};
    if (dense) {
        return filter_dense(run, matrix, passes);
    }
    OwnedMatrix kept = keep_slots(run, matrix, slots.view, mark(run, slots.view.slots, passes));
    return finished(run, kept);
}

Matrix *cuda_compress(Run *run, Matrix *bitmap) {
    View view = view_of(run, bitmap, READ_ENTRIES);
    Marks present =
        mark(run, view.slots, [=] __device__(uint64_t slot) { return view.bitmap[slot] != 0; });
    OwnedMatrix sparse = keep_slots(run, bitmap, view, present);
    return finished(run, sparse);
}
