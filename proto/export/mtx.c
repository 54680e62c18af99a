/* Matrix Market has no place for ids: rows and columns are numbered from 1, in id order, and so
 * are values that stand for vertices. */
#include <inttypes.h>

#include "proto/export/export.h"

static const char *field_name(Type type) {
    return type_is_complex(type) ? "complex" : type_is_float(type) ? "real" : "integer";
}

static void export_scalar(Text *text, Scalar value) {
    text_format(text, "%%%%MatrixMarket matrix array %s general\n1 1\n", field_name(value.type));
    add_number_parts(text, value, ' ');
    text_char(text, '\n');
}

static void add_position(Text *text, uint32_t row, uint32_t col) {
    text_integer(text, (int64_t)row + 1);
    text_char(text, ' ');
    text_integer(text, (int64_t)col + 1);
}

/* The position of the vertex that a value stands for. */
static uint32_t position_of_label(const Graph *whole, Scalar value) {
    return whole->labels ? (uint32_t)value.as.int32
                         : ids_find(whole->col_ids, (Id){.integer = scalar_to_int64(value)});
}

void export_mtx(Text *text, const Listing *listing, const ExportOptions *options) {
    const Graph *whole = listing->result->whole;
    if (!whole) {
        export_scalar(text, result_number(listing->result));
        return;
    }
    const Matrix *matrix = whole->matrix;
    bool is_vector = graph_is_vector(whole);
    bool is_pattern = is_unweighted(whole);
    bool is_symmetric = options->is_stored && !is_vector && !whole->directed && matrix->symmetric &&
                        listing_is_whole(listing);
    text_format(text, "%%%%MatrixMarket matrix coordinate %s %s\n",
                is_pattern ? "pattern" : field_name(matrix->type),
                is_symmetric ? "symmetric" : "general");
    text_format(text, "%" PRIu32 " %" PRIu32 " %" PRIu64 "\n",
                is_vector ? matrix->cols : matrix->rows, is_vector ? 1 : matrix->cols,
                is_symmetric ? graph_edges(whole) : listing->count);

    bool has_labels = whole->labels || report_has_flag(&whole->load, LABELS_FACT);
    for (ListingCursor cursor = listing_cursor(listing); !text->failed && cursor_next(&cursor);) {
        if (is_symmetric && cursor.col > cursor.row) {
            continue;
        }
        add_position(text, is_vector ? cursor.col : cursor.row, is_vector ? 0 : cursor.col);
        if (!is_pattern) {
            text_char(text, ' ');
            Scalar value = has_labels
                               ? scalar_int64((int64_t)position_of_label(whole, cursor.value) + 1)
                               : cursor.value;
            add_number_parts(text, value, ' ');
        }
        text_char(text, '\n');
    }
}
