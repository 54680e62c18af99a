#include "engine/graph/array_zeros.h"

#include "engine/matrix/distribution.h"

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

static bool find_zero(Run *host, Matrix *matrix, bool *has_zero) {
    View view;
    if (!matrix_view(host, matrix_part(matrix), READ_ENTRIES, &view)) {
        return false;
    }
    bool has_none = !view_has_zero(&view);
    bool is_known = !matrix_is_distributed(matrix) || matrix->distribution->agree(host, &has_none);
    *has_zero = !has_none;
    return is_known;
}

bool graph_inherit_array_zeros(Run *host, Graph *made, const Graph *source) {
    bool has_zero = false;
    if (!source || !graph_has_array_zeros(source) || graph_is_vector(made)) {
        return true;
    }
    if (!find_zero(host, made->matrix, &has_zero)) {
        return false;
    }
    /* In a pattern, the zeros can no longer be told from the rest. */
    bool is_pattern = matrix_is_iso(source->matrix) && !scalar_is_zero(source->matrix->iso_value);
    report_flag(&made->load, ARRAY_ZEROS_FACT, is_pattern || has_zero);
    return true;
}
