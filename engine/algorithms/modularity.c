/* The modularity of given groups: the part of the weight that lies within them, less `resolution`
 * times the part that would if the edges were drawn by the vertices' degrees. */
#include <inttypes.h>

#include "engine/algorithms/shared/groups.h"
#include "engine/algorithms/shared/groups_steps.h"

typedef struct {
    ModularityParameters modularity;
    Operand labels;
} GivenGroups;

/* Text ids serve too: only whether two labels are equal matters. */
static bool labels_are_numbers(const void *arguments) {
    const Graph *labels = ((const GivenGroups *)arguments)->labels.graph;
    return !labels || !labels->labels || labels->record;
}

static bool refuse_unlabelled(Run *run, const OperationInput *input, Matrix *labelled) {
    SCOPED_MATRIX *all = matrix_constant(run, 1, labelled->cols, scalar_bool(true));
    SCOPED_MATRIX *others = matrix_mask(run, all, (Mask){labelled, true});
    CLEANUP(entries_free) Entries first = {0};
    return others && run->device->backend->entries(run, others, 0, 1, &first) &&
           fail(&run->error, STATUS_INVALID,
                "labels: every vertex needs one, but %" PRIu64 " lack one or have NaN, such as %s; "
                "a `subgraph` job with these labels as its `members` leaves those out",
                others->entries, id_quote(ids_get(input->ids, first.cols[0])).text);
}

/* A full vector of int64 or fp64. */
static Matrix *read_labels(Run *run, const OperationInput *input) {
    const Operand *operand = &((const GivenGroups *)input->parameters)->labels;
    Type own = operand_value_type(operand).type;
    Type type = type_is_float(own) ? TYPE_FP64 : TYPE_INT64;
    SCOPED_MATRIX *given = operand_vector(run, operand, "labels", input->ids, own);
    SCOPED_MATRIX *labels = matrix_cast(run, given, type);
    if (type == TYPE_FP64) {
        Filter is_number = {.select = {SELECT_VALUE, COMPARE_GE, scalar_fp64(-INFINITY)}};
        matrix_replace(&labels, matrix_filter(run, labels, &is_number));
    }
    if (labels && labels->entries < labels->cols) {
        refuse_unlabelled(run, input, labels);
        return NULL;
    }
    return matrix_as_dense(run, labels);
}

static bool run_modularity(Run *run, const OperationInput *input, Result *result) {
    const ModularityParameters *parameters = input->parameters;
    SCOPED_MATRIX *given = read_labels(run, input);
    SCOPED_BUFFER *labels = given ? buffer_create(run, given->cols, sizeof(uint32_t)) : NULL;
    SCOPED_NETWORK network = {0};
    double modularity = 0;
    if (!labels || !RUN_STEP(label_by_value, run, given, buffer_data(labels)) ||
        !network_open(run, input, &network) ||
        !network_modularity(run, &network, buffer_data(labels), parameters->resolution,
                            &modularity)) {
        return false;
    }
    result_add_scalar(result, "value", scalar_fp64(modularity));
    return true;
}

static const char *modularity_hint(const void *arguments) {
    (void)arguments;
    return "a `leiden` job gives labels to keep";
}

static Foresight foresee_modularity(const void *arguments) {
    (void)arguments;
    return foresee_scalar(TYPE_FP64);
}

static Cost modularity_cost(const void *arguments) {
    CostModel model = {.passes = 2, .steps = 4, .vertex_bytes = 30};
    return algorithm_cost(arguments, with_network_cost(arguments, model));
}

static const Parameter PARAMETERS[] = {
    MODULARITY_GRAPH_PARAMETER,
    PARAMETER(GivenGroups, labels, PARAMETER_VECTOR,
              "A number or an id for every vertex. Those with the same one are a group.",
              .required = true, .reads_values = labels_are_numbers),
    MODULARITY_PARAMETERS,
    {0},
};

static const Output OUTPUTS[] = {
    {"value", OUTPUT_NUMBER, .help = "The modularity."},
    {0},
};

const Operation OP_MODULARITY = {
    .name = "modularity",
    .summary = "How well given labels divide the graph into communities.",
    .gives = "`value`",
    .complexity = "n + m",
    .parameters = PARAMETERS,
    .size = sizeof(GivenGroups),
    .outputs = OUTPUTS,
    .single_number_hint = modularity_hint,
    .foresee = foresee_modularity,
    .cost = modularity_cost,
    .run = run_modularity,
};
