/* Core numbers of the simple graph, by peeling.
 *
 * At level k, the vertices with at most k remaining neighbours are removed until none is left,
 * and their core number is k. What remains after level k is the (k + 1)-core. */
#include "engine/algorithms/core_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

static bool run_core(Run *run, const OperationInput *input, Result *result) {
    SCOPED_MATRIX *simple = simple_form(run, input->matrix);
    SCOPED_MATRIX *cores = simple ? vector_create(run, TYPE_INT32, simple->rows) : NULL;
    return cores && (simple->rows == 0 || RUN_STEP(core_numbers, run, simple, values_of(cores))) &&
           answer_by_vertex(run, input, cores, result);
}

static Foresight foresee_core(const void *arguments) {
    return foresee_by_vertex(arguments, TYPE_INT32);
}

static Cost core_cost(const void *arguments) {
    CostModel model = {.passes = 6, .steps = 100, .walks = 1, .vertex_bytes = 56};
    return algorithm_cost(arguments, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple."),
    {0},
};

const Operation OP_CORE = {
    .name = "core",
    .summary = "The core number of each vertex.",
    .gives = "int32 by vertex",
    .complexity = "n + m",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(Operand),
    .foresee = foresee_core,
    .cost = core_cost,
    .run = run_core,
};
