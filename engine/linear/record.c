#include "engine/linear/record.h"

const char *const SUM_NAMES[SUM_COUNT] = {
    [SUM_ROWS] = "rows", [SUM_COLS] = "cols", [SUM_SCALAR] = "scalar"};

const Output INTO_OUTPUTS[] = {CHANGED_OUTPUT, {0}};

const Output SUM_OUTPUTS[] = {
    {"value", OUTPUT_NUMBER, .help = "The sum, if `reduce` is `scalar`."}, CHANGED_OUTPUT, {0}};

Cost cost_of_pass(double read, double written, Type type) {
    return (Cost){
        .work = read,
        .workload = WORKLOAD_SPMV,
        .cpu_effort = read,
        .gpu_effort = read,
        .scratch_bytes = estimated_bytes(written * (double)(sizeof(uint32_t) + type_size(type))),
    };
}

Cost one_pass_cost(const void *parameters) {
    const LinearJob *job = parameters;
    Foresight made = foresee_made(job);
    double entries = made.extent.entries;
    return cost_with_into(job, cost_of_pass(entries, entries, made.type.type));
}

void list_shared_needs(const void *parameters, NeedVisitor visitor) {
    const LinearJob *job = parameters;
    const Operand *operands[] = {&job->a,     &job->b,    &job->mask, &job->into,
                                 &job->index, &job->rows, &job->cols};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        list_select_needs(operands[i], visitor);
    }
    list_into_needs(job, visitor);
}
