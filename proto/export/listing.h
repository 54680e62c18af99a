/* A result's entries as a table that can be walked many times: either entries that were selected,
 * or a stretch of the matrix itself, read in place, or pages that are fetched as they are needed.
 */
#pragma once

#include "engine/job/selection.h"

typedef enum { COLUMN_ROW, COLUMN_COL, COLUMN_VALUE, COLUMN_FIELD, COLUMN_EXTRA } ListingColumnKind;

/* Records have a column for each field, in place of their value. */
enum { MAX_LISTED_COLUMNS = COLUMN_VALUE + MAX_RECORD_FIELDS + MAX_EXTRA_COLUMNS };

typedef struct {
    ListingColumnKind kind;
    const char *name;   /* "id" */
    const char *plural; /* "ids" */
    const Ids *ids;     /* What the column's indices stand for; NULL for plain numbers. */
    int extra;          /* Which of the result's other columns it is. */
    const RecordField *field;
} ListingColumn;

static inline bool column_has_values(const ListingColumn *column) {
    return column->kind != COLUMN_ROW && column->kind != COLUMN_COL;
}

static inline bool column_is_text(const ListingColumn *column) {
    return column->ids && column->ids->kind == IDS_TEXT;
}

typedef struct {
    /* Fills `page` with the listing's entries from `first` on, or fails its run. */
    bool (*turn)(void *context, uint64_t first);
    void *context;
    bool are_selected; /* By more than `offset` and `limit`. */
    bool *has_failed;  /* The output's flag, so that its writer stops. */
    Entries page;
    uint64_t first;
} EntryPages;

typedef struct {
    const Result *result;
    uint64_t count;
    bool is_by_value; /* In the order of `top`, not of the ids. */
    ListingColumn columns[MAX_LISTED_COLUMNS];
    int column_count;

    EntryPages *pages;
    const Entries *selected; /* With neither, the views are read from `first_slot`. */
    const uint64_t *order;   /* If set, the order in which to visit `selected`. */
    View view;
    View extras[MAX_EXTRA_COLUMNS];
    uint64_t first_slot;
} Listing;

/* `selected` is what `selection` chose. A result with no `whole` gives an empty listing. */
Listing listing_of_selected(const Result *result, const Selection *selection,
                            const Entries *selected);

Listing listing_of_pages(const Result *result, const Selection *selection, EntryPages *pages,
                         uint64_t count);

static inline bool listing_is_selected(const Listing *listing) {
    return listing->selected || (listing->pages && listing->pages->are_selected);
}

/* Valid while the run, which is on the host, lasts. */
bool listing_of_range(Run *run, const Result *result, uint64_t offset, uint64_t limit,
                      Listing *listing);

/* Of a column that has values. */
static inline Type column_type(const Listing *listing, const ListingColumn *column) {
    const Result *result = listing->result;
    if (column->field) {
        return column->field->type;
    }
    return column->kind == COLUMN_EXTRA ? result->columns[column->extra].matrix->type
                                        : result->whole->matrix->type;
}

static inline bool listing_is_whole(const Listing *listing) {
    return listing->count == listing->result->whole->matrix->entries;
}

typedef struct {
    const Listing *listing;
    uint64_t visited;
    uint64_t slot;
    uint32_t position;

    /* The entry that cursor_next moved to. */
    uint32_t row;
    uint32_t col;
    Scalar value;
    Scalar extras[MAX_EXTRA_COLUMNS];
} ListingCursor;

ListingCursor listing_cursor(const Listing *listing);
bool cursor_next(ListingCursor *cursor);

/* Unless the listing reads its views: the entries that hold the cursor's next, and its index among
 * them. NULL if they cannot be fetched. */
const Entries *cursor_entries(const ListingCursor *cursor, uint64_t *index);

/* Text if `text` is set, else `number`. */
typedef struct {
    const char *text;
    size_t length;
    Scalar number;
    bool is_null; /* A record's field that names no vertex. Its number is -1. */
} ListingCell;

ListingCell null_cell(void);

ListingCell cell_of_id(const Ids *ids, uint32_t index);

/* For a column of ids: the entry's position among them, or NO_INDEX if it is null. */
uint32_t cursor_index(const ListingCursor *cursor, const ListingColumn *column);
ListingCell cursor_cell(const ListingCursor *cursor, const ListingColumn *column);
