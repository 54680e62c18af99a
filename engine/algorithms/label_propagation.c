/* Communities by label propagation, as Graphalytics defines it (CDLP).
 *
 * Each vertex starts as its own label. In each iteration all vertices at once take the label that
 * is commonest among their neighbours, the smallest on a tie. An edge votes at both of its ends,
 * so a neighbour that is joined in both directions votes twice. */
#include "engine/algorithms/label_propagation_steps.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/groups.h"
#include "engine/matrix/derived.h"

typedef struct {
    Operand graph;
    int64_t iterations;
    bool sizes;
} LabelPropagationParameters;

static bool build_votes(Run *run, Matrix *pattern, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_MATRIX *votes = add_transpose(run, pattern, TYPE_INT32);
    derived->matrix = matrix_as_sparse(run, votes);
    return derived->matrix != NULL;
}

static Matrix *voting_form(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *pattern = directed_form(run, matrix);
    if (!pattern || pattern->symmetric) {
        return matrix_retain(pattern);
    }
    return derive_matrix(run, pattern, (DerivedKey){.name = "votes"}, build_votes, NULL);
}

static bool run_label_propagation(Run *run, const OperationInput *input, Result *result) {
    const LabelPropagationParameters *parameters = input->parameters;
    int64_t iterations = parameters->iterations;
    SCOPED_MATRIX *votes = voting_form(run, input->matrix);
    SCOPED_MATRIX *labels = votes ? vector_create(run, TYPE_INT32, votes->rows) : NULL;
    SCOPED_MATRIX *next = labels ? vector_create(run, TYPE_INT32, votes->rows) : NULL;
    if (!next) {
        return false;
    }
    bool changed = votes->rows > 0;
    int64_t done = 0;
    for (; changed && done < iterations; done++) {
        if (!run_continues(run) ||
            !RUN_STEP(vote_labels, run, votes, done == 0 ? NULL : values_of(labels),
                      values_of(next), &changed)) {
            return false;
        }
        Matrix *spare = labels;
        labels = next;
        next = spare;
        run_progress_outer(run, (double)(done + 1) / (double)iterations);
    }
    result_add_scalar(result, "iterations", scalar_int64(done));
    result_add_scalar(result, "converged", scalar_bool(!changed));
    return answer_with_groups(run, input, labels, parameters->sizes, result);
}

static Foresight foresee_label_propagation(const void *arguments) {
    return foresee_groups(arguments, ((const LabelPropagationParameters *)arguments)->sizes);
}

static Cost label_propagation_cost(const void *arguments) {
    const LabelPropagationParameters *parameters = arguments;
    CostModel model = {.passes = 6,
                       .steps = 3,
                       .vertex_bytes = 24,
                       .entry_bytes = 16,
                       .repeats = (double)parameters->iterations};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read in both directions."),
    PARAMETER(LabelPropagationParameters, iterations, PARAMETER_INTEGER,
              "How many times all vertices vote.", DEFAULT(10), AT_LEAST(1)),
    SIZES_PARAMETER(LabelPropagationParameters),
    {0},
};

static const Output OUTPUTS[] = {
    {"iterations", OUTPUT_INTEGER, .help = "The iterations that ran."},
    {"converged", OUTPUT_FLAG, .help = "Whether the last of them changed no label."},
    {0},
};

const Operation OP_LABEL_PROPAGATION = {
    .name = "label_propagation",
    .summary = "A community label for each vertex, by Graphalytics' CDLP.",
    .gives = "an id by vertex",
    .complexity = "n + m an iteration",
    .parameters = PARAMETERS,
    .size = sizeof(LabelPropagationParameters),
    .outputs = OUTPUTS,
    .foresee = foresee_label_propagation,
    .cost = label_propagation_cost,
    .run = run_label_propagation,
};
