/* The spanning forest of least or greatest weight, by Boruvka's method.
 *
 * Where the edges are many, a forest is first grown from the best few. Most others then lie within
 * one of its trees, and are never listed. Edges never tie, so the answer is Kruskal's either way.
 */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/spanning_forest_steps.h"

typedef struct {
    Operand graph;
    bool maximum;
} SpanningForestParameters;

/* Each of the forest's edges once. */
static Matrix *forest_edges(Run *run, Matrix *weights, bool maximum) {
    if (weights->entries == 0) {
        return matrix_empty(run, weights->type, weights->rows, weights->cols);
    }
    SCOPED_BUFFER *chosen = buffer_create(run, weights->entries, sizeof(bool));
    if (!chosen || !RUN_STEP(choose_forest, run, weights, maximum, buffer_data(chosen))) {
        return NULL;
    }
    SCOPED_MATRIX *pattern = marked_entries(run, weights, chosen);
    if (!pattern || matrix_is_iso(weights)) {
        return pattern ? matrix_with_iso(run, pattern, weights->iso_value) : NULL;
    }
    return matrix_values_at(run, pattern, weights, LOOKUP_ENTRY, NULL);
}

static bool sum_as(Run *run, Matrix *matrix, Type type, Scalar *sum) {
    SCOPED_MATRIX *terms = matrix_cast(run, matrix, type);
    return terms && matrix_reduce(run, terms, MONOID_PLUS, sum);
}

/* An integer sum that wraps is far from the same sum in floats, which then stands for it. */
static bool total_weight(Run *run, Matrix *edges, Scalar *total) {
    Scalar exact;
    if (!sum_as(run, edges, TYPE_FP64, total) || type_is_float(edges->type) ||
        !sum_as(run, edges, TYPE_INT64, &exact)) {
        return !failed(&run->error);
    }
    if (fabs(scalar_to_double(exact) - total->as.fp64) < 0x1p63) {
        *total = exact;
    }
    return true;
}

static bool run_spanning_forest(Run *run, const OperationInput *input, Result *result) {
    const SpanningForestParameters *parameters = input->parameters;
    SCOPED_MATRIX *weights = matrix_as_sparse(run, input->matrix);
    if (!weights || !check_weights_are_numbers(run, weights)) {
        return false;
    }
    SCOPED_MATRIX *edges = forest_edges(run, weights, parameters->maximum);
    Scalar weight = {0};
    if (!edges || !total_weight(run, edges, &weight)) {
        return false;
    }
    result_add_scalar(result, "weight", weight);
    result_add_scalar(result, "edges", scalar_int64((int64_t)edges->entries));
    SCOPED_MATRIX *forest = add_transpose(run, edges, edges->type);
    return answer_by_pair(run, input, forest, result);
}

static Foresight foresee_spanning_forest(const void *arguments) {
    const Operand *graph = arguments;
    Foresight forest = foresee_by_pair(graph, graph->graph->matrix->type);
    forest.extent.format = FORMAT_SPARSE;
    forest.extent.entries = 2 * fmin(forest.extent.entries, forest.extent.rows);
    return forest;
}

static Cost spanning_forest_cost(const void *arguments) {
    const Operand *graph = arguments;
    CostModel model = {.passes = 8,
                       .steps = 40,
                       .vertex_bytes = 96,
                       .entry_bytes = graph->graph->matrix->symmetric ? 26 : 50,
                       .is_one_sided = true};
    return algorithm_cost(graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read in both directions, with its weights.", .reads_values = always),
    PARAMETER(SpanningForestParameters, maximum, PARAMETER_FLAG,
              "Finds the heaviest forest, in place of the lightest."),
    {0},
};

static const Output OUTPUTS[] = {
    {"weight", OUTPUT_NUMBER, .help = "The forest's total weight, each edge counted once."},
    {"edges", OUTPUT_INTEGER, .help = "The forest's edges, each counted once."},
    {0},
};

const Operation OP_SPANNING_FOREST = {
    .name = "spanning_forest",
    .summary = "The lightest or heaviest edges that keep each weak component connected.",
    .gives = "its weight by edge",
    .complexity = "usually a few times n + m; log n times that at worst",
    .parameters = PARAMETERS,
    .size = sizeof(SpanningForestParameters),
    .outputs = OUTPUTS,
    .foresee = foresee_spanning_forest,
    .cost = spanning_forest_cost,
    .run = run_spanning_forest,
};
