#include "engine/job/check.h"

#include <inttypes.h>

#include "engine/graph/array_zeros.h"

static bool check_single_number(const Job *job, Error *error) {
    bool is_total = job->operation == OP_TRIANGLES && !job->algorithm.per_vertex;
    if (!is_total && job->reduce != REDUCE_SCALAR) {
        return true;
    }
    if (job->store) {
        return fail(error, STATUS_INVALID,
                    "the result is a single number, so there is nothing to `store`; %s",
                    is_total ? "set `per_vertex` to true" : "leave out `reduce`");
    }
    return !job->selection.has_vertices ||
           fail(error, STATUS_INVALID,
                "the result is a single number, so `vertices` has nothing to choose from; to "
                "reduce over some vertices alone, give a `mask`");
}

/* Text labels are held as positions among the ids, which must not pass for values. */
static bool check_is_numeric(const Operand *operand, const char *field, Error *error) {
    return operand->kind != OPERAND_STORED || !operand->graph->labels ||
           fail(error, STATUS_MISMATCH,
                "`%s`: the values of \"%s\" are text ids, not numbers; use it as a `mask`, or "
                "number them with a `copy` job and \"type\": \"int64\"",
                field, operand->graph->name);
}

static bool check_values_read(const Job *job, Error *error) {
    Multiply multiply = job->semiring.multiply;
    bool reads_a = job->operation == OP_EWISE && (job->is_union || multiply_reads_first(multiply));
    bool reads_b = job->is_union || multiply_reads_second(multiply);
    return (!reads_a || check_is_numeric(&job->a, "a", error)) &&
           (!reads_b || check_is_numeric(&job->b, job->operation == OP_SPMV ? "x" : "b", error)) &&
           check_is_numeric(&job->algorithm.personalization, "personalization", error);
}

static bool check_is_graph(const Job *job, Error *error) {
    const Graph *graph = job->a.graph;
    const char *operation = OPERATION_NAMES[job->operation];
    if (graph_is_vector(graph)) {
        return fail(error, STATUS_INVALID, "graph: '%s' is a vector, and %s needs a graph",
                    graph->name, operation);
    }
    if (graph_has_array_zeros(graph) && !graph_is_bipartite(graph)) {
        return fail(error, STATUS_INVALID,
                    "graph: '%s' has the zeros of a dense array as entries, and %s would take them "
                    "for edges; load it with zeros=drop, or with zeros=keep if they are edges",
                    graph->name, operation);
    }
    return !graph_is_bipartite(graph) ||
           fail(error, STATUS_INVALID,
                "graph: %s needs a square matrix whose rows and columns are the same vertices, but "
                "the %" PRIu32 " rows and %" PRIu32 " columns of '%s' have ids of their own; load "
                "it with bipartite=false, or `store` its product with its transpose",
                operation, graph->matrix->rows, graph->matrix->cols, graph->name);
}

bool job_check(const Job *job, Error *error) {
    return (!operation_is_algorithm(job->operation) || check_is_graph(job, error)) &&
           check_single_number(job, error) && check_values_read(job, error);
}
