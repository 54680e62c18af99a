#include "engine/graph/array_zeros.h"

bool graph_has_array_zeros(const Graph *graph) {
    return report_has_flag(&graph->load, ARRAY_ZEROS_FACT);
}

bool view_has_zero(const View *view) {
    for (uint64_t slot = 0; slot < view->slots; slot++) {
        if (view_present(view, slot) && scalar_is_zero(view_value(view, slot))) {
            return true;
        }
    }
    return false;
}

bool graph_inherit_array_zeros(Run *host, Graph *made, const Graph *source) {
    View view;
    if (!source || !graph_has_array_zeros(source) || graph_is_vector(made)) {
        return true;
    }
    if (!matrix_view(host, made->matrix, READ_ENTRIES, &view)) {
        return false;
    }
    /* In a pattern, the zeros can no longer be told from the rest. */
    bool is_pattern = matrix_is_iso(source->matrix) && !scalar_is_zero(source->matrix->iso_value);
    report_flag(&made->load, ARRAY_ZEROS_FACT, is_pattern || view_has_zero(&view));
    return true;
}
