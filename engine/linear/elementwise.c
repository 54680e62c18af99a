/* The operations ewise and copy. */
#include "engine/linear/overflow.h"
#include "engine/linear/record.h"

static bool has_own_ids(const Operand *operand) {
    return operand->kind == OPERAND_STORED ? operand->graph->col_ids != NULL
                                           : operand->literal.ids != NULL;
}

/* Leaves *ids NULL for a number, or an array that is matched by position. */
static bool own_vector_ids(Run *run, const Operand *operand, Ids **ids) {
    if (operand->kind == OPERAND_STORED) {
        *ids = ids_retain(operand->graph->col_ids);
    } else if (operand->kind == OPERAND_LITERAL && operand->literal.ids) {
        *ids = ids_from_list(run, (IdList){operand->literal.ids, operand->literal.count});
        return *ids != NULL;
    }
    return true;
}

static Ids *joined_ids(Run *run, const LinearJob *job, Ids *left, Ids *right, const char *left_name,
                       const char *right_name) {
    /* Only between two kinds of vertices do ids with nothing in common hint at a mistake. */
    bool must_meet =
        job->mode != MODE_UNION && (operand_is_bipartite(&job->a) || operand_is_bipartite(&job->b));
    bool fit = must_meet ? check_joinable(run, left, right, left_name, right_name)
                         : check_same_range(run, left, right, left_name, right_name);
    return fit ? aligned_union(run, left, right) : NULL;
}

/* Arrays with no ids of their own are numbered from 0, as they are exported. */
static Ids *positional_ids(Run *run, const LinearJob *job) {
    const Operand *array = job->a.kind == OPERAND_NUMBER ? &job->b : &job->a;
    if (array->kind == OPERAND_STORED || array->kind == OPERAND_LITERAL) {
        uint64_t length =
            array->kind == OPERAND_STORED ? array->graph->matrix->cols : array->literal.count;
        return ids_range(run, 0, (uint32_t)length, false);
    }
    fail(&run->error, STATUS_INVALID, "a number alone has no vertices; name a vector or a graph");
    return NULL;
}

static Ids *vector_result_ids(Run *run, const LinearJob *job) {
    SCOPED_IDS *left = NULL;
    SCOPED_IDS *right = NULL;
    if (!own_vector_ids(run, &job->a, &left) || !own_vector_ids(run, &job->b, &right)) {
        return NULL;
    }
    if (left && right) {
        return joined_ids(run, job, left, right, "the ids of `a`", "those of `b`");
    }
    return left || right ? ids_retain(left ? left : right) : positional_ids(run, job);
}

static bool find_result_ids(Run *run, const LinearJob *job, Ids **row_ids, Ids **col_ids) {
    const Operand *a = &job->a;
    const Operand *b = job->operation == &OP_COPY ? a : &job->b;
    if (operand_is_vector(a) != operand_is_vector(b)) {
        return fail(&run->error, STATUS_MISMATCH, "`a` and `b` must be two graphs or two vectors");
    }
    if (operand_is_vector(a)) {
        *col_ids = vector_result_ids(run, job);
        return *col_ids != NULL;
    }
    *row_ids = joined_ids(run, job, operand_row_ids(a), operand_row_ids(b), "the rows of `a`",
                          "the rows of `b`");
    if (*row_ids) {
        *col_ids = joined_ids(run, job, operand_col_ids(a), operand_col_ids(b),
                              "the columns of `a`", "the columns of `b`");
    }
    return *col_ids != NULL;
}

/* `row_ids` is NULL for a vector. */
static Matrix *matched_operand(Run *run, const MatchedJob *operands, const Operand *operand,
                               Ids *row_ids, Ids *col_ids) {
    bool is_b = operand == &operands->job->b;
    const char *field = is_b ? "b" : "a";
    if (!row_ids) {
        return operand_vector(run, operand, field, col_ids, operands->typing.written[is_b]);
    }
    SCOPED_LABELLED oriented =
        operand_oriented(run, operand, job_reads_values(operands->job, operand));
    return match_by_id(run, oriented, row_ids, col_ids, false, field);
}

static bool has_few_entries(const Matrix *matrix) {
    return matrix && !format_is_dense(matrix->format) &&
           fills_few(matrix->entries, (uint64_t)matrix->rows * matrix->cols);
}

/* A number stands in every slot, and would make the other operand dense. Where few slots can reach
 * the result, it need only stand in those. */
static bool confine_constant(Run *run, const MatchedJob *operands, Matrix **operand,
                             Matrix *other) {
    if (!*operand || (*operand)->format != FORMAT_FULL || !matrix_is_iso(*operand)) {
        return true;
    }
    const LinearJob *job = operands->job;
    Matrix *reach = job->mask.complement ? NULL : operands->mask;
    if (job->mode == MODE_INTERSECT && has_few_entries(other)) {
        reach = other;
    }
    return !has_few_entries(reach) ||
           matrix_replace(operand, matrix_with_iso(run, reach, (*operand)->iso_value));
}

static bool match_operands(Run *run, MatchedJob *operands, Ids *row_ids, Ids *col_ids) {
    const LinearJob *job = operands->job;
    /* The result's ids are only those that the operands happen to have, so a mask may know more. */
    bool is_strict = operand_is_bipartite(&job->a) || operand_is_bipartite(&job->mask) ||
                     !(has_own_ids(&job->a) || has_own_ids(&job->b));
    if (!operand_mask(run, &job->mask, row_ids, col_ids, is_strict, &operands->mask)) {
        return false;
    }
    operands->a = matched_operand(run, operands, &job->a, row_ids, col_ids);
    if (operands->a && job->operation == &OP_EWISE) {
        operands->b = matched_operand(run, operands, &job->b, row_ids, col_ids);
    }
    return !failed(&run->error) && confine_constant(run, operands, &operands->a, operands->b) &&
           confine_constant(run, operands, &operands->b, operands->a);
}

static Pairing pairing_of(const LinearJob *job, Multiply multiply) {
    Pairing pairing = {.multiply = multiply, .fill = {job->fill.items[0], job->fill.items[1]}};
    pairing.fills = job->mode == MODE_UNION &&
                    (job->fill.is_given || union_fills_zero(job->semiring.multiply.name));
    /* A value that is only passed through cannot wrap, so a check leaves it out. */
    pairing.is_union =
        job->mode == MODE_UNION && (pairing.fills || multiply == job->semiring.multiply.name);
    return pairing;
}

static Matrix *combine(Run *run, const MatchedJob *operands, Semiring semiring, bool estimate) {
    (void)estimate;
    const LinearJob *job = operands->job;
    Type type = operands->typing.input;
    SCOPED_MATRIX *combined = job->operation == &OP_COPY
                                  ? matrix_cast(run, operands->a, type)
                                  : matrix_pair_up(run, operands->a, operands->b,
                                                   pairing_of(job, semiring.multiply), type);
    return matrix_mask(run, combined, (Mask){operands->mask, job->mask.complement});
}

static bool run_elementwise(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    CLEANUP(matched_job_free) MatchedJob operands = {job, .evaluate = combine};
    SCOPED_IDS *row_ids = NULL;
    SCOPED_IDS *col_ids = NULL;
    OverflowRisk risk;
    if (!job_typing(job, &operands.typing, &run->error) ||
        !find_result_ids(run, job, &row_ids, &col_ids) ||
        !match_operands(run, &operands, row_ids, col_ids) ||
        !overflow_risk(run, job, &operands.typing, &risk)) {
        return false;
    }
    SCOPED_MATRIX *combined = combine(run, &operands, operands.typing.semiring, false);
    if (!overflow_check(run, risk, &operands, combined) ||
        !matrix_replace(&combined, matrix_keep_per_row(run, combined, job->keep))) {
        return false;
    }
    /* What is made of arrays is an array, so that it still fits any graph of its length. */
    bool has_ids = has_own_ids(&job->a) || has_own_ids(&job->b);
    result->whole = graph_wrap(run, combined, row_ids, has_ids ? col_ids : NULL);
    if (!result->whole) {
        return false;
    }
    graph_set_fill(result->whole, typing_fill(job, &operands.typing));
    if (job->operation == &OP_COPY && job->type.type == TYPE_AUTO &&
        job->a.kind == OPERAND_STORED) {
        result->whole->labels = ids_retain(job->a.graph->labels);
        if (report_has_flag(&job->a.graph->load, LABELS_FACT)) {
            report_flag(&result->whole->load, LABELS_FACT, true);
        }
    }
    return true;
}

static const char *const MODE_NAMES[] = {[MODE_INTERSECT] = "intersect", [MODE_UNION] = "union"};

#define A_PARAMETER                                                                                \
    PARAMETER(LinearJob, a, PARAMETER_MATRIX_OR_VECTOR, "A matrix or a vector.", .required = true, \
              .reads_values = linear_reads_a)

static const Parameter EWISE_PARAMETERS[] = {
    A_PARAMETER,
    PARAMETER(LinearJob, b, PARAMETER_MATRIX_OR_VECTOR, "Another of the same kind.",
              .required = true, .reads_values = linear_reads_b),
    PARAMETER(LinearJob, mode, PARAMETER_CHOICE, "Where both have an entry, or where either has.",
              CHOICES(MODE_NAMES)),
    {"operator", PARAMETER_OPERATOR, offsetof(LinearJob, semiring.multiply),
     .help = "Combines two values."},
    PARAMETER(LinearJob, fill, PARAMETER_VALUE_PAIR,
              "In a union, what stands for an absent entry of `a` and of `b`."),
    MASK_PARAMETER(PARAMETER_MASK),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {0},
};

const Operation OP_EWISE = {
    .name = "ewise",
    .summary = "Combines two matrices or two vectors, entry by entry.",
    .gives = "a matrix or a vector",
    .parameters = EWISE_PARAMETERS,
    LINEAR_RECORD(OP_EWISE),
    .foresee = foresee_elementwise,
    .cost = elementwise_cost,
    .run = run_elementwise,
};

static const Parameter COPY_PARAMETERS[] = {
    A_PARAMETER, MASK_PARAMETER(PARAMETER_MASK), TYPE_PARAMETER, KEEP_PARAMETER, {0},
};

const Operation OP_COPY = {
    .name = "copy",
    .summary = "The operand as selected, to read or store.",
    .gives = "a matrix or a vector",
    .parameters = COPY_PARAMETERS,
    LINEAR_RECORD(OP_COPY),
    .foresee = foresee_elementwise,
    .cost = elementwise_cost,
    .run = run_elementwise,
};
