#include "engine/cpu/passes.h"

static bool list_rows(Run *run, Matrix *matrix, const uint64_t *keys) {
    Gathering rows(run, split_items(run, matrix->entries), [=](Part part, auto emit) {
        for (uint64_t slot = part.begin; slot < part.end; slot++) {
            if (slot == 0 || key_row(keys[slot]) != key_row(keys[slot - 1])) {
                emit(slot);
            }
        }
    });
    SCOPED_ROW_INDEX index = {};
    row_index_allocate(run, &index, rows.total());
    rows.write([=](uint64_t position, uint64_t slot) {
        index.rows[position] = key_row(keys[slot]);
        index.starts[position] = slot;
    });
    matrix->format = FORMAT_HYPERSPARSE;
    return ok(run) && matrix_set_rows(run, matrix, &index, false);
}

Matrix *draft_finish_by_keys(Run *run, Draft *draft, const uint64_t *keys) {
    uint64_t rows = draft->matrix->rows;
    uint64_t entries = draft->matrix->entries;
    if (prefers_hypersparse(rows, entries)) {
        return list_rows(run, draft->matrix, keys) ? draft_finish(draft) : nullptr;
    }
    draft_offsets(run, draft, nullptr);
    each_part(run, split_steps(run, rows + 1, rows + entries), [=](Part part) {
        uint64_t slot = lower_bound_u64(keys, 0, entries, key_of(part.begin, 0));
        for (uint64_t row = part.begin; row < part.end; row++) {
            offset_store(draft->offsets, draft->matrix->wide_offsets, row, slot);
            while (slot < entries && key_row(keys[slot]) == row) {
                slot++;
            }
        }
    });
    return ok(run) ? draft_finish(draft) : nullptr;
}

// Every slot is written and only a kept one advances, which spares a branch that cannot be
// predicted. Stopping at the part's last kept slot keeps that off the next part's output.
static void copy_kept_entries(View view, const uint8_t *keep, Draft draft, Part part, Span out) {
    size_t size = type_size(view.type);
    for (uint64_t slot = part.begin; out.begin < out.end; slot++) {
        draft.indices[out.begin] = view_column(&view, slot);
        if (view.values) {
            value_copy(draft.values, out.begin, view.values, slot, size);
        }
        out.begin += keep[slot];
    }
}

// For the rows that begin in the part; the last part takes those left over too. Counting a block
// of slots ahead spares a loop of unpredictable length for each row.
static void write_kept_offsets(View view, const uint8_t *keep, Draft draft, Part part,
                               uint64_t kept) {
    constexpr uint64_t BLOCK = 512;
    bool wide = draft.matrix->wide_offsets;
    uint64_t position = first_position_from(&view, part.begin);
    for (uint64_t begin = part.begin; begin < part.end; begin += BLOCK) {
        uint64_t end = min_u64(begin + BLOCK, part.end);
        uint64_t kept_before[BLOCK];
        for (uint64_t slot = begin; slot < end; slot++) {
            kept_before[slot - begin] = kept;
            kept += keep[slot];
        }
        for (; view_offset(&view, position) < end; position++) {
            offset_store(draft.offsets, wide, position,
                         kept_before[view_offset(&view, position) - begin]);
        }
    }
    for (; part.end == view.slots && position <= view.stored_rows; position++) {
        offset_store(draft.offsets, wide, position, kept);
    }
}

Matrix *assemble_kept(Run *run, Matrix *matrix, const uint8_t *keep) {
    View view = view_of(run, matrix, READ_ENTRIES);
    PartStarts kept(run, split_items(run, view.slots),
                    [=](Part part) { return count_set(keep, part.begin, part.end); });
    SCOPED_DRAFT draft = {};
    if (!draft_entries(run, &draft, matrix->rows, matrix->cols, kept.total(), content_of(matrix)) ||
        !draft_offsets(run, &draft, matrix)) {
        return nullptr;
    }
    kept.each([=](Part part, Span out) {
        copy_kept_entries(view, keep, draft, part, out);
        write_kept_offsets(view, keep, draft, part, out.begin);
    });
    return ok(run) ? draft_finish(&draft) : nullptr;
}
