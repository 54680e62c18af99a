/* Reading entries out: a range in id order, the best overall, or the best of each row. */
#include "engine/cpu/operations.h"
#include "engine/cpu/support/assemble.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/shortlist.h"
#include "engine/cpu/support/slots.h"

typedef struct {
    View view;
    Span wanted;            /* Counted in entries. */
    const uint64_t *starts; /* For a bitmap: the entries before each part. */
    const uint64_t *slots;  /* For `top`: the slots, best first. */
    Entries *entries;
} EntryCopy;

static void write_entry(const EntryCopy *reading, const Cursor *cursor, uint64_t slot,
                        uint64_t out) {
    reading->entries->rows[out] = cursor->row;
    reading->entries->cols[out] = cursor_column(cursor, slot);
    scalar_store(view_value(&reading->view, slot), reading->entries->values, out);
}

static uint64_t read_slots(void *context, Part part) {
    const EntryCopy *reading = context;
    Cursor cursor = cursor_on(&reading->view);
    for (uint64_t out = part.begin; out < part.end; out++) {
        cursor_move(&cursor, reading->wanted.begin + out);
        write_entry(reading, &cursor, reading->wanted.begin + out, out);
    }
    return 0;
}

static uint64_t count_present(void *context, Part part) {
    return count_set(((EntryCopy *)context)->view.bitmap, part.begin, part.end);
}

static uint64_t read_present(void *context, Part part) {
    const EntryCopy *reading = context;
    uint64_t end = min_u64(reading->starts[part.index + 1], reading->wanted.end);
    if (end <= reading->wanted.begin) {
        return 0;
    }
    Cursor cursor = cursor_on(&reading->view);
    for (uint64_t slot = part.begin, entry = reading->starts[part.index]; entry < end; slot++) {
        if (reading->view.bitmap[slot] && entry >= reading->wanted.begin) {
            cursor_move(&cursor, slot);
            write_entry(reading, &cursor, slot, entry - reading->wanted.begin);
        }
        entry += reading->view.bitmap[slot];
    }
    return 0;
}

static bool read_range(Run *run, EntryCopy reading) {
    if (reading.view.format != FORMAT_BITMAP) {
        return parts_run(run, split_items(run, span_length(reading.wanted)), read_slots, &reading);
    }
    Split split = split_items(run, reading.view.slots);
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, count_present, &reading);
    reading.starts = starts;
    return starts && parts_run(run, split, read_present, &reading);
}

bool cpu_entries(Run *run, Matrix *matrix, uint64_t first, uint64_t count, Entries *entries) {
    EntryCopy reading = {.wanted = {first, first + count}, .entries = entries};
    return matrix_view(run, matrix, READ_ENTRIES, &reading.view) &&
           entries_allocate(run, entries, count, matrix->type) && read_range(run, reading);
}

typedef struct {
    Run *run;
    View view;
    uint64_t count;
    bool ascending;
    const uint64_t *starts;
    const Keyed *candidates; /* For `top`: slots, each with its sort key. */
    uint8_t *keep;           /* For `top_per_row`. */
} TopK;

static uint64_t count_candidates(void *context, Part part) {
    const TopK *top = context;
    const uint8_t *bitmap = top->view.bitmap;
    return min_u64(top->count,
                   bitmap ? count_set(bitmap, part.begin, part.end) : part.end - part.begin);
}

static uint64_t find_candidates(void *context, Part part) {
    const TopK *top = context;
    uint64_t start = top->starts[part.index];
    Shortlist list = {.keys = top->candidates->payloads + start,
                      .slots = top->candidates->keys + start,
                      .count = top->starts[part.index + 1] - start};
    Pacer pacer = {.run = top->run};
    shortlist_fill(list, &top->view, (Span){part.begin, part.end}, top->ascending, &pacer);
    return 0;
}

/* Leaves the slots in the payloads, best first. */
static bool sort_candidates(Run *run, TopK top, Keyed *candidates) {
    /* A heap pays only where it throws most of its part away. Otherwise all entries are sorted. */
    enum { LEAST_PART_PER_KEPT = 64 };
    uint64_t slots = top.view.slots;
    int threads = run_threads(run, slots);
    uint64_t parts = slots / LEAST_PART_PER_KEPT / top.count;
    Split split = parts > 0 ? split_into(slots, min_u64(parts, (uint64_t)threads), threads)
                            : split_items(run, slots);
    top.count = parts > 0 ? top.count : slots;
    SCOPED_MEMORY uint64_t *starts = parts_scan(run, split, count_candidates, &top);
    top.starts = starts;
    top.candidates = candidates;
    if (!starts || !keyed_allocate(run, candidates, starts[split.parts], true) ||
        !parts_run(run, split, find_candidates, &top) || !keyed_sort(run, candidates, UINT64_MAX)) {
        return false;
    }
    /* They are now in id order, which the stable sort by key keeps among ties. */
    *candidates = (Keyed){candidates->count, candidates->payloads, candidates->keys};
    return keyed_sort(run, candidates, UINT64_MAX);
}

static uint64_t read_best(void *context, Part part) {
    const EntryCopy *reading = context;
    for (uint64_t out = part.begin; out < part.end; out++) {
        Cursor cursor = cursor_on(&reading->view);
        cursor_move(&cursor, reading->slots[out]);
        write_entry(reading, &cursor, reading->slots[out], out);
    }
    return 0;
}

bool cpu_top(Run *run, Matrix *matrix, uint64_t count, bool ascending, Entries *entries) {
    if (matrix_is_iso(matrix)) {
        return cpu_entries(run, matrix, 0, count, entries);
    }
    TopK top = {.run = run, .count = count, .ascending = ascending};
    SCOPED_KEYED candidates = {0};
    if (!matrix_view(run, matrix, READ_ENTRIES, &top.view) ||
        !sort_candidates(run, top, &candidates)) {
        return false;
    }
    EntryCopy reading = {.view = top.view, .slots = candidates.payloads, .entries = entries};
    Split split = split_steps(run, count, count * (uint64_t)(bits_for(matrix->stored_rows) + 1));
    return entries_allocate(run, entries, count, matrix->type) &&
           parts_run(run, split, read_best, &reading);
}

/* Of the rows that begin in the part. */
static uint64_t mark_best_of_rows(void *context, Part part) {
    const TopK *top = context;
    const View *view = &top->view;
    SCOPED_KEYED best = {0};
    Pacer pacer = {.run = top->run};
    uint32_t end = first_position_from(view, part.end);
    for (uint32_t position = first_position_from(view, part.begin); position < end; position++) {
        Span row = view_stored_row(view, position);
        bool keeps_all = span_length(row) <= top->count;
        memset(top->keep + row.begin, keeps_all, span_length(row));
        if (keeps_all) {
            continue;
        }
        if (!best.keys && !keyed_allocate(top->run, &best, top->count, true)) {
            break;
        }
        Shortlist list = {best.keys, best.payloads, best.count};
        shortlist_fill(list, view, row, top->ascending, &pacer);
        for (uint64_t i = 0; i < list.count; i++) {
            top->keep[list.slots[i]] = 1;
        }
    }
    return 0;
}

Matrix *cpu_top_per_row(Run *run, Matrix *matrix, uint64_t count, bool ascending) {
    SCOPED_MEMORY uint8_t *keep = memory_allocate(run, matrix->entries, 1);
    TopK top = {.run = run, .count = count, .ascending = ascending, .keep = keep};
    bool done = keep && matrix_view(run, matrix, READ_ENTRIES, &top.view) &&
                parts_run(run, split_items(run, matrix->entries), mark_best_of_rows, &top);
    return done ? assemble_kept(run, matrix, keep) : NULL;
}
