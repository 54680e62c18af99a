#include "engine/job/check.h"

#include <inttypes.h>

#include "engine/algorithms/algorithms.h"
#include "engine/graph/array_zeros.h"
#include "engine/job/operand.h"
#include "engine/job/typing.h"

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
    bool computes = !operation_is_algorithm(job->operation) && job->operation != OP_COPY;
    bool reads_a = computes ? job_reads_values(job, &job->a)
                            : job->operation != OP_COPY && algorithm_cost(job).reads_values;
    bool reads_b = computes && job_reads_values(job, &job->b);
    return (!reads_a || check_is_numeric(&job->a, "a", error)) &&
           (!reads_b || check_is_numeric(&job->b, job->operation == OP_SPMV ? "x" : "b", error)) &&
           check_is_numeric(&job->algorithm.personalization, "personalization", error);
}

static bool is_complex(const Operand *operand) {
    return type_is_complex(operand->kind == OPERAND_STORED ? operand->graph->matrix->type
                                                           : written_type(operand));
}

static bool refuse_complex(const char *field, Error *error) {
    return fail(error, STATUS_INVALID,
                "`%s`: complex numbers have no order, so this needs real ones; a `copy` job with "
                "\"type\": \"fp64\" takes their real parts",
                field);
}

static bool check_selects(const Job *job, Error *error) {
    const Operand *operands[] = {&job->a, &job->b, &job->mask};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        Select select = operands[i]->select;
        if (select.kind == SELECT_VALUE && comparison_needs_order(select.comparison) &&
            (is_complex(operands[i]) || type_is_complex(select.bound.type))) {
            return refuse_complex("select", error);
        }
    }
    return true;
}

static bool check_weights_are_real(const Job *job, Error *error) {
    if (algorithm_cost(job).reads_values && is_complex(&job->a)) {
        return refuse_complex("graph", error);
    }
    return !is_complex(&job->algorithm.personalization) || refuse_complex("personalization", error);
}

static bool check_positions(const Job *job, Error *error) {
    const char *name = MULTIPLY_NAMES[job->semiring.multiply];
    Monoid monoid = job->semiring.monoid;
    if (!operation_is_product(job->operation)) {
        return fail(error, STATUS_INVALID, "`operator`: %s is for mxm and spmv", name);
    }
    bool has_ids =
        job->operation == OP_MXM || multiply_traits(job->semiring.multiply).reads != READS_J;
    bool gives_ids = has_ids && !monoid_is_arithmetic(monoid) && !monoid_is_logical(monoid);
    return (job->type == TYPE_AUTO ? gives_ids : type_kind(job->type) == TYPE_KIND_INTEGER) ||
           fail(error, STATUS_INVALID,
                "`semiring`: %s_%s computes with positions in id order, so it needs an integer "
                "`type`",
                MONOID_NAMES[monoid], name);
}

static bool check_fill(const Job *job, Error *error) {
    if (job->has_fill && !job->is_union) {
        return fail(error, STATUS_INVALID, "`fill` is for \"mode\": \"union\"");
    }
    Multiply multiply = job->semiring.multiply;
    return !job->is_union || job->has_fill || !multiply_is_comparison(multiply) ||
           fail(error, STATUS_INVALID,
                "a union with %s needs `fill`: what an absent entry of `a` and of `b` is, such as "
                "[0, 0]",
                MULTIPLY_NAMES[multiply]);
}

static bool check_keep(const Job *job, Error *error) {
    if (job->keep.count == 0) {
        return true;
    }
    if (job->reduce != REDUCE_NONE) {
        return fail(error, STATUS_INVALID,
                    "`keep_per_row` and `reduce` do not go together; `store` the kept entries, "
                    "and reduce those");
    }
    return !type_is_complex(job_typing(job).output) || refuse_complex("keep_per_row", error);
}

static bool check_is_matrix(const Operand *operand, const char *field, Error *error) {
    return !operand_is_vector(operand) ||
           fail(error, STATUS_MISMATCH, "`%s` must be a graph, not a vector", field);
}

static bool check_algebra(const Job *job, Error *error) {
    if ((operation_is_product(job->operation) && !check_is_matrix(&job->a, "a", error)) ||
        (job->operation == OP_MXM && !check_is_matrix(&job->b, "b", error))) {
        return false;
    }
    if (multiply_is_positional(job->semiring.multiply)) {
        return check_positions(job, error);
    }
    Typing typing = job_typing(job);
    if (type_is_complex(typing.input) && semiring_needs_order(typing.semiring)) {
        return refuse_complex(job->operation == OP_EWISE ? "operator" : "semiring", error);
    }
    return check_fill(job, error);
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
    bool is_sound = operation_is_algorithm(job->operation)
                        ? check_is_graph(job, error) && check_weights_are_real(job, error)
                        : check_algebra(job, error) && check_keep(job, error);
    return is_sound && check_single_number(job, error) && check_values_read(job, error) &&
           check_selects(job, error);
}
