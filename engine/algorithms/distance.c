/* The distance between two vertices, or within each of many pairs. The host searches from both
 * ends, and takes time and memory only for what it touches. */
#include "engine/algorithms/distance.h"

#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/pairs.h"
#include "engine/device/memory.h"
#include "engine/matrix/indices.h"

typedef struct {
    Operand graph;
    OptionalId source;
    OptionalId target;
    IdList pairs;
    bool weighted;
    EdgeDirection direction;
} DistanceParameters;

/* The values are a vector with the target's entry, if there is a path. */
static bool answer_path(Run *run, const OperationInput *input, const PathMetric *metric,
                        Result *result) {
    const DistanceParameters *parameters = input->parameters;
    Ids *ids = input->ids;
    uint32_t source = 0;
    uint32_t target = 0;
    if (!find_or_skip(run, ids, parameters->source.id, "source", input->missing, &source) ||
        !find_or_skip(run, ids, parameters->target.id, "target", input->missing, &target)) {
        return false;
    }
    result->list.name = "path";
    if (source != NO_INDEX && target != NO_INDEX &&
        !(run_on_host(run) ? path_from_both_ends(run, metric, source, target, result)
                           : path_over_whole_graph(run, metric, ids, source, target, result))) {
        return false;
    }
    bool is_reached = result->list.count > 0;
    Scalar distance = is_reached ? result_number(result) : scalar_zero(metric->type);
    SCOPED_MATRIX *pattern = pattern_of_indices(run, ids->count, &target, is_reached);
    SCOPED_MATRIX *vector = pattern ? matrix_with_iso(run, pattern, distance) : NULL;
    return answer_by_vertex(run, input, vector, result);
}

static bool answer_pairs(Run *run, const OperationInput *input, const PathMetric *metric,
                         Result *result) {
    const DistanceParameters *parameters = input->parameters;
    SCOPED_MATRIX *pairs =
        pattern_of_pairs(run, input->ids, parameters->pairs, "pairs", input->missing);
    SCOPED_MEMORY uint64_t *distances =
        pairs ? memory_allocate(run, pairs->entries, sizeof *distances) : NULL;
    View view;
    if (!distances || !matrix_require_host_view(run, pairs, &view)) {
        return false;
    }
    if (!(run_on_host(run)
              ? distances_from_both_ends(run, metric, &view, distances)
              : distances_over_whole_graph(run, metric, input->ids, &view, distances))) {
        return false;
    }
    SCOPED_BUFFER *values = buffer_from_host(run, distances, pairs->entries, sizeof *distances);
    SCOPED_MATRIX *all = values ? matrix_with_values(run, pairs, metric->type, values) : NULL;
    Filter has_path = {.select = {SELECT_VALUE, COMPARE_GE, scalar_zero(metric->type)}};
    SCOPED_MATRIX *joined = matrix_filter(run, all, &has_path);
    return answer_by_pair(run, input, joined, result);
}

static bool run_distance(Run *run, const OperationInput *input, Result *result) {
    const DistanceParameters *parameters = input->parameters;
    SCOPED_MATRIX *weights =
        (parameters->weighted ? lengths_form : directed_form)(run, input->matrix);
    if (!weights) {
        return false;
    }
    bool is_float = type_is_float(weights->type);
    PathMetric metric = {weights, parameters->direction, is_float ? TYPE_FP64 : TYPE_INT64};
    if (!(parameters->pairs.items ? answer_pairs : answer_path)(run, input, &metric, result)) {
        return false;
    }
    graph_set_fill(result->whole, is_float ? scalar_fp64(INFINITY) : scalar_int64(-1));
    return true;
}

static bool check_ends(const void *arguments, Error *error) {
    const DistanceParameters *parameters = arguments;
    bool has_source = parameters->source.is_given;
    bool has_target = parameters->target.is_given;
    if (parameters->pairs.items) {
        return !(has_source || has_target) ||
               fail(error, STATUS_BAD_FIELD,
                    "pairs: give `pairs`, or `source` and `target`, not both");
    }
    return (has_source && has_target) ||
           fail(error, STATUS_BAD_FIELD, "%s: give `source` and `target`, or `pairs`",
                has_source ? "target" : "source");
}

static bool distance_is_weighted(const void *arguments) {
    const DistanceParameters *parameters = arguments;
    return parameters->weighted;
}

static Foresight foresee_distance(const void *arguments) {
    const DistanceParameters *parameters = arguments;
    Type type = parameters->weighted ? distance_type(&parameters->graph) : TYPE_INT64;
    return (parameters->pairs.items ? foresee_by_pair : foresee_by_vertex)(&parameters->graph,
                                                                           type);
}

static Cost distance_cost(const void *arguments) {
    /* What a device could have read while it waits for the steps of one search. */
    const double waiting_effort = 1e7;
    const DistanceParameters *parameters = arguments;
    const Matrix *matrix = parameters->graph.graph->matrix;
    bool has_weights = parameters->weighted && !matrix_is_iso(matrix);
    double pairs = fmax((double)parameters->pairs.count / 2, 1);
    CostModel whole_graph = {.passes = has_weights ? 6 : 0.5, .walks = 1, .repeats = pairs};
    Cost cost = algorithm_cost(&parameters->graph, whole_graph);
    cost.gpu_effort += pairs * waiting_effort;
    cost.work = cost.cpu_effort = pairs * pair_effort(matrix, has_weights);
    cost.scratch_bytes += estimated_bytes(pairs * 4 * sizeof(uint64_t));
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says.", .reads_values = distance_is_weighted),
    PARAMETER(DistanceParameters, source, PARAMETER_VERTEX, "Where the path starts.",
              .positional = true),
    PARAMETER(DistanceParameters, target, PARAMETER_VERTEX, "Where it ends.", .positional = true),
    PARAMETER(DistanceParameters, pairs, PARAMETER_VERTEX_PAIRS,
              "In place of `source` and `target`; the result is a matrix. A repeated pair appears "
              "once."),
    PARAMETER(DistanceParameters, weighted, PARAMETER_FLAG,
              "Adds up the edges' weights, in place of counting them."),
    DIRECTION_PARAMETER(DistanceParameters),
    {0},
};

static const Output OUTPUTS[] = {
    {"path", OUTPUT_VERTEX_LIST,
     .help = "The ids from `source` to `target`; empty if there is no path."},
    {"distance", OUTPUT_NUMBER, .help = "The path's total weight."},
    {0},
};

const Operation OP_DISTANCE = {
    .name = "distance",
    .summary = "A shortest path from `source` to `target`, or the distance of each of `pairs`.",
    .gives = "int64 or fp64 by pair, or for `target`",
    .complexity = "the edges near each pair's ends; n + m at worst",
    .parameters = PARAMETERS,
    .size = sizeof(DistanceParameters),
    .outputs = OUTPUTS,
    .check = check_ends,
    .foresee = foresee_distance,
    .cost = distance_cost,
    .run = run_distance,
};
