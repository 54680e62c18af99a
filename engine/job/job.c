#include "engine/job/job.h"

#include <math.h>

#define OPERATION_NAME(constant, name) name,
const char *const OPERATION_NAMES[OPERATION_COUNT] = {OPERATION_LIST(OPERATION_NAME)};

enum { DEFAULT_INLINE_ENTRIES = 1000 };

Selection selection_of_all(void) {
    return (Selection){.top_per_row = NO_LIMIT, .top = NO_LIMIT, .limit = NO_LIMIT};
}

Job job_defaults(Operation operation) {
    Job job = {
        .operation = operation,
        .semiring = {MONOID_PLUS, MULTIPLY_TIMES},
        .type = TYPE_AUTO,
        .algorithm =
            {
                .normalized = true,
                .k = NOT_GIVEN,
                .iterations = NOT_GIVEN,
                .max_iterations = NOT_GIVEN,
                .max_depth = NOT_GIVEN,
                .samples = NOT_GIVEN,
                .seed = NOT_GIVEN,
                .damping = NAN,
                .tolerance = NAN,
            },
        .selection = selection_of_all(),
    };
    job.selection.limit = DEFAULT_INLINE_ENTRIES;
    return job;
}

bool job_reads_values(const Job *job, const Operand *operand) {
    if (operand->kind == OPERAND_NONE) {
        return false;
    }
    Multiply multiply = job->semiring.multiply;
    return job->operation == OP_COPY || job->is_union ||
           (operand == &job->a ? multiply_reads_first(multiply) : multiply_reads_second(multiply));
}

int job_inputs(const Job *job, Graph *inputs[MAX_JOB_INPUTS]) {
    const Operand *operands[MAX_JOB_INPUTS] = {&job->a, &job->b, &job->mask,
                                               &job->algorithm.personalization};
    int count = 0;
    for (int i = 0; i < MAX_JOB_INPUTS; i++) {
        bool is_new = operands[i]->kind == OPERAND_STORED;
        for (int earlier = 0; earlier < count; earlier++) {
            is_new = is_new && inputs[earlier] != operands[i]->graph;
        }
        if (is_new) {
            inputs[count++] = operands[i]->graph;
        }
    }
    return count;
}
