/* The simple paths between two vertices. listing/ has the search. */
#include "engine/algorithms/corridor.h"
#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/forms.h"

typedef struct {
    Operand graph;
    OptionalId source;
    OptionalId target;
    int64_t max_length;
    int64_t max_count;
    EdgeDirection direction;
} PathsParameters;

/* The one simple path from a vertex to itself has no edges. */
static bool answer_alone(Run *run, const OperationInput *input, const PathRequest *request,
                         Result *result) {
    bool has_room = request->max_count > 0;
    Scalar vertex = scalar_cast(scalar_int64(request->source), TYPE_INT32);
    SCOPED_MATRIX *paths =
        has_room ? matrix_constant(run, 1, 1, vertex) : matrix_empty(run, TYPE_INT32, 0, 0);
    return answer_with_listed(run, input, paths, has_room, result);
}

static bool run_paths(Run *run, const OperationInput *input, Result *result) {
    const PathsParameters *parameters = input->parameters;
    int64_t max_length = parameters->max_length == NOT_GIVEN ? INT64_MAX : parameters->max_length;
    PathRequest request = {.max_length = (uint64_t)max_length,
                           .max_count = (uint64_t)parameters->max_count};
    if (!find_vertex(run, input->ids, parameters->source.id, "source", &request.source) ||
        !find_vertex(run, input->ids, parameters->target.id, "target", &request.target)) {
        return false;
    }
    if (request.source == request.target) {
        return answer_alone(run, input, &request, result);
    }
    SCOPED_MATRIX *pattern = directed_form(run, input->matrix);
    SCOPED_MATRIX *forward = followed_form(run, pattern, parameters->direction);
    SCOPED_MATRIX *backward =
        followed_form(run, pattern, direction_reversed(parameters->direction));
    SCOPED_MATRIX *edges =
        forward && backward ? edges_between(run, forward, backward, &request) : NULL;
    return answer_by_listing(run, input, edges, request, result);
}

/* The shortest paths come first, and are seldom long. */
static double usual_length(const PathsParameters *parameters) {
    const double most = 16;
    return parameters->max_length == NOT_GIVEN ? most : fmin((double)parameters->max_length, most);
}

static Foresight foresee_paths(const void *arguments) {
    const PathsParameters *parameters = arguments;
    return foresee_path_list(&parameters->graph, FORMAT_SPARSE,
                             usual_count(&parameters->graph, parameters->max_count),
                             usual_length(parameters) + 1);
}

static Cost paths_cost(const void *arguments) {
    const PathsParameters *parameters = arguments;
    double entries = (double)parameters->graph.graph->matrix->entries;
    double listed =
        usual_count(&parameters->graph, parameters->max_count) * (usual_length(parameters) + 1);
    return listing_cost(&parameters->graph, 6, entries * usual_length(parameters) + listed, listed);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says."),
    PARAMETER(PathsParameters, source, PARAMETER_VERTEX, "Where the paths start.",
              .required = true),
    PARAMETER(PathsParameters, target, PARAMETER_VERTEX, "Where they end.", .required = true),
    PARAMETER(PathsParameters, max_length, PARAMETER_INTEGER,
              "The most edges in a path. By default any number.", AT_LEAST(0)),
    MAX_COUNT_PARAMETER(PathsParameters),
    DIRECTION_PARAMETER(PathsParameters),
    {0},
};

static const Output OUTPUTS[] = {
    PATHS_OUTPUT,
    COMPLETE_OUTPUT,
    {0},
};

const Operation OP_PATHS = {
    .name = "paths",
    .summary = "The simple paths from `source` to `target`, the shortest first.",
    .gives = "a list of paths",
    .complexity = "usually a few times n + m; `max_length` times that for each path at worst",
    .parameters = PARAMETERS,
    .size = sizeof(PathsParameters),
    .outputs = OUTPUTS,
    .foresee = foresee_paths,
    .cost = paths_cost,
    .run = run_paths,
    .annotate = annotate_path_list,
};
