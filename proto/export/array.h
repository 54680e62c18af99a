/* The pieces of a NumPy array file, version 1.0, for .npy and .npz. */
#pragma once

#include "proto/export/listing.h"
#include "proto/text/text.h"

/* How a column's cells are laid out. Text is UTF-8, padded with zeros to the width. */
typedef struct {
    bool is_text;
    Type type;
    size_t width;
} Item;

static inline Item number_item(Type type) {
    return (Item){.type = type, .width = type_size(type)};
}

/* Text is as wide as the longest that the column shows. */
Item column_item(const Listing *listing, const ListingColumn *column);

/* As NumPy spells it, in quotes. */
void add_dtype(Text *text, Item item);

/* A scalar has no dimensions, and an array of two goes row after row. */
void add_array_header(Text *text, Item item, const uint64_t *shape, int ndim);
void add_header_of_dtype(Text *text, const Text *dtype, const uint64_t *shape, int ndim);

void add_array_cell(Text *text, Item item, ListingCell cell);
