/* Kernels trust a matrix to keep its format's rules, so one from disk is held to them first. */
#include <unistr.h>

#include "engine/io/snapshot/format.h"
#include "engine/matrix/view.h"

static bool id_follows(const Ids *ids, uint32_t index) {
    Id id = ids_get(ids, index);
    return (!id.text || !u8_check((const uint8_t *)id.text, id.length)) &&
           (index == 0 || id_compare(ids_get(ids, index - 1), id) < 0);
}

bool check_stored_ids(Run *run, const Ids *ids) {
    bool sound = true;
    uint32_t listed = ids->kind != IDS_RANGE ? ids->count : 0;
#pragma omp parallel for reduction(&& : sound) num_threads(run_threads(run, listed))
    for (uint32_t index = 0; index < listed; index++) {
        sound = sound && id_follows(ids, index);
    }
    return sound || snapshot_damaged(run, "its ids are out of order");
}

static bool rows_are_sound(Run *run, const View *view) {
    bool sound = view_offset(view, 0) == 0 && view_offset(view, view->stored_rows) == view->slots;
#pragma omp parallel for reduction(&& : sound) num_threads(run_threads(run, view->stored_rows))
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        Span span = view_stored_row(view, position);
        sound = sound && span.begin <= span.end && view_row_at(view, position) < view->rows &&
                (position == 0 || view_row_at(view, position - 1) < view_row_at(view, position));
    }
    return sound;
}

typedef struct {
    uint64_t faults;
    uint64_t entries;
    uint64_t loops;
    uint64_t imbalance; /* An entry and its mirror add hashes that cancel. */
} RowCheck;

static inline void tally_entry(RowCheck *tally, uint32_t row, uint32_t col) {
    uint64_t hash = scramble(min_u64(row, col) << 32 | max_u64(row, col));
    tally->imbalance += row < col ? hash : row > col ? 0 - hash : 0;
    tally->loops += row == col;
    tally->entries++;
}

static RowCheck tally_row(const View *view, uint32_t position) {
    RowCheck tally = {0};
    uint32_t row = view_row_at(view, position);
    Span span = view_stored_row(view, position);
    for (uint64_t slot = span.begin; view->bitmap && slot < span.end; slot++) {
        tally.faults += view->bitmap[slot] > 1;
        if (view->bitmap[slot]) {
            tally_entry(&tally, row, slot - span.begin);
        }
    }
    for (uint64_t slot = span.begin; view->indices && slot < span.end; slot++) {
        uint32_t col = view->indices[slot];
        tally.faults += col >= view->cols || (slot > span.begin && col <= view->indices[slot - 1]);
        tally_entry(&tally, row, col);
    }
    return tally;
}

static RowCheck tally_entries(Run *run, const View *view) {
    if (view->format == FORMAT_FULL || view->slots == 0) {
        return (RowCheck){.entries = view->slots, .loops = view->slots > 0};
    }
    uint64_t faults = 0;
    uint64_t entries = 0;
    uint64_t loops = 0;
    uint64_t imbalance = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : faults, entries, loops, imbalance) num_threads(run_threads(run, view->slots))
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        RowCheck tally = tally_row(view, position);
        faults += tally.faults;
        entries += tally.entries;
        loops += tally.loops;
        imbalance += tally.imbalance;
    }
    return (RowCheck){faults, entries, loops, imbalance};
}

static bool labels_are_sound(Run *run, const View *view, const Ids *labels) {
    bool sound = view->type == TYPE_INT32;
    if (!sound || !view->values) {
        return sound && (uint32_t)view->iso_value.as.int32 < labels->count;
    }
#pragma omp parallel for reduction(&& : sound) num_threads(run_threads(run, view->slots))
    for (uint64_t slot = 0; slot < view->slots; slot++) {
        sound = sound && (!view_present(view, slot) ||
                          (uint32_t)view_value(view, slot).as.int32 < labels->count);
    }
    return sound;
}

bool check_stored_matrix(Run *run, Matrix *matrix, const Ids *labels) {
    View view;
    if (!matrix_view(run, matrix, READ_ENTRIES, &view)) {
        return false;
    }
    if (!format_is_dense(view.format) && !rows_are_sound(run, &view)) {
        return snapshot_damaged(run, "its rows are out of order");
    }
    RowCheck tally = tally_entries(run, &view);
    if (tally.faults > 0 || tally.entries != matrix->entries) {
        return snapshot_damaged(run, "its entries are out of order or miscounted");
    }
    /* A record's field may hold any position, and one past its labels is no vertex. */
    if (labels && view.type != TYPE_RECORD && matrix->entries > 0 &&
        !labels_are_sound(run, &view, labels)) {
        return snapshot_damaged(run, "a value is not one of its labels");
    }
    /* These are only short cuts, so a wrong one costs the short cut and not the graph. */
    matrix->symmetric &= view.rows == view.cols && tally.imbalance == 0;
    matrix->loop_free &= tally.loops == 0;
    return true;
}

static bool row_has_entry(const View *view, uint32_t position) {
    Span span = view_stored_row(view, position);
    while (span.begin < span.end && !view_present(view, span.begin)) {
        span.begin++;
    }
    return span.begin < span.end;
}

bool check_stored_part(Run *run, Matrix *matrix, Span rows) {
    View view;
    if (!matrix_view(run, matrix, READ_ROWS, &view)) {
        return false;
    }
    for (uint32_t position = 0; view.slots > 0 && position < view.stored_rows; position++) {
        uint32_t row = view_row_at(&view, position);
        if ((row < rows.begin || row >= rows.end) && row_has_entry(&view, position)) {
            return snapshot_damaged(run, "it has entries outside its part's rows");
        }
    }
    return true;
}
