/* Degrees as NetworkX counts them: the ends of edges at each vertex, so that a loop has two. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/forms.h"

typedef struct {
    Operand graph;
    EdgeDirection direction;
    bool weighted;
} DegreeParameters;

static bool is_weighted(const void *arguments) {
    return ((const DegreeParameters *)arguments)->weighted;
}

static Type degree_type(const DegreeParameters *parameters) {
    return parameters->weighted ? distance_type(&parameters->graph) : TYPE_INT64;
}

/* A full vector of the rows' sums, or with TYPE_AUTO their lengths. */
static Matrix *row_totals(Run *run, Matrix *matrix, Type type) {
    if (type == TYPE_AUTO || !matrix) {
        return matrix_row_lengths(run, matrix);
    }
    SCOPED_MATRIX *ones = matrix_constant(run, 1, matrix->cols, scalar_bool(true));
    SCOPED_MATRIX *zeros = ones ? matrix_constant(run, 1, matrix->rows, scalar_zero(type)) : NULL;
    SpmvOptions options = {
        .semiring = semiring_of(MONOID_PLUS, MULTIPLY_FIRST), .type = type, .deterministic = true};
    SCOPED_MATRIX *sums = matrix_spmv(run, matrix, ones, &options);
    return matrix_ewise(run, zeros, sums, MULTIPLY_PLUS, true, type);
}

static Matrix *sum_ends(Run *run, Matrix *edges, EdgeDirection direction, bool is_undirected,
                        Type type) {
    SCOPED_MATRIX *first = direction == DIRECTION_IN && !is_undirected
                               ? matrix_transpose(run, edges)
                               : matrix_retain(edges);
    SCOPED_MATRIX *degrees = row_totals(run, first, type);
    if (!degrees || (is_undirected ? edges->loop_free : direction != DIRECTION_BOTH)) {
        return matrix_retain(degrees);
    }
    SCOPED_MATRIX *second = is_undirected ? matrix_select(run, edges, (Select){.kind = SELECT_DIAG})
                                          : matrix_transpose(run, edges);
    SCOPED_MATRIX *more = row_totals(run, second, type);
    return matrix_ewise(run, degrees, more, MULTIPLY_PLUS, true, degrees->type);
}

/* `estimates` are the same sums in fp64. */
static bool check_fits_int64(Run *run, Matrix *estimates) {
    const double limit = 0x1p63 * (1 - 1e-9);
    Scalar least;
    Scalar greatest;
    return estimates && matrix_reduce(run, estimates, MONOID_MIN, &least) &&
           matrix_reduce(run, estimates, MONOID_MAX, &greatest) &&
           ((least.as.fp64 > -limit && greatest.as.fp64 < limit) ||
            fail(&run->error, STATUS_OVERFLOW,
                 "graph: a vertex's weights add up to about 2^63 or more, which int64 does not "
                 "hold; load the graph with type=fp64"));
}

static bool run_degree(Run *run, const OperationInput *input, Result *result) {
    const DegreeParameters *parameters = input->parameters;
    Type type = parameters->weighted ? degree_type(parameters) : TYPE_AUTO;
    SCOPED_MATRIX *edges =
        parameters->weighted ? matrix_retain(input->matrix) : directed_form(run, input->matrix);
    bool is_undirected = false;
    if (!edges || !find_undirected(run, input, &is_undirected)) {
        return false;
    }
    if (type == TYPE_INT64 && type_size(edges->type) == sizeof(int64_t)) {
        SCOPED_MATRIX *estimates =
            sum_ends(run, edges, parameters->direction, is_undirected, TYPE_FP64);
        if (!check_fits_int64(run, estimates)) {
            return false;
        }
    }
    SCOPED_MATRIX *degrees = sum_ends(run, edges, parameters->direction, is_undirected, type);
    return answer_by_vertex(run, input, degrees, result);
}

static Foresight foresee_degree(const void *arguments) {
    return foresee_by_vertex(arguments, degree_type(arguments));
}

static Cost degree_cost(const void *arguments) {
    const DegreeParameters *parameters = arguments;
    bool is_one_sided = parameters->direction == DIRECTION_OUT;
    CostModel model = {.steps = 2, .vertex_bytes = 28, .is_one_sided = is_one_sided};
    if (parameters->weighted) { /* They are widened, and so are a transpose's. */
        model.passes = is_one_sided || parameters->graph.graph->matrix->symmetric ? 1 : 2;
        model.entry_bytes = model.passes * 16;
    }
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as it is.", .reads_values = is_weighted),
    PARAMETER(DegreeParameters, direction, PARAMETER_CHOICE,
              "In a directed graph, counts the edges that leave, those that arrive, or both.",
              CHOICES(DIRECTION_NAMES), DEFAULT(DIRECTION_BOTH)),
    PARAMETER(DegreeParameters, weighted, PARAMETER_FLAG,
              "Adds up the edges' weights, in place of counting them."),
    {0},
};

const Operation OP_DEGREE = {
    .name = "degree",
    .summary = "The number of edges at each vertex, or their total weight.",
    .gives = "int64 or fp64 by vertex",
    .complexity = "n; n + m if weighted",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(DegreeParameters),
    .foresee = foresee_degree,
    .cost = degree_cost,
    .runs_on_parts = always,
    .run = run_degree,
};
