/* Places in the plane, by ForceAtlas2 (Jacomy and others, 2014) in its LinLog mode.
 *
 * A vertex's mass is its degree plus one. Any two repel by their masses over their distance, an
 * edge attracts by the logarithm of its length, and gravity keeps the components together. The
 * steps start as long as the drawing is wide, and cool. The paper's adaptive speed does not grow
 * with the drawing, and leaves a large graph tangled. */
#include "engine/algorithms/layout_steps.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/record.h"
#include "engine/matrix/draft.h"

typedef struct {
    Operand graph;
    int64_t iterations;
    int64_t seed;
} LayoutParameters;

enum { DIMENSIONS = 2 };

static bool run_layout(Run *run, const OperationInput *input, Result *result) {
    const LayoutParameters *parameters = input->parameters;
    SCOPED_MATRIX *simple = simple_form(run, input->matrix);
    SCOPED_IDS *axes = simple ? ids_range(run, 0, DIMENSIONS, true) : NULL;
    SCOPED_DRAFT positions = {0};
    if (!axes ||
        !draft_dense(run, &positions, FORMAT_FULL, simple->rows, DIMENSIONS,
                     content_valued(TYPE_FP32)) ||
        (simple->rows > 0 && !RUN_STEP(force_atlas, run, simple, (uint64_t)parameters->iterations,
                                       (uint64_t)parameters->seed, positions.values))) {
        return false;
    }
    result->whole = graph_wrap(run, positions.matrix, input->ids, axes);
    return result->whole != NULL;
}

static Foresight foresee_layout(const void *arguments) {
    Ids *ids = operand_row_ids(arguments);
    return (Foresight){
        .kind = RESULT_MATRIX,
        .type = {.type = TYPE_FP32},
        .extent = {FORMAT_FULL, ids->count, DIMENSIONS, (double)DIMENSIONS * ids->count},
        .row_ids = ids};
}

static Cost layout_cost(const void *arguments) {
    const double cell_bytes = 86;
    const double work_per_cell = 80;
    const LayoutParameters *parameters = arguments;
    double side = layout_grid_side(parameters->graph.graph->matrix->rows);
    CostModel model = {.passes = 8,
                       .steps = 4,
                       .vertex_bytes = 28,
                       .entry_bytes = 4,
                       .repeats = (double)parameters->iterations};
    Cost cost = algorithm_cost(&parameters->graph, model);
    cost.work = fmin(cost.work + model.repeats * side * side * work_per_cell, 0x1p62);
    cost.cpu_effort = cost.work;
    cost.gpu_effort = cost.work;
    cost.scratch_bytes += estimated_bytes(side * side * cell_bytes);
    return cost;
}

/* Even if there are two vertices, 0 and 1. */
static void annotate_layout(const void *arguments, Graph *stored) {
    (void)arguments;
    stored->directed = true;
    report_flag(&stored->load, "bipartite", true);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple."),
    PARAMETER(LayoutParameters, iterations, PARAMETER_INTEGER, "How many times all vertices move.",
              DEFAULT(200), AT_LEAST(1)),
    PARAMETER(LayoutParameters, seed, PARAMETER_INTEGER, "Chooses where they start.", DEFAULT(0)),
    {0},
};

const Operation OP_LAYOUT = {
    .name = "layout",
    .summary = "A place in the plane for each vertex, by ForceAtlas2.",
    .gives = "two columns of fp32 by vertex",
    .complexity = "n + m an iteration",
    .parameters = PARAMETERS,
    .size = sizeof(LayoutParameters),
    .foresee = foresee_layout,
    .cost = layout_cost,
    .run = run_layout,
    .annotate = annotate_layout,
};
