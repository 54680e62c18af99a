/* NumPy's .npy. A scalar has no dimensions, a vector is dense, and a matrix is a list of records
 * unless it is asked for dense. */
#include "proto/export/array.h"
#include "proto/export/export.h"

enum { BLOCK_SLOTS = 8192 };

static void add_structured_dtype(Text *dtype, const ListingColumn *columns, const Item *items,
                                 int count) {
    text_char(dtype, '[');
    for (int i = 0; i < count; i++) {
        text_format(dtype, "('%s', ", columns[i].name);
        add_dtype(dtype, items[i]);
        text_add(dtype, i + 1 < count ? "), " : ")]");
    }
}

static void export_records(Text *text, const Listing *listing) {
    Item items[MAX_LISTED_COLUMNS];
    int column_count = listing->column_count;
    for (int i = 0; i < column_count; i++) {
        items[i] = column_item(listing, &listing->columns[i]);
    }
    SCOPED_TEXT dtype = {0};
    add_structured_dtype(&dtype, listing->columns, items, column_count);
    add_header_of_dtype(text, &dtype, &listing->count, 1);
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        for (int i = 0; i < column_count; i++) {
            add_array_cell(text, items[i], cursor_cell(&cursor, &listing->columns[i]));
        }
    }
}

/* Inlined for each width, so that the loop is a branch-free select, a word at a time. */
static inline void blend(char *restrict destination, const char *restrict values,
                         const uint8_t *present, Scalar fill, size_t count, size_t width) {
    const size_t step = min_u64(width, sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t keep = -(uint64_t)present[i];
        for (size_t word = 0; word < width / step; word++) {
            uint64_t value = 0;
            memcpy(&value, values + i * width + word * step, step);
            value = (value & keep) | (fill.as.words[word] & ~keep);
            memcpy(destination + i * width + word * step, &value, step);
        }
    }
}

/* A bitmap or full matrix's values are already the array, but for its gaps. */
static void add_dense_values(Text *text, const View *view, Scalar fill) {
    size_t width = type_size(view->type);
    if (view->format == FORMAT_FULL) {
        text_bytes(text, view->values, view->slots * width);
        return;
    }
    fill = scalar_cast(fill, view->type);
    for (uint64_t first = 0; first < view->slots; first += BLOCK_SLOTS) {
        size_t count = min_u64(BLOCK_SLOTS, view->slots - first);
        const char *values = (const char *)view->values + first * width;
        char *end = text_reserve(text, count * width);
        if (!end) {
            return;
        }
        if (width == 8) {
            blend(end, values, view->bitmap + first, fill, count, 8);
        } else if (width == 4) {
            blend(end, values, view->bitmap + first, fill, count, 4);
        } else if (width == 1) {
            blend(end, values, view->bitmap + first, fill, count, 1);
        } else {
            blend(end, values, view->bitmap + first, fill, count, width);
        }
        text->length += count * width;
    }
}

static ListingCell absent_cell(const ListingColumn *column, Scalar fill) {
    return column->field && column->field->is_vertex ? null_cell() : (ListingCell){.number = fill};
}

static void export_dense(Text *text, const Listing *listing, Scalar fill) {
    const Graph *whole = listing->result->whole;
    const View *view = &listing->view;
    int ndim = graph_is_vector(whole) ? 1 : 2;
    const ListingColumn *columns = &listing->columns[ndim]; /* Those after the ids. */
    int column_count = whole->record ? whole->record->count : 1;
    Item items[MAX_RECORD_FIELDS] = {0};
    for (int i = 0; i < column_count; i++) {
        items[i] = column_item(listing, &columns[i]);
        if (!items[i].is_text) {
            items[i] =
                number_item(type_with_fill(items[i].type, absent_cell(&columns[i], fill).number));
        }
    }
    SCOPED_TEXT dtype = {0};
    if (whole->record) {
        add_structured_dtype(&dtype, columns, items, column_count);
    } else {
        add_dtype(&dtype, items[0]);
    }
    const uint64_t shape[] = {whole->matrix->rows, whole->matrix->cols};
    add_header_of_dtype(text, &dtype, &shape[COUNT_OF(shape) - ndim], ndim);

    if (view->values && format_is_dense(view->format) && listing_is_whole(listing) &&
        !whole->labels && items[0].type == view->type) {
        add_dense_values(text, view, fill);
        return;
    }
    ListingCursor cursor = listing_cursor(listing);
    bool has_entry = cursor_next(&cursor);
    for (uint64_t index = 0; index < shape[0] * shape[1] && !text->failed; index++) {
        bool is_present = has_entry && cursor.row * shape[1] + cursor.col == index;
        for (int i = 0; i < column_count; i++) {
            add_array_cell(text, items[i],
                           is_present ? cursor_cell(&cursor, &columns[i])
                                      : absent_cell(&columns[i], fill));
        }
        has_entry = is_present ? cursor_next(&cursor) : has_entry;
    }
}

void export_npy(Text *text, const Listing *listing, const ExportOptions *options) {
    const Result *result = listing->result;
    if (!result->whole) {
        Item item = number_item(result_number(result).type);
        add_array_header(text, item, NULL, 0);
        add_array_cell(text, item, (ListingCell){.number = result_number(result)});
    } else if (export_is_dense(result->whole, options)) {
        bool has_fill = options->fill.type != TYPE_AUTO;
        export_dense(text, listing, has_fill ? options->fill : graph_fill(result->whole));
    } else {
        export_records(text, listing);
    }
}
