/* The same entries in another format or type. */
#include "engine/cpu/operations.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

typedef struct {
    View source;
    Draft *draft;
} Conversion;

static uint64_t clear_slots(void *context, Part part) {
    const Conversion *conversion = context;
    size_t size = type_size(conversion->source.type);
    uint64_t count = part.end - part.begin;
    memset(conversion->draft->bitmap + part.begin, 0, count);
    if (conversion->draft->values) {
        memset((char *)conversion->draft->values + part.begin * size, 0, count * size);
    }
    return 0;
}

static uint64_t spread_entries(void *context, Part part) {
    const View source = ((Conversion *)context)->source;
    const Draft draft = *((Conversion *)context)->draft;
    Cursor cursor = cursor_on(&source);
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        cursor_move(&cursor, slot);
        uint64_t out = (uint64_t)cursor.row * source.cols + source.indices[slot];
        draft.bitmap[out] = 1;
        if (source.values) {
            value_copy(draft.values, out, source.values, slot, type_size(source.type));
        }
    }
    return 0;
}

static Matrix *compressed_to_bitmap(Run *run, Matrix *matrix) {
    SCOPED_DRAFT draft = {0};
    Conversion conversion = {.draft = &draft};
    if (!matrix_view(run, matrix, READ_ENTRIES, &conversion.source) ||
        !draft_dense(run, &draft, FORMAT_BITMAP, matrix->rows, matrix->cols,
                     content_of(&conversion.source))) {
        return NULL;
    }
    draft.matrix->entries = matrix->entries;
    Split all_slots = split_items(run, matrix_slots(draft.matrix));
    bool done = parts_run(run, all_slots, clear_slots, &conversion) &&
                parts_run(run, split_items(run, matrix->entries), spread_entries, &conversion);
    return done ? draft_finish(&draft) : NULL;
}

static uint64_t write_offsets(void *context, Part rows) {
    const View *source = &((Conversion *)context)->source;
    const Draft *draft = ((Conversion *)context)->draft;
    bool listed = source->format == FORMAT_HYPERSPARSE;
    uint64_t position =
        listed ? lower_bound_u32(source->row_list, 0, source->stored_rows, (uint32_t)rows.begin)
               : rows.begin;
    for (uint64_t row = rows.begin; row < rows.end; row++) {
        offset_store(draft->offsets, draft->matrix->wide_offsets, row,
                     view_offset(source, position));
        position +=
            position < source->stored_rows && view_row_at(source, (uint32_t)position) == row;
    }
    return 0;
}

static uint64_t write_every_column(void *context, Part part) {
    const Conversion *conversion = context;
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        conversion->draft->indices[slot] = view_column(&conversion->source, slot);
    }
    return 0;
}

/* In a hypersparse or full matrix each slot is already an entry, so the values are shared. */
static Matrix *reindex_as_sparse(Run *run, Matrix *matrix) {
    SCOPED_DRAFT draft = {
        .matrix = matrix_create(run, FORMAT_SPARSE, matrix->type, matrix->rows, matrix->cols)};
    Conversion conversion = {.draft = &draft};
    if (!draft.matrix || !matrix_view(run, matrix, READ_ROWS, &conversion.source)) {
        return NULL;
    }
    Matrix *result = draft.matrix;
    result->entries = matrix->entries;
    result->iso_value = matrix->iso_value;
    result->components[COMPONENT_VALUES] = buffer_retain(matrix->components[COMPONENT_VALUES]);
    result->components[COMPONENT_INDICES] = buffer_retain(matrix->components[COMPONENT_INDICES]);
    if (matrix->format == FORMAT_FULL) {
        draft.indices =
            matrix_allocate(run, result, COMPONENT_INDICES, result->entries, sizeof(uint32_t));
        if (!draft.indices ||
            !parts_run(run, split_items(run, result->entries), write_every_column, &conversion)) {
            return NULL;
        }
    }
    Split offsets = split_items(run, (uint64_t)matrix->rows + 1);
    bool done =
        draft_offsets(run, &draft, NULL) && parts_run(run, offsets, write_offsets, &conversion);
    return done ? draft_finish(&draft) : NULL;
}

Matrix *cpu_convert(Run *run, Matrix *matrix, Format format) {
    if (format == FORMAT_BITMAP) {
        return compressed_to_bitmap(run, matrix);
    }
    if (matrix->format != FORMAT_BITMAP) {
        return reindex_as_sparse(run, matrix);
    }
    View view;
    return matrix_view(run, matrix, READ_ROWS, &view) ? assemble_kept(run, matrix, view.bitmap)
                                                      : NULL;
}

typedef struct {
    View source;
    Type type;
    void *values;
} Cast;

static uint64_t cast_values(void *context, Part part) {
    const Cast cast = *(Cast *)context;
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        Scalar value = scalar_load(cast.source.type, cast.source.values, slot);
        scalar_store(scalar_cast(value, cast.type), cast.values, slot);
    }
    return 0;
}

Matrix *cpu_cast(Run *run, Matrix *matrix, Type type) {
    Cast cast = {.type = type};
    if (!matrix_view(run, matrix, READ_VALUES, &cast.source)) {
        return NULL;
    }
    SCOPED_BUFFER *values = buffer_create(run, cast.source.slots, type_size(type));
    if (!values) {
        return NULL;
    }
    cast.values = buffer_data(values);
    return parts_run(run, split_items(run, cast.source.slots), cast_values, &cast)
               ? matrix_with_values(run, matrix, type, values)
               : NULL;
}
