/* NumPy's .npz: SciPy's CSR matrix or, with `records`, an array for each column. */
#include <stdio.h>
#include <stdlib.h>

#include "proto/export/array.h"
#include "proto/export/export.h"
#include "proto/export/shown.h"
#include "proto/export/zip.h"

/* Starts the array NAME + SUFFIX, whose cells the caller adds. `length` is NULL for a scalar. */
static Text *begin_array_file(Zip *zip, const char *name, const char *suffix, Item item,
                              const uint64_t *length) {
    char file_name[MAX_FIELD_NAME_LENGTH + sizeof "_offsets.npy"];
    snprintf(file_name, sizeof file_name, "%s%s.npy", name, suffix);
    SCOPED_TEXT header = {0};
    add_array_header(&header, item, length, length ? 1 : 0);
    zip->member.failed |= header.failed;
    zip_begin_member(zip, file_name, header.length + (length ? *length : 1) * item.width);
    text_bytes(&zip->member, header.data, header.length);
    return &zip->member;
}

static void add_integer(Text *text, Item item, uint64_t value) {
    add_array_cell(text, item, (ListingCell){.number = scalar_int64((int64_t)value)});
}

/* Whether the listing is a stretch of the matrix's arrays, with no gaps. */
static bool is_contiguous(const Listing *listing) {
    return !listing->selected && !listing->pages && listing->view.format != FORMAT_BITMAP;
}

static void add_numbers(Zip *zip, const char *name, const Listing *listing,
                        const ListingColumn *column) {
    Item item = column_item(listing, column);
    Text *text = begin_array_file(zip, name, "", item, &listing->count);
    const char *values = listing->view.values;
    if (column->kind == COLUMN_VALUE && !column->ids && is_contiguous(listing) && values) {
        text_bytes(text, values + listing->first_slot * item.width, listing->count * item.width);
        return;
    }
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        add_array_cell(text, item, cursor_cell(&cursor, column));
    }
}

static void add_text_table(Zip *zip, const ListingColumn *column, const Shown *shown) {
    const Ids *ids = column->ids;
    Item offset = number_item(TYPE_INT64);
    uint64_t offset_count = shown_before(shown, ids->count) + 1;
    uint64_t bytes = 0;
    Text *text = begin_array_file(zip, column->name, "_offsets", offset, &offset_count);
    add_integer(text, offset, 0);
    for (uint32_t i = shown_from(shown, 0); i < ids->count && !text->failed;
         i = shown_from(shown, i + 1)) {
        bytes += ids_get(ids, i).length;
        add_integer(text, offset, bytes);
    }
    begin_array_file(zip, column->name, "_text", (Item){.is_text = true, .width = 1}, &bytes);
    for (uint32_t i = shown_from(shown, 0); i < ids->count && !text->failed;
         i = shown_from(shown, i + 1)) {
        Id id = ids_get(ids, i);
        text_bytes(text, id.text, id.length);
    }
}

/* Each distinct text goes once, at its own width, and the column is indices into them. */
static void add_texts(Zip *zip, const Listing *listing, const ListingColumn *column) {
    CLEANUP(shown_free) Shown shown = {0};
    if (!shown_find(listing, column, &shown)) {
        zip->member.failed = true;
        return;
    }
    Item item = number_item(TYPE_INT32);
    Text *text = begin_array_file(zip, column->name, "", item, &listing->count);
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        uint32_t index = cursor_index(&cursor, column);
        if (index == NO_INDEX) {
            add_array_cell(text, item, null_cell());
        } else {
            add_integer(text, item, shown_before(&shown, index));
        }
    }
    add_text_table(zip, column, &shown);
}

static void add_column(Zip *zip, const Listing *listing, const ListingColumn *column) {
    if (column_is_text(column)) {
        add_texts(zip, listing, column);
    } else {
        add_numbers(zip, column->name, listing, column);
    }
}

static void add_single_number(Zip *zip, const char *name, Scalar value) {
    Item item = number_item(value.type);
    add_array_cell(begin_array_file(zip, name, "", item, &(uint64_t){1}), item,
                   (ListingCell){.number = value});
}

static void add_pair(Zip *zip, const char *name, uint64_t first, uint64_t second) {
    Item item = number_item(TYPE_INT64);
    Text *text = begin_array_file(zip, name, "", item, &(uint64_t){2});
    add_integer(text, item, first);
    add_integer(text, item, second);
}

/* What scipy.sparse.load_npz reads besides the entries. */
static void add_csr_description(Zip *zip, uint64_t rows, uint64_t cols) {
    Item format = {.is_text = true, .width = strlen("csr")};
    text_add(begin_array_file(zip, "format", "", format, NULL), "csr");
    text_char(begin_array_file(zip, "_is_array", "", number_item(TYPE_BOOL), NULL), true);
    add_pair(zip, "shape", rows, cols);
}

static void add_row_offsets(Zip *zip, const Listing *listing, Item item, uint64_t rows) {
    Text *text = begin_array_file(zip, "indptr", "", item, &(uint64_t){rows + 1});
    bool is_vector = graph_is_vector(listing->result->whole);
    ListingCursor cursor = listing_cursor(listing);
    bool has_entry = cursor_next(&cursor);
    uint64_t passed = 0;
    for (uint64_t row = 0; row <= rows && !text->failed; row++) {
        while (has_entry && (is_vector ? cursor.col : cursor.row) < row) {
            passed++;
            has_entry = cursor_next(&cursor);
        }
        add_integer(text, item, passed);
    }
}

static void add_column_indices(Zip *zip, const Listing *listing, Item item) {
    Text *text = begin_array_file(zip, "indices", "", item, &listing->count);
    bool is_vector = graph_is_vector(listing->result->whole);
    const uint32_t *indices = listing->view.indices;
    if (!is_vector && is_contiguous(listing) && indices && item.width == sizeof *indices) {
        text_bytes(text, indices + listing->first_slot, listing->count * item.width);
        return;
    }
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        add_integer(text, item, is_vector ? 0 : cursor.col);
    }
}

/* The listing is in id order. A vector is one column. */
static void add_csr(Zip *zip, const Listing *listing) {
    const Graph *whole = listing->result->whole;
    bool is_vector = graph_is_vector(whole);
    uint64_t rows = is_vector ? whole->matrix->cols : whole->matrix->rows;
    Item index = number_item(listing->count > INT32_MAX ? TYPE_INT64 : TYPE_INT32);
    add_csr_description(zip, rows, is_vector ? 1 : whole->matrix->cols);
    add_row_offsets(zip, listing, index, rows);
    add_column_indices(zip, listing, index);
    for (int i = 0; i < listing->column_count; i++) {
        const ListingColumn *column = &listing->columns[i];
        if (column->kind == COLUMN_VALUE) {
            add_numbers(zip, "data", listing, column);
        } else if (column->kind == COLUMN_EXTRA) {
            add_column(zip, listing, column);
        }
    }
}

static uint64_t place_of(const Entries *entries, const uint64_t *entry) {
    return (uint64_t)entries->rows[*entry] << 32 | entries->cols[*entry];
}

static int compare_places(const void *a, const void *b, void *entries) {
    return (place_of(entries, a) > place_of(entries, b)) -
           (place_of(entries, a) < place_of(entries, b));
}

static void add_csr_of_top(Zip *zip, const Listing *top) {
    uint64_t *order = calloc(top->count + 1, sizeof *order);
    if (!order) {
        zip->member.failed = true;
        return;
    }
    for (uint64_t i = 0; i < top->count; i++) {
        order[i] = i;
    }
    Entries entries = *top->selected;
    qsort_r(order, top->count, sizeof *order, compare_places, &entries);
    Listing sorted = *top;
    sorted.order = order;
    add_csr(zip, &sorted);
    free(order);
}

uint64_t npz_scratch_bytes(const Listing *listing) {
    /* An order of the entries, and as much again to sort it. */
    uint64_t bytes = listing->is_by_value ? 2 * listing->count * sizeof *listing->order : 0;
    for (int i = 0; i < listing->column_count; i++) {
        const ListingColumn *column = &listing->columns[i];
        bytes = max_u64(bytes, column_is_text(column) ? shown_bytes(listing, column) : 0);
    }
    return bytes;
}

static void add_csr_of_number(Zip *zip, Scalar value) {
    add_csr_description(zip, 1, 1);
    add_pair(zip, "indptr", 0, 1);
    add_single_number(zip, "indices", scalar_int64(0));
    add_single_number(zip, "data", value);
}

static void add_records(Zip *zip, const Listing *listing) {
    if (!listing->result->whole) {
        add_single_number(zip, "value", result_number(listing->result));
    }
    for (int i = 0; i < listing->column_count; i++) {
        add_column(zip, listing, &listing->columns[i]);
    }
}

void export_npz(Text *text, const Listing *listing, const ExportOptions *options) {
    Zip zip;
    zip_begin(&zip, text);
    if (options->records) {
        add_records(&zip, listing);
    } else if (!listing->result->whole) {
        add_csr_of_number(&zip, result_number(listing->result));
    } else if (listing->is_by_value) {
        add_csr_of_top(&zip, listing);
    } else {
        add_csr(&zip, listing);
    }
    zip_end(&zip);
}
