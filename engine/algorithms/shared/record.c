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

PanelCost in_row_panels(const Operand *graph, double sweeps, double vertex_bytes) {
    return (PanelCost){
        .kind = graph->select.kind == SELECT_EXPRESSION ? PANELS_NONE : PANELS_OF_ROWS,
        .sweeps = sweeps,
        .held_bytes = estimated_bytes(graph->graph->matrix->rows * vertex_bytes),
    };
}

/* The total needs half of the entries, and half of the pairs of their panels. */
PanelCost triangles_in_panels(const Operand *graph, bool by_vertex) {
    PanelCost cost =
        in_row_panels(graph, by_vertex ? 1 : 1.0 / 8, by_vertex ? 32 : VECTOR_SLOT_BYTES);
    cost.kind = cost.kind == PANELS_NONE ? PANELS_NONE : PANELS_IN_PAIRS;
    return cost;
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
