#include "cuda/common/assemble.cuh"

#include "cuda/common/slots.cuh"

OffsetWriter::OffsetWriter(Run *run, Matrix *matrix) {
    if (matrix && ok(run)) {
        wide = matrix->entries > UINT32_MAX;
        matrix->wide_offsets = wide;
        offsets = matrix_allocate(run, matrix, COMPONENT_OFFSETS, matrix->stored_rows + uint64_t{1},
                                  wide ? sizeof(uint64_t) : sizeof(uint32_t));
    }
}

OwnedMatrix matrix_with_offsets(Run *run, Type type, uint32_t cols, const Array<uint64_t> &offsets,
                                uint64_t entries) {
    auto rows = static_cast<uint32_t>(offsets.size() - 1);
    OwnedMatrix matrix(ok(run) ? matrix_create(run, FORMAT_SPARSE, type, rows, cols) : nullptr);
    if (matrix) {
        matrix->entries = entries;
    }
    OffsetWriter writer(run, matrix.get());
    const uint64_t *offset = offsets.data();
    for_each(run, offsets.size(), [=] __device__(uint64_t row) { writer.set(row, offset[row]); });
    return matrix;
}

static void hash_rows(Run *run, Matrix *matrix, const uint32_t *row_list) {
    uint64_t cells = row_hash_cells(matrix->stored_rows);
    uint32_t *table = allocate<uint32_t>(run, matrix, COMPONENT_ROW_HASH, cells);
    uint32_t mask = static_cast<uint32_t>(cells - 1);
    uint32_t secret = hash_secret();
    fill_bytes(run, table, 0xff, cells * sizeof *table);
    for_each(run, matrix->stored_rows, [=] __device__(uint64_t position) {
        uint32_t cell = hash_cell(row_list[position], secret, cells);
        while (atomicCAS(&table[cell], NO_INDEX, static_cast<uint32_t>(position)) != NO_INDEX) {
            cell = (cell + 1) & mask;
        }
    });
}

static const uint32_t *list_rows(Run *run, Matrix *matrix, KeyLayout layout, const uint64_t *keys) {
    Marks starts = mark(run, matrix->entries, [=] __device__(uint64_t i) {
        return i == 0 || layout.row(keys[i]) != layout.row(keys[i - 1]);
    });
    matrix->stored_rows = static_cast<uint32_t>(starts.total);
    uint32_t *row_list = allocate<uint32_t>(run, matrix, COMPONENT_ROW_LIST, starts.total);
    for_each_marked(run, starts, [=] __device__(uint64_t i, uint64_t position) {
        row_list[position] = layout.row(keys[i]);
    });
    hash_rows(run, matrix, row_list);
    return row_list;
}

OwnedMatrix matrix_from_keys(Run *run, KeyLayout layout, const uint64_t *keys, uint64_t count,
                             Type type, bool may_list_rows) {
    bool listed = may_list_rows && prefers_hypersparse(layout.rows, count);
    OwnedMatrix matrix(matrix_create(run, listed ? FORMAT_HYPERSPARSE : FORMAT_SPARSE, type,
                                     layout.rows, layout.cols));
    if (!matrix) {
        return matrix;
    }
    matrix->entries = count;
    const uint32_t *row_list = listed ? list_rows(run, matrix.get(), layout, keys) : nullptr;
    uint64_t stored_rows = matrix->stored_rows;
    OffsetWriter offsets(run, matrix.get());
    for_each(run, stored_rows + 1, [=] __device__(uint64_t position) {
        if (position == stored_rows) {
            offsets.set(position, count);
        } else {
            uint64_t row = row_list ? row_list[position] : position;
            offsets.set(position, lower_bound_u64(keys, 0, count, layout.key(row, 0)));
        }
    });
    uint32_t *indices = allocate<uint32_t>(run, matrix.get(), COMPONENT_INDICES, count);
    for_each(run, count, [=] __device__(uint64_t i) { indices[i] = layout.col(keys[i]); });
    return matrix;
}

OwnedMatrix matrix_from_unsorted(Run *run, KeyLayout layout, Array<uint64_t> keys, Payloads values,
                                 Scalar iso_value) {
    bool valued = values.words.size() > 0;
    if (valued) {
        sort_pairs(run, keys, values.words, layout.bits());
    } else {
        sort_keys(run, keys, layout.bits());
    }
    Type type = iso_value.type;
    OwnedMatrix matrix = matrix_from_keys(run, layout, keys.data(), keys.size(), type);
    if (matrix && valued) {
        store_payloads(run, values, allocate_values(run, matrix.get()));
    } else if (matrix) {
        matrix->iso_value = iso_value;
    }
    return matrix;
}

OwnedMatrix keep_slots(Run *run, Matrix *matrix, const View &view, const Marks &marks) {
    OwnedMatrix kept(
        matrix_create(run, FORMAT_SPARSE, matrix->type, matrix->stored_rows, matrix->cols));
    if (!kept) {
        return kept;
    }
    kept->entries = marks.total;
    kept->iso_value = matrix->iso_value;
    matrix_take_rows(kept.get(), matrix);
    View source = view;
    MarkView marked = marks.view();
    OffsetWriter offsets(run, kept.get());
    for_each(run, kept->stored_rows + uint64_t{1}, [=] __device__(uint64_t position) {
        offsets.set(position, marked.before(view_offset(&source, position)));
    });
    uint32_t *indices = allocate<uint32_t>(run, kept.get(), COMPONENT_INDICES, marks.total);
    void *values = source.values ? allocate_values(run, kept.get()) : nullptr;
    for_each_marked(run, marks, [=] __device__(uint64_t slot, uint64_t index) {
        indices[index] = view_column(&source, slot);
        if (values) {
            scalar_store(view_value(&source, slot), values, index);
        }
    });
    return kept;
}

OwnedMatrix keep_found(Run *run, Matrix *pattern, Type type, Buffer *values, const uint8_t *found) {
    Marks alive =
        mark(run, pattern->entries, [=] __device__(uint64_t slot) { return found[slot] != 0; });
    OwnedMatrix all(ok(run) ? matrix_with_values(run, pattern, type, values) : nullptr);
    if (all && alive.total < pattern->entries) {
        return keep_slots(run, all.get(), view_of(run, all.get(), READ_ENTRIES), alive);
    }
    return all;
}
