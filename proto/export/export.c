#include "proto/export/export.h"

const char *const EXPORT_NAMES[EXPORT_COUNT] = {"json", "csv", "mtx", "npy"};

const char *const EXPORT_MEDIA_TYPES[EXPORT_COUNT] = {"application/json", "text/csv; charset=utf-8",
                                                      "text/plain; charset=utf-8",
                                                      "application/octet-stream"};

bool export_check(const Listing *listing, const ExportOptions *options, Error *error) {
    const Graph *whole = listing->result->whole;
    if (!whole) {
        return true;
    }
    if (options->format == EXPORT_MTX && whole->labels && whole->labels->kind == IDS_TEXT) {
        return fail(error, STATUS_INVALID,
                    "these values are text ids, which Matrix Market cannot hold; use format=csv");
    }
    if (options->format == EXPORT_NPY && graph_is_vector(whole) && !options->records &&
        listing->is_ranked) {
        return fail(error, STATUS_INVALID,
                    "a vector's .npy is dense and in id order; drop `top`, or give records=true");
    }
    return true;
}

void export_listing(Text *text, const Listing *listing, const ExportOptions *options) {
    static Exporter *const EXPORTERS[] = {export_json, export_csv, export_mtx, export_npy};
    EXPORTERS[options->format](text, listing, options);
}

bool is_unweighted(const Graph *graph) {
    const Matrix *matrix = graph->matrix;
    return matrix->type == TYPE_BOOL && matrix_is_iso(matrix) && matrix->iso_value.as.boolean;
}
