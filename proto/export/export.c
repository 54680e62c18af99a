#include "proto/export/export.h"

#include <inttypes.h>

static const uint64_t MAX_DENSE_CELLS = (uint64_t)1 << 36;

const char *const EXPORT_NAMES[EXPORT_COUNT] = {
    [EXPORT_JSON] = "json", [EXPORT_NDJSON] = "ndjson", [EXPORT_CSV] = "csv", [EXPORT_TSV] = "tsv",
    [EXPORT_MTX] = "mtx",   [EXPORT_NPY] = "npy",       [EXPORT_NPZ] = "npz",
};

const char *const EXPORT_MEDIA_TYPES[EXPORT_COUNT] = {
    [EXPORT_JSON] = "application/json",
    [EXPORT_NDJSON] = "application/x-ndjson",
    [EXPORT_CSV] = "text/csv; charset=utf-8",
    [EXPORT_TSV] = "text/tab-separated-values; charset=utf-8",
    [EXPORT_MTX] = "text/plain; charset=utf-8",
    [EXPORT_NPY] = "application/octet-stream",
    [EXPORT_NPZ] = "application/zip",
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

bool export_check(const Listing *listing, const ExportOptions *options, Error *error) {
    const Graph *whole = listing->result->whole;
    if (!whole) {
        return true;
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
    text_number(text, scalar_fp64(scalar_to_double(value)));
    text_char(text, separator);
    text_number(text, scalar_fp64(scalar_imaginary(value)));
}

bool is_unweighted(const Graph *graph) {
    const Matrix *matrix = graph->matrix;
    return matrix->type == TYPE_BOOL && matrix_is_iso(matrix) && matrix->iso_value.as.boolean;
}
