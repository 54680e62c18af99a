/* Short simple cycles. listing/ has the search. */
#include "engine/algorithms/corridor.h"
#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/strong.h"

enum { LONGEST_CYCLE = 8 };

typedef struct {
    Operand graph;
    int64_t max_length;
    OptionalId source;
    int64_t max_count;
} CyclesParameters;

/* A cycle stays within one strong component. */
static Matrix *edges_within_components(Run *run, Matrix *forward, Matrix *backward) {
    if (forward->symmetric) {
        return matrix_retain(forward);
    }
    SCOPED_MATRIX *labels = vector_create(run, TYPE_INT32, forward->rows);
    if (!labels || !label_strong_components(run, forward, backward, values_of(labels), 0.2)) {
        return NULL;
    }
    SCOPED_MATRIX *from = matrix_broadcast(run, forward, labels, LOOKUP_ROW);
    SCOPED_MATRIX *to = matrix_broadcast(run, forward, labels, LOOKUP_COL);
    SCOPED_MATRIX *is_within = matrix_ewise(run, from, to, MULTIPLY_EQ, false, TYPE_INT32);
    return matrix_where(run, forward, is_within);
}

static bool run_cycles(Run *run, const OperationInput *input, Result *result) {
    const CyclesParameters *parameters = input->parameters;
    PathRequest request = {
        .source = NO_INDEX,
        .max_length = (uint64_t)parameters->max_length,
        .max_count = (uint64_t)parameters->max_count,
        .is_undirected = !parameters->graph.graph->directed && input->matrix->symmetric,
    };
    if (parameters->source.is_given &&
        !find_vertex(run, input->ids, parameters->source.id, "source", &request.source)) {
        return false;
    }
    request.target = request.source;
    SCOPED_MATRIX *forward = directed_form(run, input->matrix);
    SCOPED_MATRIX *backward = followed_form(run, forward, DIRECTION_IN);
    if (!backward) {
        return false;
    }
    SCOPED_MATRIX *edges = parameters->source.is_given
                               ? edges_between(run, forward, backward, &request)
                               : edges_within_components(run, forward, backward);
    return answer_by_listing(run, input, edges, request, result);
}

static Foresight foresee_cycles(const void *arguments) {
    const CyclesParameters *parameters = arguments;
    return foresee_path_list(&parameters->graph, FORMAT_SPARSE,
                             usual_count(&parameters->graph, parameters->max_count),
                             (double)parameters->max_length);
}

static Cost cycles_cost(const void *arguments) {
    const CyclesParameters *parameters = arguments;
    const Matrix *matrix = parameters->graph.graph->matrix;
    double length = (double)parameters->max_length;
    double listed = usual_count(&parameters->graph, parameters->max_count) * length;
    double degree = (double)matrix->entries / fmax(matrix->rows, 1);
    /* A graph with much around each vertex reaches `max_count` early. */
    double reads_per_entry =
        parameters->source.is_given ? 1 : fmin(pow(fmax(degree, 1), length / 2 - 1), 16);
    double searched = (double)matrix->entries * reads_per_entry * length + listed;
    return listing_cost(&parameters->graph, 8, searched, listed);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as it is, directed or not."),
    PARAMETER(CyclesParameters, max_length, PARAMETER_INTEGER, "The most edges in a cycle.",
              DEFAULT(LONGEST_CYCLE), AT_LEAST(1), BELOW(LONGEST_CYCLE + 1), .positional = true),
    PARAMETER(CyclesParameters, source, PARAMETER_VERTEX,
              "Only the cycles through this vertex, each starting there."),
    MAX_COUNT_PARAMETER(CyclesParameters),
    {0},
};

static const Output OUTPUTS[] = {
    PATHS_OUTPUT,
    COMPLETE_OUTPUT,
    {0},
};

const Operation OP_CYCLES = {
    .name = "cycles",
    .summary = "The simple cycles of up to `max_length` edges, each once, the shortest first.",
    .gives = "a list of paths",
    .complexity = "the edges within `max_length` / 2 of each vertex, and the cycles listed",
    .parameters = PARAMETERS,
    .size = sizeof(CyclesParameters),
    .outputs = OUTPUTS,
    .foresee = foresee_cycles,
    .cost = cycles_cost,
    .run = run_cycles,
    .annotate = annotate_path_list,
};
