#include "proto/export/export.h"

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
    if (options->format == EXPORT_NPY && graph_is_vector(whole) && !options->records &&
        listing->is_ranked) {
        return fail(error, STATUS_INVALID,
                    "a vector's .npy is dense and in id order; drop `top` and `order`, or give "
                    "records=true");
    }
    return true;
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
