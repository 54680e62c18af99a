/* The k-truss: the largest subgraph in which every edge lies in at least k - 2 triangles.
 *
 * A masked product counts every edge's triangles. Edges with too few are then removed in rounds,
 * each lowering the counts of the edges that shared a triangle with it; when very many go, the
 * product counts afresh instead. No edge of the truss is ever removed, since it keeps its triangles
 * within the truss. */
#include "engine/algorithms/ktruss_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/comm/comm.h"

typedef struct {
    Operand graph;
    int64_t k;
} KtrussParameters;

static const Select LOWER = {.kind = SELECT_LOWER};

/* With k = 2 every edge stays, also one with no support. */
static Matrix *support_of_all(Run *run, Matrix *simple) {
    SCOPED_MATRIX *lower = matrix_select(run, simple, LOWER);
    SCOPED_MATRIX *support = common_neighbours(run, simple, lower);
    SCOPED_MATRIX *zeros = support ? matrix_with_iso(run, lower, scalar_zero(TYPE_INT32)) : NULL;
    return matrix_ewise(run, support, zeros, MULTIPLY_PLUS, true, TYPE_INT32);
}

/* The support that is left after peeling, or an upper bound on it. */
static Matrix *remaining_support(Run *run, Matrix *edges, Matrix *lower, int32_t least,
                                 bool *is_exact) {
    SCOPED_MATRIX *simple = matrix_as_sparse(run, edges);
    SCOPED_MATRIX *counts = common_neighbours(run, simple, lower);
    SCOPED_MATRIX *support = matrix_as_sparse(run, counts);
    *is_exact = false;
    if (!support || support->entries == 0 || support->entries > INT32_MAX) {
        return matrix_retain(support);
    }
    SCOPED_BUFFER *remaining = buffer_create(run, support->entries, sizeof(int32_t));
    if (!remaining) {
        return NULL;
    }
    EdgePeeling peeling = {simple, support, least, buffer_data(remaining)};
    bool peeled = (!run_leads(run) || RUN_STEP(peel_edges, run, &peeling, is_exact)) &&
                  follow_leader(run, remaining, is_exact);
    return peeled ? matrix_with_values(run, support, TYPE_INT32, remaining) : NULL;
}

/* The lower triangle of the truss, valued by support. */
static Matrix *peel(Run *run, Matrix *simple, int64_t least_support) {
    int32_t least = (int32_t)min_u64((uint64_t)least_support, INT32_MAX);
    Filter is_supported = {.select = {SELECT_VALUE, COMPARE_GE, scalar_int64(least)}};
    SCOPED_MATRIX *edges = matrix_retain(simple);
    SCOPED_MATRIX *lower = matrix_select(run, simple, LOWER);
    for (int64_t counted = 1; run_continues(run); counted++) {
        SCOPED_PINS(run); /* Only the first count reads the whole graph. */
        bool is_exact = false;
        SCOPED_MATRIX *support = remaining_support(run, edges, lower, least, &is_exact);
        SCOPED_MATRIX *kept = matrix_filter(run, support, &is_supported);
        if (!kept || is_exact || kept->entries == support->entries || kept->entries == 0) {
            return matrix_retain(kept);
        }
        matrix_replace(&lower, matrix_pattern(run, kept));
        matrix_replace(&edges, add_transpose(run, lower, TYPE_BOOL));
        /* How many counts it will take is unknown, but the early ones are the longest. */
        run_progress_outer(run, (double)counted / ((double)counted + 1));
    }
    return NULL;
}

static bool run_ktruss(Run *run, const OperationInput *input, Result *result) {
    const KtrussParameters *parameters = input->parameters;
    int64_t k = parameters->k;
    SCOPED_MATRIX *simple = simple_form(run, input->matrix);
    if (!simple) {
        return false;
    }
    SCOPED_MATRIX *lower = k == 2 ? support_of_all(run, simple) : peel(run, simple, k - 2);
    SCOPED_MATRIX *truss = add_transpose(run, lower, TYPE_INT32);
    if (!truss) {
        return false;
    }
    result_add_scalar(result, "edges", scalar_int64((int64_t)lower->entries));
    return answer_by_pair(run, input, truss, result);
}

static Foresight foresee_ktruss(const void *arguments) {
    return foresee_by_pair(arguments, TYPE_INT32);
}

static Cost ktruss_cost(const void *arguments) {
    CostModel model = {.passes = 2,
                       .intersects_rows = true,
                       .steps = 40,
                       .walks = 1,
                       .vertex_bytes = 32,
                       .entry_bytes = 40};
    return algorithm_cost(arguments, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as simple."),
    PARAMETER(KtrussParameters, k, PARAMETER_INTEGER, "A clique of k vertices is a k-truss.",
              AT_LEAST(2), .required = true, .example = "4"),
    {0},
};

static const Output OUTPUTS[] = {
    {"edges", OUTPUT_INTEGER, .help = "The truss's edges, each counted once."},
    {0},
};

const Operation OP_KTRUSS = {
    .name = "ktruss",
    .summary = "The edges in at least k - 2 triangles of such edges, valued by their triangles.",
    .gives = "int32 by edge",
    .complexity = "as `jaccard`, a few times",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(KtrussParameters),
    .outputs = OUTPUTS,
    .sharding = always_replicated,
    .foresee = foresee_ktruss,
    .cost = ktruss_cost,
    .run = run_ktruss,
};
