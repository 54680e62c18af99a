#include "engine/algorithms/shared/record.h"

Cost algorithm_cost(const Operand *graph, CostModel model) {
    const Matrix *matrix = graph->graph->matrix;
    double vertices = matrix->rows;
    double all_entries = (double)matrix->entries;
    double mean_degree = all_entries / fmax(vertices, 1);
    double entries = model.entries > 0 ? model.entries : all_entries;
    double pass = entries * (model.intersects_rows ? fmax(mean_degree, 1) : 1);
    double repeats = fmax(model.repeats, 1);
    double work = fmin(repeats * (pass * model.passes + vertices), 0x1p62);

    /* Each of these is another copy of the pattern. */
    bool is_selected = graph->select.kind != SELECT_ALL;
    bool is_lopsided = !matrix->symmetric || is_selected;
    int copies =
        is_selected + (is_lopsided && graph->transpose) + (is_lopsided && !model.is_one_sided);
    return (Cost){
        .work = work,
        .cpu_effort = work,
        .gpu_effort = work,
        .steps = repeats * model.steps,
        .walks = ceil(repeats * model.walks),
        .scratch_bytes =
            estimated_bytes(vertices * model.vertex_bytes + entries * model.entry_bytes +
                            copies * all_entries * sizeof(uint32_t)),
    };
}

Foresight foresee_by_vertex(const Operand *graph, Type type) {
    return foresee_vector(operand_col_ids(graph), type);
}

Foresight foresee_by_pair(const Operand *graph, Type type) {
    return foresee_like(graph, (ValueType){.type = type});
}

Foresight foresee_scores(const void *parameters) {
    return foresee_by_vertex(parameters, TYPE_FP64);
}

Foresight foresee_labels(const void *parameters) {
    Foresight labels = foresee_by_vertex(parameters, TYPE_INT32);
    labels.labels = labels.col_ids;
    return labels;
}

Type distance_type(const Operand *graph) {
    return type_is_float(graph->graph->matrix->type) ? TYPE_FP64 : TYPE_INT64;
}
