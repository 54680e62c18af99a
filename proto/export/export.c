#include "proto/export/export.h"

#include <inttypes.h>

static const uint64_t MAX_DENSE_CELLS = (uint64_t)1 << 36;

const char *const EXPORT_NAMES[EXPORT_COUNT] = {
    [EXPORT_JSON] = "json",   [EXPORT_NDJSON] = "ndjson",
    [EXPORT_CSV] = "csv",     [EXPORT_TSV] = "tsv",
    [EXPORT_MTX] = "mtx",     [EXPORT_NPY] = "npy",
    [EXPORT_NPZ] = "npz",     [EXPORT_PARQUET] = "parquet",
    [EXPORT_ARROW] = "arrow", [EXPORT_ARROW_STREAM] = "arrows",
};

const char *const EXPORT_MEDIA_TYPES[EXPORT_COUNT] = {
    [EXPORT_JSON] = "application/json",
    [EXPORT_NDJSON] = "application/x-ndjson",
    [EXPORT_CSV] = "text/csv; charset=utf-8",
    [EXPORT_TSV] = "text/tab-separated-values; charset=utf-8",
    [EXPORT_MTX] = "text/plain; charset=utf-8",
    [EXPORT_NPY] = "application/octet-stream",
    [EXPORT_NPZ] = "application/zip",
    [EXPORT_PARQUET] = "application/vnd.apache.parquet",
    [EXPORT_ARROW] = "application/vnd.apache.arrow.file",
    [EXPORT_ARROW_STREAM] = "application/vnd.apache.arrow.stream",
};

static bool check_dense(const Listing *listing, Error *error) {
    const Graph *whole = listing->result->whole;
    if (listing->is_by_value) {
        return fail(error, STATUS_INVALID,
                    "%s .npy is dense and in id order; drop `top` and `order`, or give %s",
                    graph_is_vector(whole) ? "a vector's" : "this",
                    graph_is_vector(whole) ? "records=true" : "dense=false");
    }
    const Matrix *matrix = whole->matrix;
    return (uint64_t)matrix->rows * matrix->cols <= MAX_DENSE_CELLS ||
           fail(error, STATUS_TOO_LARGE,
                "a dense array of %" PRIu32 " x %" PRIu32 " is past the limit of %" PRIu64
                " values; leave out `dense`, or give format=npz",
                matrix->rows, matrix->cols, MAX_DENSE_CELLS);
}

static bool check_headings(const Listing *listing, const ExportOptions *options, Error *error) {
    const RecordType *record = listing->result->whole->record;
    for (int i = 0; i < listing->column_count; i++) {
        const char *heading = column_heading(listing, &listing->columns[i], options);
        if (!listing->columns[i].field && record_find(record, heading, strlen(heading))) {
            return fail(error, STATUS_INVALID,
                        "the record has a field `%s`, and format=%s has another column of that "
                        "name; rename the field, or give format=json",
                        heading, EXPORT_NAMES[options->format]);
        }
    }
    return true;
}

/* NumPy has no null, so -1 stands for no vertex. */
static bool check_nulls_stand_out(const Listing *listing, const ListingColumn *column,
                                  Error *error) {
    if (!column->field || !column->ids || column_is_text(column) ||
        ids_find(column->ids, (Id){.integer = -1}) == NO_INDEX) {
        return true;
    }
    for (ListingCursor cursor = listing_cursor(listing); cursor_next(&cursor);) {
        if (cursor_index(&cursor, column) == NO_INDEX) {
            return fail(
                error, STATUS_INVALID,
                "some `%s` is no vertex, which NumPy's formats write as -1, and -1 is an id "
                "here; give format=json or csv",
                column->name);
        }
    }
    return true;
}

static bool check_records(const Listing *listing, const ExportOptions *options, Error *error) {
    const Matrix *matrix = listing->result->whole->matrix;
    if (options->format == EXPORT_MTX || (options->format == EXPORT_NPZ && !options->records)) {
        return fail(error, STATUS_INVALID,
                    "these values are records, which %s cannot hold; give format=json, csv or npy, "
                    "or npz with records=true",
                    options->format == EXPORT_MTX ? "Matrix Market" : "a SciPy matrix");
    }
    if (options->dense && options->fill.type == TYPE_AUTO &&
        listing->count < (uint64_t)matrix->rows * matrix->cols) {
        return fail(error, STATUS_INVALID,
                    "these values are records, and some are absent; give a `fill` for their "
                    "numbers, or leave out `dense`");
    }
    bool is_numpy = options->format == EXPORT_NPY || options->format == EXPORT_NPZ;
    for (int i = 0; is_numpy && i < listing->column_count; i++) {
        if (!check_nulls_stand_out(listing, &listing->columns[i], error)) {
            return false;
        }
    }
    return options->format == EXPORT_JSON || options->dense ||
           check_headings(listing, options, error);
}

bool export_check(const Listing *listing, const ExportOptions *options, Error *error) {
    const Graph *whole = listing->result->whole;
    if (!whole) {
        return true;
    }
    if (whole->record && !check_records(listing, options, error)) {
        return false;
    }
    if (options->format == EXPORT_NPZ && !options->records && whole->labels &&
        whole->labels->kind == IDS_TEXT) {
        return fail(
            error, STATUS_INVALID,
            "these values are text ids, which a SciPy matrix cannot hold; give records=true");
    }
    return !export_is_dense(whole, options) || check_dense(listing, error);
}

void export_listing(Text *text, const Listing *listing, const ExportOptions *options) {
    static Exporter *const EXPORTERS[] = {
        [EXPORT_JSON] = export_json, [EXPORT_NDJSON] = export_ndjson, [EXPORT_CSV] = export_csv,
        [EXPORT_TSV] = export_csv,   [EXPORT_MTX] = export_mtx,       [EXPORT_NPY] = export_npy,
        [EXPORT_NPZ] = export_npz,
    };
    EXPORTERS[options->format](text, listing, options);
}

void add_number_parts(Text *text, Scalar value, char separator) {
    if (!type_is_complex(value.type)) {
        text_number(text, value);
        return;
    }
    text_number(text, complex_part(value, false));
    text_char(text, separator);
    text_number(text, complex_part(value, true));
}

bool is_unweighted(const Graph *graph) {
    const Matrix *matrix = graph->matrix;
    return matrix->type == TYPE_BOOL && matrix_is_iso(matrix) && matrix->iso_value.as.boolean;
}
