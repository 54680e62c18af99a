/* Random walks: uniform, by weight, and node2vec's.
 *
 * A step's random numbers come of the seed, the walk's number and start, and the step's number, so
 * walks are independent of each other and of the threads that take them. */
#include <inttypes.h>

#include "engine/algorithms/random_walks_steps.h"
#include "engine/algorithms/shared/chances.h"
#include "engine/algorithms/shared/path_result.h"
#include "engine/matrix/draft.h"

typedef struct {
    Operand graph;
    IdList sources;
    int64_t per_source;
    int64_t length;
    bool weighted;
    double p;
    double q;
    EdgeDirection direction;
    int64_t seed;
} RandomWalksParameters;

static bool is_second_order(const RandomWalksParameters *parameters) {
    return parameters->p != 1 || parameters->q != 1;
}

static double count_walks(const RandomWalksParameters *parameters) {
    double sources = parameters->sources.items ? (double)parameters->sources.count
                                               : parameters->graph.graph->matrix->rows;
    return sources * (double)parameters->per_source;
}

/* Unless one edge has most of a row's weight. No step tries many more than its row has. */
static double most_tries(const RandomWalksParameters *parameters) {
    double vertices = parameters->graph.graph->matrix->rows;
    return ceil(fmin(fmax(parameters->q, 1 / parameters->q), vertices + 1));
}

static bool build_shares(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    Buffer *shares = derived->parts[0] = buffer_create(run, weights->entries + 1, sizeof(uint64_t));
    return shares && RUN_STEP(sum_shares, run, weights, buffer_data(shares));
}

static bool find_shares(Run *run, RandomWalks *walks) {
    if (matrix_is_iso(walks->edges)) {
        return true;
    }
    DerivedKey key = {.name = "edge_shares"};
    const Derived *derived = derive(run, walks->edges, key, build_shares, NULL);
    walks->shares = derived ? derived->parts[0] : NULL;
    return derived != NULL;
}

static Matrix *walk_from(Run *run, RandomWalks *walks, uint32_t count, uint32_t width) {
    if (count == 0) {
        return matrix_empty(run, TYPE_INT32, 0, width);
    }
    SCOPED_DRAFT paths = {0};
    if (!draft_dense(run, &paths, FORMAT_BITMAP, count, width, content_valued(TYPE_INT32)) ||
        !find_shares(run, walks) || !RUN_STEP(take_walks, run, walks, paths.matrix)) {
        return NULL;
    }
    return draft_finish_bitmap(&paths, paths.matrix->entries);
}

static bool run_random_walks(Run *run, const OperationInput *input, Result *result) {
    const RandomWalksParameters *parameters = input->parameters;
    uint64_t count = input->matrix->rows;
    SCOPED_BUFFER *sources = parameters->sources.items
                                 ? find_listed_sources(run, input, parameters->sources, &count)
                                 : NULL;
    if (failed(&run->error)) {
        return false;
    }
    SCOPED_MATRIX *edges =
        chances_form(run, input->matrix, parameters->direction, parameters->weighted);
    if (!edges) {
        return false;
    }
    RandomWalks walks = {.edges = edges,
                         .sources = sources,
                         .per_source = (uint32_t)parameters->per_source,
                         .seed = (uint64_t)parameters->seed,
                         .back_bias = 1 / parameters->p,
                         .away_bias = 1 / parameters->q,
                         .tries = most_tries(parameters)};
    SCOPED_MATRIX *paths = walk_from(run, &walks, (uint32_t)count * walks.per_source,
                                     (uint32_t)parameters->length + 1);
    return answer_with_paths(run, input, paths, result);
}

static bool check_divisor(const char *field, double divisor, Error *error) {
    return (divisor >= 1e-100 && divisor <= 1e100) ||
           fail(error, STATUS_INVALID, "%s: must be from 1e-100 to 1e100, not %g", field, divisor);
}

static bool check_random_walks(const void *arguments, Error *error) {
    const RandomWalksParameters *parameters = arguments;
    if (!check_divisor("p", parameters->p, error) || !check_divisor("q", parameters->q, error)) {
        return false;
    }
    if (parameters->length >= MAX_DIMENSION) {
        return fail(error, STATUS_INVALID, "length: must be below %" PRIu32, MAX_DIMENSION);
    }
    return count_walks(parameters) <= MAX_DIMENSION ||
           fail(error, STATUS_INVALID,
                "per_source: that makes %.0f walks, and a job takes %" PRIu32 " at most",
                count_walks(parameters), MAX_DIMENSION);
}

static bool walks_are_weighted(const void *arguments) {
    const RandomWalksParameters *parameters = arguments;
    return parameters->weighted;
}

static Foresight foresee_random_walks(const void *arguments) {
    const RandomWalksParameters *parameters = arguments;
    return foresee_path_list(&parameters->graph, FORMAT_BITMAP, count_walks(parameters),
                             (double)parameters->length + 1);
}

static Cost random_walks_cost(const void *arguments) {
    const double reads_per_draw = 8; /* It misses the cache twice. */
    const double draws_per_search = 3;
    const RandomWalksParameters *parameters = arguments;
    const Matrix *matrix = parameters->graph.graph->matrix;
    bool has_shares = parameters->weighted && !matrix_is_iso(matrix);
    double slots = count_walks(parameters) * ((double)parameters->length + 1);
    double tries =
        fmin(most_tries(parameters), (double)matrix->entries / fmax(matrix->rows, 1) + 1);
    double draws = tries * (1 + draws_per_search * (has_shares + is_second_order(parameters)));
    CostModel model = {.passes = reads_per_draw * draws,
                       .steps = 2 + (double)parameters->length / 16,
                       .entries = fmax(slots, 1),
                       .entry_bytes = sizeof(int32_t) + 1,
                       .is_one_sided = parameters->direction == DIRECTION_OUT};
    Cost cost = algorithm_cost(&parameters->graph, model);
    cost.scratch_bytes += has_shares ? (matrix->entries + matrix->rows) * sizeof(uint64_t) : 0;
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says.", .reads_values = walks_are_weighted),
    PARAMETER(RandomWalksParameters, sources, PARAMETER_VERTICES,
              "Where the walks start, in this order and with any repeats. By default every vertex.",
              .positional = true),
    PARAMETER(RandomWalksParameters, per_source, PARAMETER_INTEGER,
              "How many walks start from each, in consecutive rows.", DEFAULT(1), AT_LEAST(1)),
    PARAMETER(RandomWalksParameters, length, PARAMETER_INTEGER, "The steps in a walk.", DEFAULT(80),
              AT_LEAST(0)),
    PARAMETER(RandomWalksParameters, weighted, PARAMETER_FLAG,
              "Chooses edges in proportion to their weights."),
    PARAMETER(RandomWalksParameters, p, PARAMETER_REAL,
              "Divides the chance of a step back to the previous vertex. Above 0.", DEFAULT(1)),
    PARAMETER(RandomWalksParameters, q, PARAMETER_REAL,
              "Divides the chance of a step to any other vertex that the previous one has no edge "
              "to. Above 0.",
              DEFAULT(1)),
    DIRECTION_PARAMETER(RandomWalksParameters),
    PARAMETER(RandomWalksParameters, seed, PARAMETER_INTEGER, "Another seed gives other walks.",
              DEFAULT(0)),
    {0},
};

static const Output OUTPUTS[] = {
    PATHS_OUTPUT,
    {0},
};

const Operation OP_RANDOM_WALKS = {
    .name = "random_walks",
    .summary = "Random walks: uniform, by weight, or as node2vec takes them.",
    .gives = "a list of paths",
    .complexity = "1 a step; log of the degree with weights, `p` or `q`",
    .parameters = PARAMETERS,
    .size = sizeof(RandomWalksParameters),
    .outputs = OUTPUTS,
    .check = check_random_walks,
    .foresee = foresee_random_walks,
    .cost = random_walks_cost,
    .run = run_random_walks,
    .annotate = annotate_path_list,
};
