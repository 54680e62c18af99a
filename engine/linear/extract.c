/* The operations copy and extract. */
#include "engine/linear/moving.h"
#include "engine/linear/record.h"
#include "engine/ops/index.h"

static bool has_index(const LinearJob *job) {
    return job->index.kind != OPERAND_NONE;
}

static bool check_extract(const void *parameters, Error *error) {
    const LinearJob *job = parameters;
    Typing typing;
    return check_not_broadcast(&job->a, "a", error) &&
           check_choice(job, (Named){&job->a, "a"}, error) && type_moved(job, &typing, error) &&
           check_keep(job, &typing, error) && check_into(job, error);
}

static Foresight foresee_extract(const void *parameters) {
    const LinearJob *job = parameters;
    return foresee_into(job, foresee_moved(job, has_index(job) ? &job->index : &job->a));
}

static Matrix *gathered(Run *run, const OperationInput *input, const Frame *frame, Type written) {
    const LinearJob *job = input->parameters;
    Named a = {&job->a, "a"};
    SCOPED_FRAME own = {0};
    SCOPED_MATRIX *source =
        frame_of(run, a, &own) ? frame_operand(run, &own, a, written, true) : NULL;
    SCOPED_MATRIX *positions = source ? index_positions(run, input, frame, own.col_ids) : NULL;
    return vector_gather(run, source, positions);
}

static Matrix *chosen(Run *run, const OperationInput *input, const Frame *frame, Type written) {
    const LinearJob *job = input->parameters;
    SCOPED_REGION region = {0};
    SCOPED_MATRIX *whole = find_region(run, input, frame, &region)
                               ? frame_operand(run, frame, (Named){&job->a, "a"}, written, true)
                               : NULL;
    return matrix_in_region(run, whole, region);
}

static bool run_extract(Run *run, const OperationInput *input, Result *result) {
    const LinearJob *job = input->parameters;
    Named shape = has_index(job) ? (Named){&job->index, "index"} : (Named){&job->a, "a"};
    Typing typing;
    SCOPED_FRAME frame = {0};
    SCOPED_MATRIX *mask = NULL;
    if (!type_moved(job, &typing, &run->error) || !frame_of(run, shape, &frame) ||
        !frame_mask(run, &frame, &job->mask, &mask)) {
        return false;
    }
    SCOPED_MATRIX *found =
        (has_index(job) ? gathered : chosen)(run, input, &frame, typing.written[0]);
    SCOPED_MATRIX *typed = matrix_cast(run, found, typing.output);
    SCOPED_MATRIX *masked = matrix_within(run, typed, (Mask){mask, job->mask.complement});
    SCOPED_MATRIX *kept = matrix_keep_per_row(run, masked, job->keep);
    return answer_with_moved(run, job, &frame, kept, &typing, result) &&
           write_into(run, input, result);
}

static Type copy_written_type(const void *parameters, const Operand *operand) {
    const LinearJob *job = parameters;
    Typing typing;
    Error ignored = {0};
    return operand == &job->a && type_moved(job, &typing, &ignored) ? typing.input : TYPE_AUTO;
}

#define EXTRACT_RECORD(record)                                                                     \
    LINEAR_STRUCT(record), .gives = "a matrix or a vector", .outputs = INTO_OUTPUTS,               \
                           .check = check_extract, .foresee = foresee_extract,                     \
                           .written_type = copy_written_type, .cost = one_pass_cost,               \
                           .list_needs = list_shared_needs, .run = run_extract

static const Parameter COPY_PARAMETERS[] = {
    ENTRIES_PARAMETER,
    MASK_PARAMETER(PARAMETER_MASK),
    TYPE_PARAMETER,
    KEEP_PARAMETER,
    INTO_PARAMETERS(PARAMETER_MATRIX_OR_VECTOR),
    ARGS_PARAMETER,
    {0},
};

const Operation OP_COPY = {
    .name = "copy",
    .summary = "The operand as selected, to read or store.",
    .parameters = COPY_PARAMETERS,
    EXTRACT_RECORD(OP_COPY),
};

static const Parameter EXTRACT_PARAMETERS[] = {
    ENTRIES_PARAMETER,
    CHOICE_PARAMETERS,
    PARAMETER(LinearJob, index, PARAMETER_VECTOR, "A vector of ids: w[i] = a[index[i]].",
              .reads_values = always),
    MASK_PARAMETER(PARAMETER_MASK),
    INTO_PARAMETERS(PARAMETER_MATRIX_OR_VECTOR),
    TYPE_PARAMETER,
    ARGS_PARAMETER,
    {0},
};

const Operation OP_EXTRACT = {
    .name = "extract",
    .summary = "Some rows and columns with their ids, or a vector's values by an index.",
    .parameters = EXTRACT_PARAMETERS,
    EXTRACT_RECORD(OP_EXTRACT),
};
