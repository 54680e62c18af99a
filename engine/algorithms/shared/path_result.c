#include "engine/algorithms/shared/path_result.h"

bool answer_with_paths(Run *run, const OperationInput *input, Matrix *paths, Result *result) {
    SCOPED_IDS *numbers = paths ? ids_range(run, 0, paths->rows, false) : NULL;
    SCOPED_IDS *places = numbers ? ids_range(run, 0, paths->cols, false) : NULL;
    result->whole = places ? graph_wrap(run, paths, numbers, places) : NULL;
    if (!result->whole) {
        return false;
    }
    result->whole->labels = ids_retain(input->ids);
    graph_set_fill(result->whole, scalar_int64(-1));
    result_add_scalar(result, "paths", scalar_int64(paths->rows));
    return true;
}

Foresight foresee_path_list(const Operand *graph, Format format, double paths,
                            double vertices_each) {
    return (Foresight){.kind = RESULT_MATRIX,
                       .type = {.type = TYPE_INT32},
                       .extent = {format, paths, vertices_each, paths * vertices_each},
                       .labels = operand_col_ids(graph)};
}

/* Its rows and columns are different things, even where it has as many of each. */
void annotate_path_list(const void *parameters, Graph *stored) {
    (void)parameters;
    stored->directed = true;
    report_flag(&stored->load, "bipartite", true);
}
