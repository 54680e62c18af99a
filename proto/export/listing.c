#include "proto/export/listing.h"

static void add_column(Listing *listing, ListingColumn column) {
    listing->columns[listing->column_count++] = column;
}

static void add_value_columns(Listing *listing, const Graph *whole) {
    if (!whole->record) {
        add_column(listing, (ListingColumn){COLUMN_VALUE, "value", "values", .ids = whole->labels});
        return;
    }
    for (int i = 0; i < whole->record->count; i++) {
        const RecordField *field = &whole->record->fields[i];
        const Ids *ids = field->is_vertex ? whole->labels : NULL;
        add_column(listing,
                   (ListingColumn){COLUMN_FIELD, field->name, field->name, ids, .field = field});
    }
}

static Listing empty_listing(const Result *result) {
    Listing listing = {.result = result};
    const Graph *whole = result->whole;
    if (!whole) {
        return listing;
    }
    if (graph_is_vector(whole)) {
        add_column(&listing, (ListingColumn){COLUMN_COL, "id", "ids", .ids = whole->col_ids});
    } else {
        add_column(&listing, (ListingColumn){COLUMN_ROW, "row", "rows", .ids = whole->row_ids});
        add_column(&listing, (ListingColumn){COLUMN_COL, "col", "cols", .ids = whole->col_ids});
    }
    add_value_columns(&listing, whole);
    for (int i = 0; i < result->column_count; i++) {
        const Output *output = result->columns[i].output;
        const Ids *ids = output->kind == OUTPUT_VERTEX_COLUMN ? whole->col_ids : NULL;
        add_column(&listing,
                   (ListingColumn){COLUMN_EXTRA, output->heading, output->name, ids, .extra = i});
    }
    return listing;
}

Listing listing_of_selected(const Result *result, const Selection *selection,
                            const Entries *selected) {
    Listing listing = empty_listing(result);
    listing.selected = selected;
    listing.count = selected->count;
    listing.is_by_value = selection->top != NO_LIMIT;
    return listing;
}

Listing listing_of_pages(const Result *result, const Selection *selection, EntryPages *pages,
                         uint64_t count) {
    Listing listing = empty_listing(result);
    listing.pages = pages;
    listing.count = count;
    listing.is_by_value = selection->top != NO_LIMIT;
    return listing;
}

static uint64_t slot_of_entry(const View *view, uint64_t entry) {
    if (view->format != FORMAT_BITMAP) {
        return entry;
    }
    uint64_t slot = 0;
    for (uint64_t passed = 0; passed < entry; slot++) {
        passed += view->bitmap[slot];
    }
    return slot;
}

bool listing_of_range(Run *run, const Result *result, uint64_t offset, uint64_t limit,
                      Listing *listing) {
    *listing = empty_listing(result);
    if (!result->whole) {
        return true;
    }
    Matrix *matrix = result->whole->matrix;
    if (!matrix_view(run, matrix, READ_ENTRIES, &listing->view)) {
        return false;
    }
    for (int i = 0; i < result->column_count; i++) {
        if (!matrix_view(run, result->columns[i].matrix, READ_VALUES, &listing->extras[i])) {
            return false;
        }
    }
    uint64_t first = min_u64(offset, matrix->entries);
    listing->count = min_u64(limit, matrix->entries - first);
    listing->first_slot = slot_of_entry(&listing->view, first);
    return true;
}

ListingCursor listing_cursor(const Listing *listing) {
    ListingCursor cursor = {.listing = listing, .slot = listing->first_slot};
    if (!listing->selected && !listing->pages && listing->count > 0) {
        cursor.position = view_position_holding(&listing->view, cursor.slot);
    }
    return cursor;
}

const Entries *cursor_entries(const ListingCursor *cursor, uint64_t *index) {
    const Listing *listing = cursor->listing;
    EntryPages *pages = listing->pages;
    if (!pages) {
        *index = listing->order ? listing->order[cursor->visited] : cursor->visited;
        return listing->selected;
    }
    if (cursor->visited - pages->first >= pages->page.count &&
        !pages->turn(pages->context, cursor->visited)) {
        *pages->has_failed = true;
        return NULL;
    }
    *index = cursor->visited - pages->first;
    return &pages->page;
}

static bool step_through_entries(ListingCursor *cursor) {
    uint64_t index = 0;
    const Entries *entries = cursor_entries(cursor, &index);
    if (!entries) {
        return false;
    }
    cursor->row = entries->rows[index];
    cursor->col = entries->cols[index];
    cursor->value = scalar_load(entries->type, entries->values, index);
    const Result *result = cursor->listing->result;
    for (int i = 0; i < result->column_count; i++) {
        cursor->extras[i] = scalar_load(result->columns[i].matrix->type, entries->extras[i], index);
    }
    return true;
}

static void step_through_view(ListingCursor *cursor) {
    const Listing *listing = cursor->listing;
    const View *view = &listing->view;
    while (!view_present(view, cursor->slot)) {
        cursor->slot++;
    }
    while (view_offset(view, (uint64_t)cursor->position + 1) <= cursor->slot) {
        cursor->position++;
    }
    cursor->row = view_row_at(view, cursor->position);
    cursor->col = view_column(view, cursor->slot);
    cursor->value = view_value(view, cursor->slot);
    for (int i = 0; i < listing->result->column_count; i++) {
        cursor->extras[i] = view_value(&listing->extras[i], cursor->slot);
    }
    cursor->slot++;
}

bool cursor_next(ListingCursor *cursor) {
    if (cursor->visited == cursor->listing->count) {
        return false;
    }
    if (!cursor->listing->selected && !cursor->listing->pages) {
        step_through_view(cursor);
    } else if (!step_through_entries(cursor)) {
        return false;
    }
    cursor->visited++;
    return true;
}

/* An array that was given no ids is numbered from 0. */
ListingCell cell_of_id(const Ids *ids, uint32_t index) {
    Id id = ids ? ids_get(ids, index) : (Id){.integer = index};
    return (ListingCell){id.text, id.length, .number = scalar_int64(id.integer)};
}

ListingCell null_cell(void) {
    return (ListingCell){.number = scalar_int64(-1), .is_null = true};
}

/* An expression can put any number there, such as a monoid's identity. */
static uint32_t vertex_in_field(const ListingCursor *cursor, const ListingColumn *column) {
    uint32_t index = record_get(column->field, cursor->value).as.uint32;
    return index < (column->ids ? column->ids->count : MAX_DIMENSION) ? index : NO_INDEX;
}

uint32_t cursor_index(const ListingCursor *cursor, const ListingColumn *column) {
    switch (column->kind) {
    case COLUMN_ROW:
        return cursor->row;
    case COLUMN_COL:
        return cursor->col;
    case COLUMN_FIELD:
        return vertex_in_field(cursor, column);
    case COLUMN_EXTRA:
        return (uint32_t)cursor->extras[column->extra].as.int32;
    default:
        return (uint32_t)cursor->value.as.int32;
    }
}

ListingCell cursor_cell(const ListingCursor *cursor, const ListingColumn *column) {
    if (column->kind == COLUMN_VALUE && !column->ids) {
        return (ListingCell){.number = cursor->value};
    }
    if (column->kind == COLUMN_EXTRA && !column->ids) {
        return (ListingCell){.number = cursor->extras[column->extra]};
    }
    if (column->kind == COLUMN_FIELD && !column->field->is_vertex) {
        return (ListingCell){.number = record_get(column->field, cursor->value)};
    }
    uint32_t index = cursor_index(cursor, column);
    return index == NO_INDEX ? null_cell() : cell_of_id(column->ids, index);
}
