/* The graph that some vertices induce, over their ids alone. */
#include "engine/algorithms/shared/direction.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/subgraph_steps.h"
#include "engine/call/id_values.h"
#include "engine/device/memory.h"
#include "engine/ops/pick.h"

typedef struct {
    Operand graph;
    Operand members;
    OptionalId source;
    IdList sources;
    int64_t radius;
    EdgeDirection direction;
} SubgraphParameters;

static const LoadFact *unread_numbers(const SubgraphParameters *parameters) {
    return report_find(&parameters->graph.graph->load, UNREAD_NUMBERS_FACT);
}

static uint32_t radius_of(const SubgraphParameters *parameters) {
    if (parameters->radius == NOT_GIVEN) {
        return parameters->members.kind == OPERAND_NONE ? 1 : 0;
    }
    return (uint32_t)min_u64((uint64_t)parameters->radius, MAX_DIMENSION);
}

static bool check_subgraph(const void *arguments, Error *error) {
    const SubgraphParameters *parameters = arguments;
    int given = (parameters->members.kind != OPERAND_NONE) + parameters->source.is_given +
                (parameters->sources.items != NULL);
    return given == 1 ||
           fail(error, STATUS_INVALID, "subgraph: give one of `members`, `source` and `sources`");
}

/* A sparse vector. */
static Matrix *named_vertices(Run *run, const OperationInput *input) {
    const SubgraphParameters *parameters = input->parameters;
    Id source = parameters->source.id;
    Operand listed = {.kind = OPERAND_IDS, .ids = parameters->sources};
    SCOPED_MATRIX *named = NULL;
    if (parameters->source.is_given) {
        listed.ids = (IdList){&source, 1};
        operand_members(run, &listed, "source", input->ids, MISSING_ERROR, &named);
    } else if (parameters->sources.items) {
        operand_members(run, &listed, "sources", input->ids, input->missing, &named);
    } else {
        operand_members(run, &parameters->members, "members", input->ids, input->missing, &named);
    }
    return directed_form(run, named);
}

static Matrix *find_members(Run *run, const OperationInput *input) {
    const SubgraphParameters *parameters = input->parameters;
    uint32_t radius = radius_of(parameters);
    SCOPED_MATRIX *named = named_vertices(run, input);
    if (!named || named->entries == 0 || radius == 0) {
        return matrix_retain(named);
    }
    SCOPED_MATRIX *pattern = directed_form(run, input->matrix);
    SCOPED_MATRIX *forward = followed_form(run, pattern, parameters->direction);
    SCOPED_MATRIX *flags = forward ? vector_create(run, TYPE_INT32, forward->rows) : NULL;
    if (!flags || !RUN_STEP(surround, run, forward, named, radius, values_of(flags))) {
        return NULL;
    }
    SCOPED_MATRIX *reached = mask_counted_entries(run, flags, false);
    return directed_form(run, reached);
}

/* `listed` has the same vertices as `members`, on the host. */
static Matrix *induced(Run *run, Matrix *matrix, Matrix *members, IndexSet listed) {
    if (listed.count == 0) {
        return matrix_empty(run, matrix->type, 0, 0);
    }
    SCOPED_BUFFER *places = buffer_create(run, matrix->rows, sizeof(uint32_t));
    if (!places || !RUN_STEP(number_members, run, members, buffer_data(places))) {
        return NULL;
    }
    /* On the host, a few members need not cost a pass over all the edges. */
    bool picks = run_on_host(run) && listed.count < matrix->rows / 4;
    SCOPED_MATRIX *rows = picks ? pick_rows(run, matrix, listed) : matrix_retain(matrix);
    Matrix *inner =
        matrix_relabel(run, rows, &(Relabel){listed.count, listed.count, places, places});
    if (inner) {
        inner->symmetric = matrix->symmetric;
        inner->loop_free = matrix->loop_free;
    }
    return inner;
}

static bool run_subgraph(Run *run, const OperationInput *input, Result *result) {
    SCOPED_MATRIX *members = find_members(run, input);
    if (!members) {
        return false;
    }
    uint32_t count = (uint32_t)members->entries;
    SCOPED_MEMORY uint32_t *indices =
        count > 0 ? buffer_copy_out(run, members->components[COMPONENT_INDICES]) : NULL;
    SCOPED_MATRIX *inner = failed(&run->error)
                               ? NULL
                               : induced(run, input->matrix, members, (IndexSet){indices, count});
    /* Last, so that a GPU sorts the edges meanwhile. */
    SCOPED_IDS *ids = inner ? ids_subset(run, input->ids, indices, count) : NULL;
    if (!ids) {
        return false;
    }
    result_add_scalar(result, "members", scalar_int64(count));
    result->whole = graph_wrap(run, inner, ids, ids);
    return result->whole != NULL;
}

/* How many vertices it may have. Each step out multiplies them by about the mean degree, or by more
 * where there are hubs. */
static double expected_members(const SubgraphParameters *parameters) {
    const Matrix *matrix = parameters->graph.graph->matrix;
    double vertices = matrix->rows;
    double named = parameters->members.kind != OPERAND_NONE
                       ? members_extent(&parameters->members, vertices)
                       : fmax((double)parameters->sources.count, 1);
    double growth = 2 * (1 + (double)matrix->entries / fmax(vertices, 1));
    return fmin(vertices, fmax(named, 1) * pow(growth, radius_of(parameters)));
}

static Foresight foresee_subgraph(const void *arguments) {
    const SubgraphParameters *parameters = arguments;
    Foresight inner = foresee_operand(&parameters->graph);
    double members = ceil(expected_members(parameters));
    inner.extent = (Extent){FORMAT_SPARSE, members, members,
                            inner.extent.entries * members / fmax(inner.extent.rows, 1)};
    inner.row_ids = NULL;
    inner.col_ids = NULL;
    return inner;
}

static Cost subgraph_cost(const void *arguments) {
    const SubgraphParameters *parameters = arguments;
    const Matrix *matrix = parameters->graph.graph->matrix;
    bool searches = radius_of(parameters) > 0;
    double share = expected_members(parameters) / fmax(matrix->rows, 1);
    CostModel model = {.passes = 2 + searches,
                       .steps = 5,
                       .walks = searches,
                       .vertex_bytes = (searches ? 32 : 8) + 16 * share,
                       .entry_bytes = matrix_is_iso(matrix) ? 24 : 48,
                       .entries = fmax((double)matrix->entries * share, 1),
                       .is_one_sided = !searches || parameters->direction == DIRECTION_OUT};
    Cost cost = algorithm_cost(&parameters->graph, model);
    /* A GPU marks the entries to keep among all of them. */
    cost.gpu_effort += (double)matrix->entries;
    cost.scratch_bytes += matrix->entries / 2;
    cost.most_phases = radius_of(parameters) + 1.0;
    return cost;
}

static void annotate_subgraph(const void *arguments, Graph *stored) {
    const SubgraphParameters *parameters = arguments;
    stored->directed = stored->directed || parameters->graph.graph->directed;
    const LoadFact *column = unread_numbers(parameters);
    if (column) {
        report_text(&stored->load, UNREAD_NUMBERS_FACT, column->text);
    }
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as it is.", .reads_values = always, .passes_values_on = true),
    PARAMETER(SubgraphParameters, members, PARAMETER_MEMBERS,
              "A list of ids, or a vector whose entries are the vertices.", .positional = true),
    PARAMETER(SubgraphParameters, source, PARAMETER_VERTEX,
              "In place of `members`: this vertex and those around it."),
    PARAMETER(SubgraphParameters, sources, PARAMETER_VERTICES, "The same for several."),
    PARAMETER(SubgraphParameters, radius, PARAMETER_INTEGER,
              "Takes in each vertex within this many edges of those. By default 1, or 0 with "
              "`members`.",
              AT_LEAST(0)),
    DIRECTION_PARAMETER(SubgraphParameters),
    {0},
};

static const Output OUTPUTS[] = {
    {"members", OUTPUT_INTEGER, .help = "The subgraph's vertices, with or without an edge."},
    {0},
};

const Operation OP_SUBGRAPH = {
    .name = "subgraph",
    .summary = "Some vertices, or a neighbourhood, with all the edges among them.",
    .gives = "a graph",
    .complexity = "n + the members' edges; n + m on a GPU",
    .parameters = PARAMETERS,
    .size = sizeof(SubgraphParameters),
    .outputs = OUTPUTS,
    .check = check_subgraph,
    .foresee = foresee_subgraph,
    .cost = subgraph_cost,
    .run = run_subgraph,
    .annotate = annotate_subgraph,
};
