/* Matrix Market has no place for ids: rows and columns are numbered from 1, in id order, and so
 * are values that stand for vertices. */
#include <inttypes.h>

#include "engine/io/graphblas_names.h"
#include "proto/export/export.h"

/* The standard's `integer` is read as int64, and SciPy has a name for what is larger. */
static const char *field_name(Type type, bool is_unsigned) {
    if (is_unsigned) {
        return "unsigned-integer";
    }
    return type_is_complex(type) ? "complex" : type_is_float(type) ? "real" : "integer";
}

static bool is_past_int64(Scalar value) {
    return value.type == TYPE_UINT64 && value.as.uint64 > INT64_MAX;
}

static bool has_value_past_int64(const Listing *listing) {
    bool may_have = listing->result->whole->matrix->type == TYPE_UINT64;
    for (ListingCursor cursor = listing_cursor(listing); may_have && cursor_next(&cursor);) {
        if (is_past_int64(cursor.value)) {
            return true;
        }
    }
    return false;
}

/* For a type that the banner's field does not imply. */
static void add_type_line(Text *text, Type type) {
    bool is_implied = type == TYPE_INT64 || type == TYPE_FP64 || type == TYPE_FC64;
    if (!is_implied && type < COUNT_OF(GRAPHBLAS_TYPE_NAMES)) {
        text_format(text, "%%%%GraphBLAS type %s\n", GRAPHBLAS_TYPE_NAMES[type]);
    }
}

static void export_scalar(Text *text, Scalar value) {
    text_format(text, "%%%%MatrixMarket matrix array %s general\n",
                field_name(value.type, is_past_int64(value)));
    add_type_line(text, value.type);
    text_add(text, "1 1\n");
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
                is_pattern ? "pattern" : field_name(matrix->type, has_value_past_int64(listing)),
                is_symmetric ? "symmetric" : "general");
    bool has_labels = whole->labels || report_has_flag(&whole->load, LABELS_FACT);
    if (!is_pattern && !has_labels) {
        add_type_line(text, matrix->type);
    }
    text_format(text, "%" PRIu32 " %" PRIu32 " %" PRIu64 "\n",
                is_vector ? matrix->cols : matrix->rows, is_vector ? 1 : matrix->cols,
                is_symmetric ? graph_edges(whole) : listing->count);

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
