#include "proto/export/array.h"

#include <inttypes.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the dtypes are little-endian");

enum { PREAMBLE_BYTES = 10, HEADER_ALIGNMENT = 64 };

Item column_item(const Listing *listing, const ListingColumn *column) {
    if (!column_is_text(column)) {
        bool is_number = column_has_values(column) && !column->ids;
        return number_item(is_number ? column_type(listing, column) : TYPE_INT64);
    }
    Item item = {.is_text = true, .width = 1};
    for (ListingCursor cursor = listing_cursor(listing); cursor_next(&cursor);) {
        item.width = max_u64(item.width, cursor_cell(&cursor, column).length);
    }
    return item;
}

void add_dtype(Text *text, Item item) {
    if (item.is_text) {
        text_format(text, "'|S%zu'", item.width);
    } else {
        text_format(text, "'%s'", type_numpy_name(item.type));
    }
}

void add_header_of_dtype(Text *text, const Text *dtype, const uint64_t *shape, int ndim) {
    SCOPED_TEXT header = {0};
    text_add(&header, "{'descr': ");
    text_bytes(&header, dtype->data, dtype->length);
    text_add(&header, ", 'fortran_order': False, 'shape': (");
    for (int i = 0; i < ndim; i++) {
        text_format(&header, i == 0 ? "%" PRIu64 "," : " %" PRIu64, shape[i]);
    }
    size_t unpadded = PREAMBLE_BYTES + header.length + strlen(")}\n");
    text_format(&header, ")}%*s\n", (int)(-unpadded % HEADER_ALIGNMENT), "");

    uint16_t header_length = (uint16_t)header.length;
    text_bytes(text, "\x93NUMPY\x01\x00", PREAMBLE_BYTES - sizeof header_length);
    text_bytes(text, &header_length, sizeof header_length);
    text_bytes(text, header.data, header.length);
    text->failed |= header.failed || dtype->failed;
}

void add_array_header(Text *text, Item item, const uint64_t *shape, int ndim) {
    SCOPED_TEXT dtype = {0};
    add_dtype(&dtype, item);
    add_header_of_dtype(text, &dtype, shape, ndim);
}

void add_array_cell(Text *text, Item item, ListingCell cell) {
    char *end = text_reserve(text, item.width);
    if (!end) {
        return;
    }
    if (item.is_text) {
        memset(end, 0, item.width);
        memcpy(end, cell.text ? cell.text : "", cell.length);
    } else {
        Scalar number = scalar_cast(cell.number, item.type);
        memcpy(end, &number.as, item.width);
    }
    text->length += item.width;
}
