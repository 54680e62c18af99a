/* Triangles of the simple graph: the masked product of its degree-ordered triangle with itself,
 * which meets each triangle exactly once. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

typedef struct {
    Operand graph;
    bool per_vertex;
} TrianglesParameters;

static bool run_triangles(Run *run, const OperationInput *input, Result *result) {
    const TrianglesParameters *parameters = input->parameters;
    bool per_vertex = parameters->per_vertex;
    SCOPED_MATRIX *undirected = undirected_form(run, input->matrix);
    SCOPED_MATRIX *by_vertex = NULL;
    uint64_t total = 0;
    if (!undirected ||
        !matrix_count_triangles(run, undirected, &total, per_vertex ? &by_vertex : NULL)) {
        return false;
    }
    result_add_scalar(result, "value", scalar_int64((int64_t)total));
    return !per_vertex || answer_by_vertex(run, input, by_vertex, result);
}

static const char *single_number_hint(const void *arguments) {
    const TrianglesParameters *parameters = arguments;
    return parameters->per_vertex ? NULL : "set `per_vertex` to true";
}

static Foresight foresee_triangles(const void *arguments) {
    const TrianglesParameters *parameters = arguments;
    return parameters->per_vertex ? foresee_by_vertex(&parameters->graph, TYPE_INT64)
                                  : foresee_scalar(TYPE_INT64);
}

static Cost triangles_cost(const void *arguments) {
    CostModel model = {
        .passes = 0.25, .intersects_rows = true, .steps = 4, .vertex_bytes = 32, .entry_bytes = 12};
    const TrianglesParameters *parameters = arguments;
    Cost cost = algorithm_cost(arguments, model);
    cost.panels = triangles_in_panels(&parameters->graph, parameters->per_vertex);
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple."),
    PARAMETER(TrianglesParameters, per_vertex, PARAMETER_FLAG,
              "Also gives each vertex's count. Implied by `vertices`, `top` and `top_per_row`.",
              .implied_by_selection = true),
    {0},
};

static const Output OUTPUTS[] = {
    {"value", OUTPUT_NUMBER, .help = "The number of triangles."},
    {0},
};

const Operation OP_TRIANGLES = {
    .name = "triangles",
    .summary = "The triangles of the simple graph.",
    .gives = "`value`; int64 by vertex",
    .complexity = "m^1.5 at worst",
    .parameters = PARAMETERS,
    .size = sizeof(TrianglesParameters),
    .outputs = OUTPUTS,
    .single_number_hint = single_number_hint,
    .sharding = always_replicated,
    .foresee = foresee_triangles,
    .cost = triangles_cost,
    .runs_on_parts = always,
    .run = run_triangles,
};
