/* Jaccard similarity on the simple graph: the neighbours that two vertices share, over those that
 * either has. A product counts the shared ones, and the degrees give the rest. Every pair that was
 * asked for has an entry, even if it shares none. */
#include "engine/algorithms/jaccard_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/pairs.h"

typedef struct {
    Operand graph;
    IdList pairs;
    OptionalId source;
} JaccardParameters;

/* In the source's row: how many neighbours it shares with each other vertex. */
static Matrix *two_hops_from(Run *run, const OperationInput *input, Matrix *simple) {
    const JaccardParameters *parameters = input->parameters;
    Id ends[] = {parameters->source.id, parameters->source.id};
    MxmOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_PAIR), .type = TYPE_INT32};
    SCOPED_MATRIX *start =
        pattern_of_pairs(run, input->ids, (IdList){ends, 2}, "source", MISSING_ERROR);
    SCOPED_MATRIX *one_hop = matrix_mxm(run, start, simple, &options);
    SCOPED_MATRIX *two_hops = matrix_mxm(run, one_hop, simple, &options);
    SCOPED_MATRIX *others = matrix_filter(run, two_hops, &(Filter){.select.kind = SELECT_OFFDIAG});
    return matrix_as_compressed(run, others);
}

static Matrix *similarities(Run *run, Matrix *simple, Matrix *pairs, Matrix *common) {
    SCOPED_BUFFER *values = common ? buffer_create(run, pairs->entries, sizeof(double)) : NULL;
    if (!values ||
        !RUN_STEP(jaccard_coefficients, run, simple, pairs, common, buffer_data(values))) {
        return NULL;
    }
    Matrix *matrix = matrix_with_values(run, pairs, TYPE_FP64, values);
    if (matrix) {
        matrix->symmetric = pairs == simple;
    }
    return matrix;
}

static bool run_jaccard(Run *run, const OperationInput *input, Result *result) {
    const JaccardParameters *parameters = input->parameters;
    SCOPED_MATRIX *simple = simple_form(run, input->matrix);
    SCOPED_MATRIX *pairs = NULL;
    SCOPED_MATRIX *common = NULL;
    if (!simple) {
        return false;
    }
    if (parameters->source.is_given) {
        common = two_hops_from(run, input, simple);
        pairs = matrix_retain(common);
    } else if (parameters->pairs.items) {
        pairs = pattern_of_pairs(run, input->ids, parameters->pairs, "pairs", input->missing);
        common = common_neighbours(run, simple, pairs);
    } else {
        SCOPED_MATRIX *lower = matrix_select(run, simple, (Select){.kind = SELECT_LOWER});
        pairs = matrix_retain(simple);
        common = common_neighbours(run, simple, lower);
    }
    SCOPED_MATRIX *coefficients = similarities(run, simple, pairs, common);
    return answer_by_pair(run, input, coefficients, result);
}

static bool check_jaccard(const void *arguments, Error *error) {
    const JaccardParameters *parameters = arguments;
    return !parameters->pairs.items || !parameters->source.is_given ||
           fail(error, STATUS_BAD_FIELD, "pairs: give `pairs` or `source`, not both");
}

static Sharding jaccard_sharding(const void *arguments) {
    const JaccardParameters *parameters = arguments;
    return parameters->source.is_given ? SHARDING_NONE : SHARDING_REPLICATED;
}

static Foresight foresee_jaccard(const void *arguments) {
    return foresee_by_pair(arguments, TYPE_FP64);
}

static Cost jaccard_cost(const void *arguments) {
    const JaccardParameters *parameters = arguments;
    const Matrix *matrix = parameters->graph.graph->matrix;
    CostModel model = {
        .passes = 1, .intersects_rows = true, .steps = 12, .vertex_bytes = 16, .entry_bytes = 28};
    if (parameters->pairs.items) {
        model.entries = fmax((double)parameters->pairs.count, 1);
    } else if (parameters->source.is_given) {
        model.entries = (double)matrix->entries / fmax(matrix->rows, 1);
    }
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple."),
    PARAMETER(JaccardParameters, pairs, PARAMETER_VERTEX_PAIRS,
              "These pairs, joined by an edge or not. A repeated pair appears once.",
              .positional = true),
    PARAMETER(JaccardParameters, source, PARAMETER_VERTEX,
              "This vertex with each other that shares a neighbour with it."),
    {0},
};

const Operation OP_JACCARD = {
    .name = "jaccard",
    .summary =
        "The similarity of `pairs`, of a `source` to its two-hop neighbours, or of every edge.",
    .gives = "fp64 by pair",
    .complexity = "a row intersection for each pair",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(JaccardParameters),
    .check = check_jaccard,
    .sharding = jaccard_sharding,
    .foresee = foresee_jaccard,
    .cost = jaccard_cost,
    .run = run_jaccard,
};
