/* The operation assign. It works out T, the entries to write, and into.c writes them. */
#include <inttypes.h>

#include "engine/call/id_values.h"
#include "engine/linear/exact.h"
#include "engine/linear/labels.h"
#include "engine/linear/moving.h"
#include "engine/linear/record.h"
#include "engine/ops/index.h"

static bool scatters(const LinearJob *job) {
    return job->index.kind != OPERAND_NONE;
}

static bool has_plain_mask(const LinearJob *job) {
    return job->mask.kind != OPERAND_NONE && !job->mask.complement;
}

/* The monoid by which values that an index sends to one place are summed, if `accum` is one. */
static WrittenMonoid monoid_of_accum(WrittenAccum accum) {
    for (int monoid = 0; accum.binary.is_given && monoid < MONOID_COUNT; monoid++) {
        if (monoid != MONOID_EQ && strcmp(MONOID_NAMES[monoid], binary_title(accum.binary)) == 0) {
            return (WrittenMonoid){.name = (Monoid)monoid, .is_given = true};
        }
    }
    return accum.monoid;
}

static bool sums_duplicates(const LinearJob *job) {
    return scatters(job) && monoid_of_accum(job->accum).is_given;
}

/* Numbers that are written for `a` take the type of `into`, if that holds them. */
static bool type_values(const LinearJob *job, Typing *typing, Error *error) {
    if (!type_moved(job, typing, error)) {
        return false;
    }
    if (job->a.kind == OPERAND_STORED || job->type.type != TYPE_AUTO ||
        operand_value_type(&job->into).record) {
        return true;
    }
    OperatorUse use = {.field = "a",
                       .x = values_of_operand(&job->into),
                       .y = values_of_operand(&job->a),
                       .type = job->type,
                       .is_union = true};
    if (!type_binary(binary_named(MULTIPLY_SECOND), &use, typing, error)) {
        return false;
    }
    typing->written[0] = typing->output = typing->written[1];
    return true;
}

static Type assign_written_type(const void *parameters, const Operand *operand) {
    const LinearJob *job = parameters;
    Typing typing;
    Error ignored = {0};
    return operand == &job->a && type_values(job, &typing, &ignored) ? typing.written[0]
                                                                     : TYPE_AUTO;
}

static bool type_duplicates(const LinearJob *job, const Typing *values, Typing *sum, Error *error) {
    WrittenMonoid monoid = monoid_of_accum(job->accum);
    OperatorUse use = {.field = "accum",
                       .x = values_of_type(typing_value_type(values)),
                       .y.stored.type = TYPE_AUTO,
                       .type = job->type,
                       .arguments = job->args};
    if (values->output == TYPE_BOOL && monoid_traits(monoid.name).sums == SUMS_CHOICE) {
        use.type = typing_value_type(values);
    }
    return type_monoid(monoid, &use, sum, error);
}

static bool check_assign(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    if (job->a.kind != OPERAND_NUMBER && !scatters(job) &&
        operand_is_vector(&job->a) != operand_is_vector(&job->into)) {
        return fail(error, STATUS_MISMATCH, "`a` must be a number, or a %s as `into` is",
                    operand_is_vector(&job->into) ? "vector" : "graph");
    }
    Typing typing;
    Typing sum;
    return check_not_broadcast(&job->a, "a", error) &&
           check_choice(job, (Named){&job->into, "into"}, error) &&
           type_values(job, &typing, error) && check_into(job, error) &&
           (!sums_duplicates(job) || type_duplicates(job, &typing, &sum, error));
}

/* How many entries T may have. */
static double written_entries(const LinearJob *job) {
    Extent into = operand_extent(&job->into, (double)job->into.literal.count);
    if (scatters(job)) {
        return operand_extent(&job->index, into.cols).entries;
    }
    if (job->a.kind != OPERAND_NUMBER) {
        return operand_extent(&job->a, into.cols).entries;
    }
    if (has_plain_mask(job)) {
        return operand_extent(&job->mask, into.cols).entries;
    }
    bool is_vector = operand_is_vector(&job->into);
    return (is_vector ? 1 : members_extent(&job->rows, into.rows)) *
           members_extent(is_vector ? &job->rows : &job->cols, into.cols);
}

static Foresight foresee_assign(const void *parameters) {
    const LinearJob *job = parameters;
    Foresight made = foresee_moved(job, &job->into);
    Typing typing;
    Typing sum;
    Error ignored = {0};
    if (type_values(job, &typing, &ignored)) {
        bool is_summed = sums_duplicates(job) && type_duplicates(job, &typing, &sum, &ignored);
        made.type = typing_value_type(is_summed ? &sum : &typing);
    }
    made.extent.entries = written_entries(job);
    return foresee_into(job, made);
}

static void list_assign_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    Typing typing;
    Typing sum;
    Error ignored = {0};
    if (sums_duplicates(job) && type_values(job, &typing, &ignored) &&
        type_duplicates(job, &typing, &sum, &ignored)) {
        need_sum(visitor, sum.semiring, sum.output);
    }
    list_shared_needs(job, visitor);
}

/* A number is written wherever its mask says, so the mask's ids join those of `into`. */
static bool find_frame(Run *run, const LinearJob *job, Frame *frame) {
    Named into = {&job->into, "into"};
    if (!scatters(job) && job->a.kind != OPERAND_NUMBER) {
        return frame_of_both(run, into, (Named){&job->a, "a"}, false, frame);
    }
    bool mask_has_say = !scatters(job) && job->mask.kind != OPERAND_NONE &&
                        !operand_is_bipartite(&job->into) &&
                        (has_plain_mask(job) || job->into.kind == OPERAND_NUMBER);
    return frame_of_both(run, into, mask_has_say ? (Named){&job->mask, "mask"} : into, false,
                         frame);
}

static Matrix *values_in_region(Run *run, const LinearJob *job, const Frame *frame, Type written,
                                WriteRegion *region, Mask mask) {
    if (job->a.kind == OPERAND_NUMBER && job->a.select.kind == SELECT_ALL) {
        region->is_covered = true;
        return number_in_region(run, frame, scalar_cast(job->a.number, written), *region, mask);
    }
    SCOPED_MATRIX *whole = frame_operand(run, frame, (Named){&job->a, "a"}, written, true);
    SCOPED_MATRIX *masked = matrix_within(run, whole, mask);
    return matrix_in_region(run, masked, *region);
}

/* A vector with an entry at each place that the index names. */
static Matrix *places_named(Run *run, Matrix *positions, uint32_t length) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, positions);
    SCOPED_MATRIX *by_place = vector_spread(run, pattern, positions, length);
    return matrix_reduce_rows(run, by_place, MONOID_LOR);
}

/* Of the values that go to one place, the first or the last in id order. */
static Matrix *pick_one_each(Run *run, const LinearJob *job, Matrix *values, Matrix *positions,
                             uint32_t length) {
    Multiply accum = job->accum.binary.is_given ? job->accum.binary.name : MULTIPLY_COUNT;
    SCOPED_MATRIX *sources = vector_own_positions(run, values);
    SCOPED_MATRIX *by_place = vector_spread(run, sources, positions, length);
    SCOPED_MATRIX *winners =
        matrix_reduce_rows(run, by_place, accum == MULTIPLY_FIRST ? MONOID_MIN : MONOID_MAX);
    if (winners && winners->entries < by_place->entries && accum != MULTIPLY_FIRST &&
        accum != MULTIPLY_SECOND) {
        fail(&run->error, STATUS_INVALID,
             "`index` sends %" PRIu64 " values to %" PRIu64
             " places, so `accum` must say how they combine: a monoid such as min or plus, or "
             "first or second for the first or the last by id",
             by_place->entries, winners->entries);
        return NULL;
    }
    return vector_gather(run, values, winners);
}

/* Replaces `typing` if values are summed. */
static Matrix *scattered(Run *run, const OperationInput *input, const Frame *frame, Typing *typing,
                         WriteRegion *region) {
    const LinearJob *job = input->parameters;
    Named a = {&job->a, "a"};
    SCOPED_FRAME own = {0};
    if (!frame_of_both(run, a, (Named){&job->index, "index"}, false, &own)) {
        return NULL;
    }
    SCOPED_MATRIX *positions = index_positions(run, input, &own, frame->col_ids);
    SCOPED_MATRIX *whole = positions ? frame_operand(run, &own, a, typing->written[0], true) : NULL;
    SCOPED_MATRIX *values = matrix_within(run, whole, (Mask){.pattern = positions});
    uint32_t length = frame->col_ids->count;
    if (!positions || !values) {
        return NULL;
    }
    if (sums_duplicates(job)) {
        Typing moved = *typing;
        SCOPED_MATRIX *typed = matrix_cast(run, values, moved.output);
        SCOPED_MATRIX *by_place = vector_spread(run, typed, positions, length);
        return type_duplicates(job, &moved, typing, &run->error)
                   ? exact_sum_rows(run, by_place, typing)
                   : NULL;
    }
    region->is_covered = values->entries == positions->entries || accum_is_given(job->accum);
    if (!region->is_covered) {
        region->cols = places_named(run, positions, length);
    }
    return failed(&run->error) ? NULL : pick_one_each(run, job, values, positions, length);
}

static bool run_assign(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Typing typing;
    SCOPED_FRAME frame = {0};
    SCOPED_REGION region = {0};
    SCOPED_MATRIX *pattern = NULL;
    if (!type_values(job, &typing, &run->error) || !find_frame(run, job, &frame) ||
        !frame_mask(run, &frame, &job->mask, &pattern) ||
        !find_region(run, input, &frame, &region)) {
        return false;
    }
    Mask mask = {pattern, job->mask.complement};
    SCOPED_MATRIX *made = NULL;
    if (scatters(job)) {
        SCOPED_MATRIX *all = scattered(run, input, &frame, &typing, &region);
        made = matrix_within(run, all, mask);
    } else {
        made = values_in_region(run, job, &frame, typing.written[0], &region, mask);
    }
    return answer_with_moved(run, job, &frame, made, &typing, result) &&
           write_into_region(run, input, region, result);
}

static const Parameter PARAMETERS[] = {
    PARAMETER(LinearJob, into, PARAMETER_MATRIX_OR_VECTOR, INTO_HELP, .required = true,
              .reads_values = always),
    PARAMETER(LinearJob, a, PARAMETER_MATRIX_OR_VECTOR, "A number, or an operand of the same kind.",
              .required = true, .reads_values = always, .example = "1"),
    CHOICE_PARAMETERS,
    PARAMETER(LinearJob, index, PARAMETER_VECTOR, "A vector of ids: into[index[i]] = a[i].",
              .reads_values = always),
    MASK_PARAMETER(PARAMETER_MASK),
    ACCUM_PARAMETER,
    CLEAR_PARAMETER,
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {0},
};

const Operation OP_ASSIGN = {
    .name = "assign",
    .summary = "Writes a number or an operand into part of another, or scatters by an index.",
    .gives = "a matrix or a vector",
    .parameters = PARAMETERS,
    LINEAR_STRUCT(OP_ASSIGN),
    .outputs = INTO_OUTPUTS,
    .check = check_assign,
    .written_type = assign_written_type,
    .foresee = foresee_assign,
    .cost = one_pass_cost,
    .list_needs = list_assign_needs,
    .run = run_assign,
};
