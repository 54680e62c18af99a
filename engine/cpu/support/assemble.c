#include "engine/cpu/support/assemble.h"

#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

typedef struct {
    const Draft *draft;
    const uint64_t *keys;
    const uint64_t *starts;
    uint32_t *row_list;
    uint32_t *row_hash;
    uint32_t hash_mask;
} RowListing;

static bool starts_row(const uint64_t *keys, uint64_t slot) {
    return slot == 0 || key_row(keys[slot]) != key_row(keys[slot - 1]);
}

static uint64_t write_all_offsets(void *context, Part rows) {
    const RowListing *index = context;
    const Matrix *matrix = index->draft->matrix;
    uint64_t entries = matrix->entries;
    uint64_t slot = lower_bound_u64(index->keys, 0, entries, key_of((uint32_t)rows.begin, 0));
    for (uint64_t row = rows.begin; row < rows.end; row++) {
        offset_store(index->draft->offsets, matrix->wide_offsets, row, slot);
        while (slot < entries && key_row(index->keys[slot]) == row) {
            slot++;
        }
    }
    return 0;
}

static uint64_t count_listed_rows(void *context, Part part) {
    const RowListing *index = context;
    uint64_t rows = 0;
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        rows += starts_row(index->keys, slot);
    }
    return rows;
}

static void hash_row(const RowListing *index, uint32_t row, uint32_t position) {
    uint32_t cell = row_hash_start(row, index->hash_mask);
    uint32_t empty = NO_INDEX;
    while (!__atomic_compare_exchange_n(&index->row_hash[cell], &empty, position, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        cell = (cell + 1) & index->hash_mask;
        empty = NO_INDEX;
    }
}

static uint64_t write_listed_rows(void *context, Part part) {
    const RowListing *index = context;
    uint32_t position = (uint32_t)index->starts[part.index];
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        if (starts_row(index->keys, slot)) {
            offset_store(index->draft->offsets, index->draft->matrix->wide_offsets, position, slot);
            index->row_list[position] = key_row(index->keys[slot]);
            hash_row(index, index->row_list[position], position);
            position++;
        }
    }
    return 0;
}

static bool list_rows(Run *run, Draft *draft, RowListing index) {
    Matrix *matrix = draft->matrix;
    Split split = split_items(run, matrix->entries);
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, count_listed_rows, &index);
    if (!starts) {
        return false;
    }
    matrix->format = FORMAT_HYPERSPARSE;
    matrix->stored_rows = (uint32_t)starts[split.parts];
    uint64_t cells = row_hash_cells(matrix->stored_rows);
    index.starts = starts;
    index.hash_mask = (uint32_t)(cells - 1);
    index.row_list =
        matrix_allocate(run, matrix, COMPONENT_ROW_LIST, matrix->stored_rows, sizeof(uint32_t));
    index.row_hash = matrix_allocate(run, matrix, COMPONENT_ROW_HASH, cells, sizeof(uint32_t));
    if (!index.row_list || !index.row_hash || !draft_offsets(run, draft, NULL)) {
        return false;
    }
    memset(index.row_hash, UINT8_MAX, cells * sizeof(uint32_t));
    return parts_run(run, split, write_listed_rows, &index);
}

bool draft_rows_from_keys(Run *run, Draft *draft, const uint64_t *keys) {
    Matrix *matrix = draft->matrix;
    RowListing index = {.draft = draft, .keys = keys};
    Split by_row = split_steps(run, matrix->rows, matrix->rows + matrix->entries);
    bool done =
        prefers_hypersparse(matrix->rows, matrix->entries)
            ? list_rows(run, draft, index)
            : draft_offsets(run, draft, NULL) && parts_run(run, by_row, write_all_offsets, &index);
    if (done) {
        offset_store(draft->offsets, matrix->wide_offsets, matrix->stored_rows, matrix->entries);
    }
    return done;
}

typedef struct {
    const Keyed *keyed;
    const Draft *draft;
    const void *source_values;
} Unpacking;

static uint64_t unpack_keyed(void *context, Part part) {
    const Keyed keyed = *((Unpacking *)context)->keyed;
    const Draft draft = *((Unpacking *)context)->draft;
    const void *source_values = ((Unpacking *)context)->source_values;
    size_t size = type_size(draft.matrix->type);
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        draft.indices[slot] = key_column(keyed.keys[slot]);
        if (draft.values && size > sizeof *keyed.payloads) {
            value_copy(draft.values, slot, source_values, keyed.payloads[slot], size);
        } else if (draft.values) {
            value_copy(draft.values, slot, &keyed.payloads[slot], 0, size);
        }
    }
    return 0;
}

Matrix *assemble_keyed(Run *run, const Keyed *keyed, uint32_t rows, uint32_t cols,
                       const View *source) {
    SCOPED_DRAFT draft = {0};
    Unpacking unpacking = {keyed, &draft, source->values};
    Content content = {source->values != NULL, source->iso_value};
    bool done = draft_entries(run, &draft, rows, cols, keyed->count, content) &&
                parts_run(run, split_items(run, keyed->count), unpack_keyed, &unpacking) &&
                draft_rows_from_keys(run, &draft, keyed->keys);
    return done ? draft_finish(&draft) : NULL;
}

typedef struct {
    View view;
    const uint8_t *keep;
    const uint64_t *starts;
    const Draft *draft;
} Compaction;

static uint64_t count_kept(void *context, Part part) {
    return count_set(((Compaction *)context)->keep, part.begin, part.end);
}

/* Every slot is written and only a kept one advances, which spares a branch that cannot be
 * predicted. Stopping at the part's last kept slot keeps that off the next part's output. */
static void copy_kept_entries(const Compaction *compaction, Part part) {
    const View view = compaction->view;
    const Draft draft = *compaction->draft;
    const uint8_t *keep = compaction->keep;
    size_t size = type_size(view.type);
    uint64_t end = compaction->starts[part.index + 1];
    for (uint64_t slot = part.begin, out = compaction->starts[part.index]; out < end; slot++) {
        draft.indices[out] = view_column(&view, slot);
        if (view.values) {
            value_copy(draft.values, out, view.values, slot, size);
        }
        out += keep[slot];
    }
}

/* For the rows that begin in the part; the last part takes those left over too. Counting a block
 * of slots ahead spares a loop of unpredictable length for each row. */
static void write_kept_offsets(const Compaction *compaction, Part part) {
    enum { BLOCK = 512 };
    const View view = compaction->view;
    void *offsets = compaction->draft->offsets;
    bool wide = compaction->draft->matrix->wide_offsets;
    uint64_t position = first_position_from(&view, part.begin);
    uint64_t kept = compaction->starts[part.index];
    for (uint64_t begin = part.begin; begin < part.end; begin += BLOCK) {
        uint64_t end = min_u64(begin + BLOCK, part.end);
        uint64_t kept_before[BLOCK];
        for (uint64_t slot = begin; slot < end; slot++) {
            kept_before[slot - begin] = kept;
            kept += compaction->keep[slot];
        }
        for (; view_offset(&view, position) < end; position++) {
            offset_store(offsets, wide, position,
                         kept_before[view_offset(&view, position) - begin]);
        }
    }
    for (; part.end == view.slots && position <= view.stored_rows; position++) {
        offset_store(offsets, wide, position, kept);
    }
}

static uint64_t copy_kept(void *context, Part part) {
    copy_kept_entries(context, part);
    write_kept_offsets(context, part);
    return 0;
}

Matrix *assemble_kept(Run *run, Matrix *matrix, const uint8_t *keep) {
    SCOPED_DRAFT draft = {0};
    Compaction compaction = {.keep = keep, .draft = &draft};
    if (!matrix_view(run, matrix, READ_ENTRIES, &compaction.view)) {
        return NULL;
    }
    Split split = split_items(run, compaction.view.slots);
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, count_kept, &compaction);
    compaction.starts = starts;
    bool done = starts &&
                draft_entries(run, &draft, matrix->rows, matrix->cols, starts[split.parts],
                              content_of(matrix)) &&
                draft_offsets(run, &draft, matrix) && parts_run(run, split, copy_kept, &compaction);
    return done ? draft_finish(&draft) : NULL;
}
