// Dropping entries, and changing a matrix's format or type.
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

Matrix *cuda_filter(Run *run, Matrix *matrix, const Filter *filter) {
    run_note_kernel(run, "filter");
    bool dense = format_is_dense(matrix->format);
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

static OwnedMatrix unlist_rows(Run *run, Matrix *matrix) {
    View view = view_of(run, matrix, READ_ROWS);
    OwnedMatrix sparse(matrix_create(run, FORMAT_SPARSE, matrix->type, matrix->rows, matrix->cols));
    if (!sparse) {
        return sparse;
    }
    sparse->entries = matrix->entries;
    sparse->iso_value = matrix->iso_value;
    for (Component shared : {COMPONENT_INDICES, COMPONENT_VALUES}) {
        sparse->components[shared] = buffer_retain(matrix->components[shared]);
    }
    OffsetWriter offsets(run, sparse.get());
    for_each(run, matrix->rows + uint64_t{1}, [=] __device__(uint64_t row) {
        uint64_t position =
            lower_bound_u32(view.row_list, 0, view.stored_rows, static_cast<uint32_t>(row));
        offsets.set(row, view_offset(&view, position));
    });
    return sparse;
}

static OwnedMatrix compress(Run *run, Matrix *matrix) {
    View view = view_of(run, matrix, READ_ENTRIES);
    Marks present =
        mark(run, view.slots, [=] __device__(uint64_t slot) { return view_present(&view, slot); });
    return keep_slots(run, matrix, view, present);
}

static OwnedMatrix spread_out(Run *run, Matrix *matrix) {
    OwnedMatrix dense(matrix_create(run, FORMAT_BITMAP, matrix->type, matrix->rows, matrix->cols));
    if (!dense) {
        return dense;
    }
    dense->entries = matrix->entries;
    dense->iso_value = matrix->iso_value;
    Slots slots(run, matrix, READ_ENTRIES);
    SlotView view = slots.view;
    uint64_t cells = matrix_slots(dense.get());
    uint8_t *bitmap = allocate<uint8_t>(run, dense.get(), COMPONENT_BITMAP, cells);
    void *values = view.values ? allocate_values(run, dense.get()) : nullptr;
    fill_bytes(run, bitmap, 0, cells);
    fill_bytes(run, values, 0, values ? cells * type_size(view.type) : 0);
    for_each(run, view.slots, [=] __device__(uint64_t slot) {
        uint64_t cell = uint64_t{view.row_of(slot)} * view.cols + view.indices[slot];
        bitmap[cell] = 1;
        if (values) {
            scalar_store(view_value(&view, slot), values, cell);
        }
    });
    return dense;
}

Matrix *cuda_convert(Run *run, Matrix *matrix, Format format) {
    OwnedMatrix converted = format == FORMAT_BITMAP           ? spread_out(run, matrix)
                            : format_is_dense(matrix->format) ? compress(run, matrix)
                                                              : unlist_rows(run, matrix);
    return finished(run, converted);
}

Matrix *cuda_cast(Run *run, Matrix *matrix, Type type) {
    View view = view_of(run, matrix, READ_VALUES);
    Array<char> bytes(run, view.slots * type_size(type));
    void *values = bytes.data();
    for_each(run, view.slots, [=] __device__(uint64_t slot) {
        scalar_store(scalar_cast(view_value(&view, slot), type), values, slot);
    });
    return ok(run) ? matrix_with_values(run, matrix, type, bytes.buffer()) : nullptr;
}

Matrix *cuda_row_lengths(Run *run, Matrix *matrix) {
    View view = view_of(run, matrix, READ_ROWS);
    OwnedMatrix vector(matrix_constant(run, 1, matrix->stored_rows, scalar_int64(0)));
    int64_t *lengths = static_cast<int64_t *>(allocate_values(run, vector.get()));
    for_each(run, view.stored_rows, [=] __device__(uint64_t position) {
        lengths[position] = view_row_length(&view, position);
    });
    return finished(run, vector);
}
