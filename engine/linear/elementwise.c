/* The operation ewise. */
#include "engine/linear/exact.h"
#include "engine/linear/labels.h"
#include "engine/linear/record.h"
#include "engine/linear/sums.h"

/* A number or a vector that takes the entries of the matrix beside it. */
static bool spreads_over(const Operand *operand, const Operand *other) {
    return !operand_is_vector(other) &&
           (operand->kind == OPERAND_NUMBER || operand_is_broadcast(operand));
}

static bool has_spread_operand(const LinearJob *job) {
    return spreads_over(&job->a, &job->b) || spreads_over(&job->b, &job->a);
}

static bool check_shapes(const LinearJob *job, Error *error) {
    if (has_spread_operand(job)) {
        return job->mode != MODE_UNION ||
               fail(error, STATUS_INVALID,
                    "a number or a broadcast beside a matrix touches its stored entries only, so "
                    "`mode` cannot be union");
    }
    return check_not_broadcast(&job->a, "a", error) && check_not_broadcast(&job->b, "b", error) &&
           (operand_is_vector(&job->a) == operand_is_vector(&job->b) ||
            fail(error, STATUS_MISMATCH,
                 "`a` and `b` must be two graphs or two vectors; beside a graph, give a "
                 "number, or a vector `as` a row, a column or a diagonal"));
}

static bool type_sum_of(const LinearJob *job, const Typing *terms, Typing *sum, Error *error) {
    return type_sum(job, values_of_type(typing_value_type(terms)), sum, error);
}

static bool check_ewise_sum(const LinearJob *job, const Typing *typing, Error *error) {
    if (job->to == SUM_NONE) {
        return !job->semiring.monoid.is_given ||
               fail(error, STATUS_INVALID, "`monoid` is for `reduce`");
    }
    Typing sum;
    bool is_vector = operand_is_vector(&job->a) && operand_is_vector(&job->b);
    return type_sum_of(job, typing, &sum, error) && check_sum(job, is_vector, &sum, error);
}

static bool check_ewise(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    return check_shapes(job, error) && job_typing(job, &typing, error) &&
           check_fill(job, &typing, error) && check_labels(job, &typing, error) &&
           check_ewise_sum(job, &typing, error) && check_into(job, error);
}

/* The operand whose kind and ids the result takes. */
static const Operand *shaping_operand(const LinearJob *job) {
    bool b_says_more = (operand_is_vector(&job->a) && !operand_is_vector(&job->b)) ||
                       (!job->a.graph && job->b.graph) ||
                       (job->a.kind == OPERAND_NUMBER && job->b.kind == OPERAND_LITERAL);
    return b_says_more ? &job->b : &job->a;
}

static Foresight foresee_ewise(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    Foresight made = foresee_like(shaping_operand(job), typing_value_type(&typing));
    made.labels = typing_function(&typing) ? likely_labels(job, typing_function(&typing), &made)
                                           : inherited_labels(job, &typing);
    Typing sum;
    Error ignored = {0};
    bool is_summed = job->to != SUM_NONE && type_sum_of(job, &typing, &sum, &ignored);
    return foresee_into(job, is_summed ? foresee_sum(job, made, &sum) : made);
}

static Cost ewise_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    const Operand *shape = shaping_operand(job);
    Extent first = operand_extent(shape, 0);
    /* How many slots a number beside it stands in. */
    double reach = job->mode == MODE_UNION ? first.cols : first.entries;
    if (job->mask.kind != OPERAND_NONE && !job->mask.complement) {
        reach = fmin(reach, operand_extent(&job->mask, first.cols).entries);
    }
    const Operand *other = shape == &job->a ? &job->b : &job->a;
    double work = first.entries +
                  (operand_is_broadcast(other) ? reach : operand_extent(other, reach).entries);
    return cost_with_into(job, cost_of_pass(work, work, typing.output));
}

static void list_ewise_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Typing typing;
    checked_job_typing(job, &typing);
    if (typing_function(&typing)) {
        need_map(visitor, typing_function(&typing));
    }
    Typing sum;
    Error ignored = {0};
    if (job->to != SUM_NONE && type_sum_of(job, &typing, &sum, &ignored)) {
        need_sum(visitor, sum.semiring, sum.output);
    }
    list_shared_needs(job, visitor);
}

/* The operands over the result's ids. */
typedef struct {
    Matrix *sides[2];
} MatchedPair;

static void pair_cleanup(MatchedPair *pair) {
    matrix_release(pair->sides[0]);
    matrix_release(pair->sides[1]);
}

#define SCOPED_PAIR CLEANUP(pair_cleanup) MatchedPair

static Named side_of(const LinearJob *job, int side) {
    return side == 0 ? (Named){&job->a, "a"} : (Named){&job->b, "b"};
}

static bool match_side(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                       int side, MatchedPair *pair) {
    Named named = side_of(job, side);
    pair->sides[side] = frame_operand(run, frame, named, typing->written[side],
                                      job_reads_values(job, named.operand));
    return pair->sides[side] != NULL;
}

static bool mask_side(Run *run, Mask mask, int side, MatchedPair *pair) {
    return matrix_replace(&pair->sides[side], matrix_within(run, pair->sides[side], mask));
}

static bool match_spread(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                         Mask mask, MatchedPair *pair) {
    int spread = spreads_over(&job->b, &job->a);
    int whole = !spread;
    if (!match_side(run, job, typing, frame, whole, pair) || !mask_side(run, mask, whole, pair)) {
        return false;
    }
    Named named = side_of(job, spread);
    bool is_column = named.operand->as == AS_COLUMN;
    SCOPED_MATRIX *vector =
        operand_vector(run, named.operand, named.field, is_column ? frame->row_ids : frame->col_ids,
                       typing->written[spread]);
    pair->sides[spread] =
        matrix_broadcast(run, pair->sides[whole], vector, is_column ? LOOKUP_ROW : LOOKUP_COL);
    return pair->sides[spread] != NULL;
}

/* The mask goes first, so that nothing is computed, or refused, that it would drop. */
static bool match_alike(Run *run, const LinearJob *job, const Typing *typing, const Frame *frame,
                        Mask mask, MatchedPair *pair) {
    if (!match_side(run, job, typing, frame, 0, pair) ||
        !match_side(run, job, typing, frame, 1, pair)) {
        return false;
    }
    int smaller = matrix_slots(pair->sides[1]) < matrix_slots(pair->sides[0]);
    return mask_side(run, mask, smaller, pair) &&
           (job->mode != MODE_UNION || mask_side(run, mask, !smaller, pair));
}

static bool match_pair(Run *run, const LinearJob *job, const Typing *typing, Frame *frame,
                       MatchedPair *pair) {
    bool is_spread = has_spread_operand(job);
    bool has_frame = is_spread ? frame_of(run, side_of(job, operand_is_vector(&job->a)), frame)
                               : frame_of_both(run, side_of(job, 0), side_of(job, 1),
                                               job->mode != MODE_UNION, frame);
    SCOPED_MATRIX *pattern = NULL;
    if (!has_frame || !frame_mask(run, frame, &job->mask, &pattern)) {
        return false;
    }
    Mask mask = {pattern, job->mask.complement};
    return (is_spread ? match_spread : match_alike)(run, job, typing, frame, mask, pair);
}

static Pairing pairing_of(const LinearJob *job, const Typing *typing, const Frame *frame) {
    bool is_union = job->mode == MODE_UNION;
    return (Pairing){
        .multiply = typing->semiring.multiply,
        .is_union = is_union,
        .fills = is_union && (job->fill.is_given || union_fills_zero(typing->semiring.multiply)),
        .fill = {job->fill.items[0], job->fill.items[1]},
        .function = typing_function(typing),
        .is_vector = !frame->row_ids,
    };
}

static bool answer_with_entries(Run *run, const LinearJob *job, const Typing *typing,
                                const Frame *frame, Matrix *entries, Ids *labels, Result *result) {
    if (job->to == SUM_NONE) {
        return frame_answer(run, frame, entries, typing->record, labels, result);
    }
    Typing sum;
    return entries && type_sum_of(job, typing, &sum, &run->error) &&
           answer_with_sum(run, job, frame, entries, &sum, &(Operand){0}, labels, result);
}

static bool is_full(const Matrix *matrix) {
    return format_is_dense(matrix->format) && matrix->entries == matrix_slots(matrix);
}

static bool is_inner_product(const LinearJob *job, const Typing *typing, const MatchedPair *pair) {
    return job->to == SUM_SCALAR && job->semiring.monoid.name == MONOID_PLUS &&
           typing->semiring.multiply == MULTIPLY_TIMES && type_is_float(typing->input) &&
           is_full(pair->sides[0]) && is_full(pair->sides[1]);
}

static bool run_ewise(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Typing typing;
    SCOPED_FRAME frame = {0};
    SCOPED_PAIR pair = {0};
    SCOPED_IDS *labels = NULL;
    if (!job_typing(job, &typing, &run->error) || !match_pair(run, job, &typing, &frame, &pair) ||
        !match_labels(run, job, &typing, &frame, &pair.sides[0], &pair.sides[1], &labels)) {
        return false;
    }
    Matrix *a = pair.sides[0];
    Matrix *b = pair.sides[1];
    if (is_inner_product(job, &typing, &pair)) {
        Scalar sum;
        bool is_summed = matrix_inner_product(run, a, b, typing.input, &sum);
        result_add_scalar(result, "value", sum);
        return is_summed;
    }
    SCOPED_MATRIX *combined = exact_pair_up(run, a, b, pairing_of(job, &typing, &frame), &typing);
    return answer_with_entries(run, job, &typing, &frame, combined, labels, result) &&
           write_into(run, input, result);
}

static const char *const MODE_NAMES[] = {[MODE_INTERSECT] = "intersect", [MODE_UNION] = "union"};

static const Parameter EWISE_PARAMETERS[] = {
    ENTRIES_PARAMETER,
    PARAMETER(LinearJob, b, PARAMETER_MATRIX_OR_VECTOR,
              "Another of the same kind, a number, or a vector `as` a row or a column.",
              .required = true, .reads_values = linear_reads_b),
    PARAMETER(LinearJob, mode, PARAMETER_CHOICE, "Where both have an entry, or where either has.",
              CHOICES(MODE_NAMES)),
    OPERATOR_PARAMETER,
    PARAMETER(LinearJob, fill, PARAMETER_VALUE_PAIR,
              "In a union, what stands for an absent entry of `a` and of `b`."),
    MASK_PARAMETER(PARAMETER_MASK),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {"reduce", PARAMETER_CHOICE, offsetof(LinearJob, to),
     .help = "Sums each row, each column or all of the result by `monoid`.", CHOICES(SUM_NAMES)},
    MONOID_PARAMETER,
    INTO_PARAMETERS(PARAMETER_MATRIX_OR_VECTOR),
    {0},
};

const Operation OP_EWISE = {
    .name = "ewise",
    .summary = "Combines two matrices or two vectors, entry by entry.",
    .gives = "a matrix or a vector",
    .parameters = EWISE_PARAMETERS,
    LINEAR_STRUCT(OP_EWISE),
    .outputs = SUM_OUTPUTS,
    .check = check_ewise,
    .single_number_hint = sum_number_hint,
    .foresee = foresee_ewise,
    .written_type = linear_written_type,
    .cost = ewise_cost,
    .list_needs = list_ewise_needs,
    .run = run_ewise,
};
