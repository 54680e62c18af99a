/* Weak components, by union-find with sampling.
 *
 * A root is only ever hung under a smaller vertex, so each tree's root is its smallest member. The
 * first edges of each row usually join most of the largest component. In a symmetric graph its
 * members then skip their other edges, since any that leaves it is also seen from the far end. */
#include "engine/algorithms/components_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

typedef struct {
    Operand graph;
} ComponentsParameters;

static bool run_components(Run *run, const OperationInput *input, Result *result) {
    SCOPED_MATRIX *pattern = directed_form(run, input->matrix);
    SCOPED_MATRIX *labels = pattern ? vector_create(run, TYPE_INT32, pattern->rows) : NULL;
    ComponentSizes sizes = {0};
    if (!labels || (pattern->rows > 0 &&
                    !RUN_STEP(weak_components, run, pattern, values_of(labels), &sizes))) {
        return false;
    }
    result_add_scalar(result, "components", scalar_int64((int64_t)sizes.count));
    result_add_scalar(result, "largest", scalar_int64((int64_t)sizes.largest));
    return answer_with_labels(run, input, labels, result);
}

static Cost components_cost(const void *arguments) {
    const ComponentsParameters *parameters = arguments;
    CostModel model = {.passes = 1, .steps = 4, .vertex_bytes = 24, .is_one_sided = true};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple."),
    {0},
};

static const Output OUTPUTS[] = {
    {"components", OUTPUT_INTEGER, .help = "The number of components."},
    {"largest", OUTPUT_INTEGER, .help = "The vertices in the largest."},
    {0},
};

const Operation OP_COMPONENTS = {
    .name = "components",
    .summary = "Weak components, each labelled by its smallest id.",
    .gives = "an id by vertex",
    .complexity = "n + m; about n if undirected with one large component",
    .parameters = PARAMETERS,
    .size = sizeof(ComponentsParameters),
    .outputs = OUTPUTS,
    .cost = components_cost,
    .run = run_components,
};
