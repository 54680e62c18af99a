/* Local clustering: of the ordered pairs of a vertex's neighbours, the part that an edge joins.
 *
 * Neighbours are always those of the simple graph S. Undirected, each triangle joins two ordered
 * pairs. Directed, the pairs are counted by the row sums of (S D') under S, where D holds the
 * edges without their loops. */
#include "engine/algorithms/clustering_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

typedef struct {
    Operand graph;
    bool directed;
} ClusteringParameters;

static Matrix *count_undirected_links(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *undirected = undirected_form(run, matrix);
    SCOPED_MATRIX *triangles = NULL;
    uint64_t total = 0;
    if (!undirected || !matrix_count_triangles(run, undirected, &total, &triangles)) {
        return NULL;
    }
    return vector_scale(run, triangles, scalar_int64(2));
}

static Matrix *count_directed_links(Run *run, Matrix *matrix, Matrix *simple) {
    SCOPED_MATRIX *pattern = directed_form(run, matrix);
    SCOPED_MATRIX *edges = without_loops(run, pattern);
    MxmOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_PAIR),
                          .type = TYPE_INT64,
                          .mask = {.pattern = simple},
                          .reduce = REDUCE_ROWS,
                          .transpose_b = true};
    return matrix_mxm(run, simple, edges, &options);
}

static bool run_clustering(Run *run, const OperationInput *input, Result *result) {
    const ClusteringParameters *parameters = input->parameters;
    SCOPED_MATRIX *simple = simple_form(run, input->matrix);
    if (!simple) {
        return false;
    }
    SCOPED_MATRIX *counts = parameters->directed && !input->matrix->symmetric
                                ? count_directed_links(run, input->matrix, simple)
                                : count_undirected_links(run, input->matrix);
    SCOPED_MATRIX *links = matrix_as_dense(run, counts);
    SCOPED_MATRIX *coefficients = links ? vector_create(run, TYPE_FP64, simple->rows) : NULL;
    return coefficients &&
           RUN_STEP(clustering_coefficients, run, simple, links, values_of(coefficients)) &&
           answer_by_vertex(run, input, coefficients, result);
}

static Cost clustering_cost(const void *arguments) {
    CostModel model = {
        .passes = 0.5, .intersects_rows = true, .steps = 6, .vertex_bytes = 48, .entry_bytes = 12};
    Cost cost = algorithm_cost(arguments, model);
    cost.panels = triangles_in_panels(arguments, true);
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple, or directed."),
    PARAMETER(ClusteringParameters, directed, PARAMETER_FLAG,
              "Counts a pair of neighbours (u, w) only if the edge u -> w exists."),
    {0},
};

const Operation OP_CLUSTERING = {
    .name = "clustering",
    .summary = "The local clustering coefficient of each vertex.",
    .gives = "fp64 by vertex",
    .complexity = "as `triangles`; directed, as `jaccard`",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(ClusteringParameters),
    .sharding = always_replicated,
    .foresee = foresee_scores,
    .cost = clustering_cost,
    .run = run_clustering,
};
