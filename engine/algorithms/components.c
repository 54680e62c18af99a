/* Weak components come from union-find with sampling. The first edges of each row usually join most
 * of the largest component. In a symmetric graph its members then skip their other edges, since any
 * that leaves it is also seen from the far end.
 *
 * strong.c finds the strong ones. */
#include "engine/algorithms/components_steps.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/groups.h"
#include "engine/algorithms/strong.h"

typedef struct {
    Operand graph;
    bool strong;
    bool sizes;
} ComponentsParameters;

typedef struct {
    bool is_symmetric;
    uint32_t *labels;
} Joining;

static bool join_edges(Run *run, const Panel *panel, void *context) {
    const Joining *joining = context;
    return RUN_STEP(join_panel, run, panel, joining->is_symmetric, joining->labels);
}

/* One sweep, with no sampling: every panel has to be sent anyway. */
static bool label_in_panels(Run *run, Matrix *pattern, uint32_t *labels, ComponentSizes *sizes) {
    SCOPED_PANELS panels = {0};
    return panels_open(run, pattern, VECTOR_SCRATCH, &panels) &&
           RUN_STEP(plant_forest, run, labels, pattern->rows) &&
           panels_sweep(run, &panels, join_edges, &(Joining){pattern->symmetric, labels}) &&
           RUN_STEP(flatten_forest, run, labels, pattern->rows) &&
           RUN_STEP(measure_components, run, labels, pattern->rows, sizes);
}

static bool label_weak_components(Run *run, Matrix *pattern, uint32_t *labels,
                                  ComponentSizes *sizes) {
    if (partition_applies(run, pattern)) {
        SCOPED_OWN_ROWS rows = {0};
        return partition_rows(run, pattern, &rows) &&
               RUN_STEP(weak_components_in_parts, run, &rows, labels, sizes);
    }
    return matrix_is_streamed(run, pattern)
               ? label_in_panels(run, pattern, labels, sizes)
               : RUN_STEP(weak_components, run, pattern, labels, sizes);
}

static bool label_components(Run *run, Matrix *pattern, bool strong, uint32_t *labels,
                             ComponentSizes *sizes) {
    if (!strong || pattern->symmetric) {
        return label_weak_components(run, pattern, labels, sizes);
    }
    SCOPED_MATRIX *transpose = matrix_transpose(run, pattern);
    SCOPED_MATRIX *backward = matrix_as_sparse(run, transpose);
    return backward && label_strong_components(run, pattern, backward, labels, 1) &&
           RUN_STEP(measure_components, run, labels, pattern->rows, sizes);
}

static bool run_components(Run *run, const OperationInput *input, Result *result) {
    const ComponentsParameters *parameters = input->parameters;
    SCOPED_MATRIX *pattern = directed_form(run, input->matrix);
    SCOPED_MATRIX *labels = pattern ? vector_create(run, TYPE_INT32, pattern->rows) : NULL;
    ComponentSizes sizes = {0};
    if (!labels || (pattern->rows > 0 && !label_components(run, pattern, parameters->strong,
                                                           values_of(labels), &sizes))) {
        return false;
    }
    result_add_scalar(result, "components", scalar_int64((int64_t)sizes.count));
    result_add_scalar(result, "largest", scalar_int64((int64_t)sizes.largest));
    return answer_with_groups(run, input, labels, parameters->sizes, result);
}

static Foresight foresee_components(const void *arguments) {
    return foresee_groups(arguments, ((const ComponentsParameters *)arguments)->sizes);
}

static bool finds_weak_ones(const void *arguments) {
    const ComponentsParameters *parameters = arguments;
    return !parameters->strong || (parameters->graph.graph->matrix->symmetric &&
                                   parameters->graph.select.kind == SELECT_ALL);
}

static Sharding components_sharding(const void *arguments) {
    return finds_weak_ones(arguments) ? SHARDING_SPLIT : SHARDING_NONE;
}

static Cost components_cost(const void *arguments) {
    const ComponentsParameters *parameters = arguments;
    CostModel weak = {.passes = 1, .steps = 4, .vertex_bytes = 24, .is_one_sided = true};
    CostModel strong = {.passes = 4, .steps = 20, .walks = 4, .vertex_bytes = 64, .entry_bytes = 8};
    bool is_weak = finds_weak_ones(parameters);
    Cost cost = algorithm_cost(&parameters->graph, is_weak ? weak : strong);
    cost.shards_only_to_fit = true; /* Every device makes all the joins. */
    if (is_weak) {
        cost.panels = in_row_panels(&parameters->graph, 1, weak.vertex_bytes);
    }
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple, or directed."),
    PARAMETER(ComponentsParameters, strong, PARAMETER_FLAG,
              "Two vertices belong together only if each has a directed path to the other."),
    SIZES_PARAMETER(ComponentsParameters),
    {0},
};

static const Output OUTPUTS[] = {
    {"components", OUTPUT_INTEGER, .help = "The number of components."},
    {"largest", OUTPUT_INTEGER, .help = "The vertices in the largest."},
    {0},
};

const Operation OP_COMPONENTS = {
    .name = "components",
    .summary = "Weak or strong components, each labelled by its smallest id.",
    .gives = "an id by vertex",
    .complexity = "n + m; about n if undirected with one large component",
    .parameters = PARAMETERS,
    .size = sizeof(ComponentsParameters),
    .outputs = OUTPUTS,
    .sharding = components_sharding,
    .foresee = foresee_components,
    .cost = components_cost,
    .runs_on_parts = finds_weak_ones,
    .run = run_components,
};
