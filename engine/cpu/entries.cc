// Reading entries out: a range in id order, the best overall, or the best of each row.
#include "engine/cpu/passes.h"

static ALWAYS_INLINE void write_entry(const Entries *entries, uint64_t out, Cursor &cursor,
                                      uint64_t slot) {
    cursor_move(&cursor, slot);
    entries->rows[out] = cursor.row;
    entries->cols[out] = cursor_column(&cursor, slot);
    scalar_store(view_value(cursor.view, slot), entries->values, out);
}

static uint64_t entries_in(const View &view, Part part) {
    return view.bitmap ? count_set(view.bitmap, part.begin, part.end) : part.end - part.begin;
}

bool cpu_entries(Run *run, Matrix *matrix, uint64_t first, uint64_t count, Entries *entries) {
    View view = view_of(run, matrix, READ_ENTRIES);
    entries_allocate(run, entries, count, matrix->type);
    if (view.format != FORMAT_BITMAP) {
        return each_part(run, split_items(run, count), [=](Part part) {
            Cursor cursor = cursor_on(&view);
            for (uint64_t out = part.begin; out < part.end; out++) {
                write_entry(entries, out, cursor, first + out);
            }
        });
    }
    PartStarts present(run, split_items(run, view.slots),
                       [=](Part part) { return entries_in(view, part); });
    return present.each([=](Part part, Span held) {
        uint64_t end = held.end > first ? min_u64(held.end, first + count) : 0;
        Cursor cursor = cursor_on(&view);
        for (uint64_t slot = part.begin, entry = held.begin; entry < end; slot++) {
            if (view.bitmap[slot] && entry >= first) {
                write_entry(entries, entry - first, cursor, slot);
            }
            entry += view.bitmap[slot];
        }
    });
}

// Leaves slots in the payloads, best first: at least the best `count`.
static void rank_slots(Run *run, View view, uint64_t count, bool ascending, Keyed *ranked) {
    // A heap pays only where it throws most of its part away. Otherwise all entries are sorted.
    constexpr uint64_t LEAST_PART_PER_KEPT = 64;
    int threads = run_threads(run, view.slots);
    uint64_t parts = view.slots / LEAST_PART_PER_KEPT / count;
    Split split = parts > 0 ? split_into(view.slots, min_u64(parts, threads), threads)
                            : split_items(run, view.slots);
    uint64_t most = parts > 0 ? count : view.slots;
    PartStarts candidates(run, split,
                          [=](Part part) { return min_u64(most, entries_in(view, part)); });
    keyed_allocate(run, ranked, candidates.total(), true);
    candidates.each([=](Part part, Span out) {
        Shortlist list = {ranked->payloads + out.begin, ranked->keys + out.begin, span_length(out)};
        Pacer pacer = {run, 0};
        shortlist_fill(list, &view, {part.begin, part.end}, ascending, &pacer);
    });
    // First into id order, which the stable sort by value keeps among ties.
    keyed_sort(run, ranked, UINT64_MAX);
    std::swap(ranked->keys, ranked->payloads);
    keyed_sort(run, ranked, UINT64_MAX);
}

bool cpu_top(Run *run, Matrix *matrix, uint64_t count, bool ascending, Entries *entries) {
    if (matrix_is_iso(matrix)) {
        return cpu_entries(run, matrix, 0, count, entries);
    }
    View view = view_of(run, matrix, READ_ENTRIES);
    SCOPED_KEYED ranked = {};
    rank_slots(run, view, count, ascending, &ranked);
    entries_allocate(run, entries, count, matrix->type);
    Split split = split_steps(run, count, count * (bits_for(matrix->stored_rows) + 1));
    return each_in_parts(run, split, [=](uint64_t out) {
        Cursor cursor = cursor_on(&view);
        write_entry(entries, out, cursor, ranked.payloads[out]);
    });
}

Matrix *cpu_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending) {
    View view = view_of(run, matrix, READ_ENTRIES);
    SCOPED_MEMORY uint8_t *keep = allocate<uint8_t>(run, view.slots);
    // A part takes the rows that begin in it.
    each_part(run, split_items(run, view.slots), [=](Part part) {
        SCOPED_KEYED best = {};
        Pacer pacer = {run, 0};
        uint32_t end = first_position_from(&view, part.end);
        for (uint32_t position = first_position_from(&view, part.begin); position < end;
             position++) {
            Span row = view_stored_row(&view, position);
            if (span_length(row) <= count) {
                memset(keep + row.begin, 1, span_length(row));
                continue;
            }
            if (!best.keys && !keyed_allocate(run, &best, count, true)) {
                break;
            }
            shortlist_mark({best.keys, best.payloads, count}, &view, row, ascending, &pacer, keep);
        }
    });
    return assemble_kept(run, matrix, keep);
}
