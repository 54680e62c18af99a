/* Reading a view, which view.h opens. This header compiles under NVRTC. */
#pragma once

#include "engine/algebra/type.h"
#include "engine/base/hash.h"
#include "engine/base/integer.h"
#include "engine/matrix/format.h"

typedef struct {
    Format format;
    Type type;
    uint32_t rows;
    uint32_t cols;
    uint32_t stored_rows;
    uint32_t hash_mask;
    uint64_t slots;
    uint32_t hash_secret;
    bool wide_offsets;
    Scalar iso_value;
    const void *offsets;
    const uint32_t *row_list;
    const uint32_t *row_hash;
    const uint8_t *bitmap;
    const uint32_t *indices;
    const void *values; /* NULL if iso, or not asked for. */
} View;

/* A range of slots. */
typedef struct {
    uint64_t begin;
    uint64_t end;
} Span;

/* `row_hash` is an open-addressing table of positions in `row_list`, NO_INDEX where empty. It has
 * this many cells; a row is sought from hash_cell onward. */
PORTABLE uint64_t row_hash_cells(uint32_t stored_rows) {
    return (uint64_t)2 << bits_for(stored_rows);
}

PORTABLE void offset_store(void *offsets, bool wide, uint64_t position, uint64_t offset) {
    if (wide) {
        ((uint64_t *)offsets)[position] = offset;
    } else {
        ((uint32_t *)offsets)[position] = (uint32_t)offset;
    }
}

/* The first slot of the stored row at `position`, which may be `stored_rows`. */
PORTABLE uint64_t view_offset(const View *view, uint64_t position) {
    if (format_is_dense(view->format)) {
        return position * view->cols;
    }
    return view->wide_offsets ? ((const uint64_t *)view->offsets)[position]
                              : ((const uint32_t *)view->offsets)[position];
}

PORTABLE Span view_stored_row(const View *view, uint32_t position) {
    Span span = {view_offset(view, position), view_offset(view, (uint64_t)position + 1)};
    return span;
}

/* The slots of the stored row at `position`: in a sparse graph, that vertex's degree. */
PORTABLE uint64_t view_row_length(const View *view, uint64_t position) {
    return view_offset(view, position + 1) - view_offset(view, position);
}

/* The row that is stored at `position`. */
PORTABLE uint32_t view_row_at(const View *view, uint32_t position) {
    return view->format == FORMAT_HYPERSPARSE ? view->row_list[position] : position;
}

/* Where `row` is stored, or NO_INDEX. */
PORTABLE uint32_t view_position_of(const View *view, uint32_t row) {
    if (view->format != FORMAT_HYPERSPARSE) {
        return row;
    }
    uint32_t cell = hash_cell(row, view->hash_secret, view->hash_mask + (uint64_t)1);
    while (view->row_hash[cell] != NO_INDEX && view->row_list[view->row_hash[cell]] != row) {
        cell = (cell + 1) & view->hash_mask;
    }
    return view->row_hash[cell];
}

PORTABLE Span view_row(const View *view, uint32_t row) {
    Span none = {0, 0};
    uint32_t position = view_position_of(view, row);
    return position == NO_INDEX ? none : view_stored_row(view, position);
}

/* The position of the stored row that holds `slot`. A binary search. */
PORTABLE uint32_t view_position_holding(const View *view, uint64_t slot) {
    if (format_is_dense(view->format)) {
        return view->rows == 1 ? 0 : (uint32_t)(slot / view->cols);
    }
    uint32_t low = 0;
    uint32_t high = view->stored_rows;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (view_offset(view, middle) <= slot) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

PORTABLE bool view_present(const View *view, uint64_t slot) {
    return view->format != FORMAT_BITMAP || view->bitmap[slot];
}

PORTABLE uint32_t view_column(const View *view, uint64_t slot) {
    if (format_is_dense(view->format)) {
        return (uint32_t)(view->rows == 1 ? slot : slot % view->cols);
    }
    return view->indices[slot];
}

PORTABLE Scalar view_value(const View *view, uint64_t slot) {
    return view->values ? scalar_load(view->type, view->values, slot) : view->iso_value;
}

/* The slot of an entry within one row's span, or NO_SLOT. */
PORTABLE uint64_t view_find_in(const View *view, Span row, uint32_t col) {
    if (format_is_dense(view->format)) {
        return view_present(view, row.begin + col) ? row.begin + col : NO_SLOT;
    }
    uint64_t slot = lower_bound_u32(view->indices, row.begin, row.end, col);
    return slot < row.end && view->indices[slot] == col ? slot : NO_SLOT;
}

PORTABLE uint64_t view_find(const View *view, uint32_t row, uint32_t col) {
    return view_find_in(view, view_row(view, row), col);
}
