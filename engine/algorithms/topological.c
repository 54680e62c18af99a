/* Topological levels, by peeling: a vertex is placed once all with an edge to it are.
 *
 * Each vertex that is left over has an edge from another, so going back among them ends in a cycle.
 */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/named_cycle.h"
#include "engine/algorithms/topological_steps.h"

typedef struct {
    Operand graph;
    EdgeDirection direction;
} TopologicalParameters;

static bool name_cycle(Run *run, const Levelling *levelling, const Ids *ids) {
    SCOPED_BUFFER *before = buffer_create(run, ids->count, sizeof(uint32_t));
    uint32_t member = 0;
    return before && RUN_STEP(point_back, run, levelling, buffer_data(before)) &&
           find_cycle_member(run, buffer_data(before), ids->count, &member) &&
           refuse_cycle(run, buffer_data(before), ids, member,
                        levelling->forward->symmetric
                            ? "graph: its edges lead both ways, so each is a cycle, and it has no "
                              "topological order"
                            : "graph: it has a cycle, and so no topological order");
}

static bool run_topological(Run *run, const OperationInput *input, Result *result) {
    const TopologicalParameters *parameters = input->parameters;
    SCOPED_MATRIX *pattern = directed_form(run, input->matrix);
    SCOPED_MATRIX *forward = followed_form(run, pattern, parameters->direction);
    SCOPED_MATRIX *backward =
        followed_form(run, pattern, direction_reversed(parameters->direction));
    SCOPED_MATRIX *levels =
        forward && backward ? vector_create(run, TYPE_INT32, forward->rows) : NULL;
    if (!levels) {
        return false;
    }
    Levelling levelling = {forward, backward, ALL_LEVELS, .levels = values_of(levels)};
    if (forward->rows > 0 && !RUN_STEP(assign_levels, run, &levelling)) {
        return false;
    }
    if (levelling.placed < forward->rows) {
        return name_cycle(run, &levelling, input->ids);
    }
    result_add_scalar(result, "levels", scalar_int64(levelling.level_count));
    return answer_by_vertex(run, input, levels, result);
}

static Foresight foresee_topological(const void *arguments) {
    return foresee_by_vertex(arguments, TYPE_INT32);
}

static Cost topological_cost(const void *arguments) {
    CostModel model = {.passes = 4, .steps = 2, .walks = 1, .vertex_bytes = 32};
    return algorithm_cost(arguments, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says."),
    DIRECTION_PARAMETER(TopologicalParameters),
    {0},
};

static const Output OUTPUTS[] = {
    {"levels", OUTPUT_INTEGER, .help = "The number of levels."},
    {0},
};

const Operation OP_TOPOLOGICAL = {
    .name = "topological",
    .summary = "Each vertex's level from 0, so that every edge leads to a higher one.",
    .gives = "int32 by vertex",
    .complexity = "n + m",
    .parameters = PARAMETERS,
    .size = sizeof(TopologicalParameters),
    .outputs = OUTPUTS,
    .foresee = foresee_topological,
    .cost = topological_cost,
    .run = run_topological,
};
