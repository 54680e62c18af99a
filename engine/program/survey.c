#include "engine/program/survey.h"

#include "engine/linear/wrap_test.h"
#include "engine/program/rehearse.h"

/* A loop with `until` seldom reaches its bound, which is often a huge number that means "enough".
 */
static const double USUAL_PASSES = 32;
static const double MOST_WORK = 0x1p62;

static uint64_t entry_bytes(const Graph *graph) {
    return graph->table ? table_bytes(graph->table) : matrix_bytes(graph->matrix);
}

static void add_input(Composition *composition, Graph *graph, int reads) {
    CallInput *inputs = composition->inputs;
    int position = 0;
    while (position < composition->input_count && inputs[position].graph != graph) {
        position++;
    }
    composition->input_count += position == composition->input_count;
    CallInput input = {graph, inputs[position].reads | reads};
    inputs[position] = input;
    if (entry_bytes(graph) > entry_bytes(inputs[0].graph)) {
        inputs[position] = inputs[0];
        inputs[0] = input;
    }
}

static double bytes_of_locals(const ProgramState *state) {
    double bytes = 0;
    LocalSet held = state->held;
    for (int local = locals_take(&held); local != NO_LOCAL; local = locals_take(&held)) {
        const Matrix *matrix =
            state->locals[local].graph ? state->locals[local].graph->matrix : NULL;
        if (matrix && !matrix->shared) {
            size_t index_bytes = format_is_dense(matrix->format) ? 1 : sizeof(uint32_t);
            bytes += (double)matrix->entries * (double)(type_size(matrix->type) + index_bytes);
        }
    }
    return bytes;
}

/* One that is lent has a stored graph's matrix, but goes with its step. */
static bool outlasts_rehearsal(const ProgramState *state, const Graph *graph) {
    for (int i = 0; i < state->lent_count; i++) {
        if (state->lent[i] == graph) {
            return false;
        }
    }
    return graph && graph->matrix->shared;
}

/* A step is priced by its dearest visit. */
static void price_call(void *context, const ProgramState *state, const ProgramStep *step,
                       OperationCall call) {
    Program *program = context;
    Composition *composition = &program->composition;
    program->needs_whole_graph |= call_reads_parts(call) && !call_runs_on_parts(call);
    Cost *part = &composition->parts[step->number];
    Cost cost = call.operation->cost(call.parameters);
    cost.scratch_bytes = estimated_bytes((double)cost.scratch_bytes + bytes_of_locals(state));
    uint64_t peak_bytes = max_u64(part->scratch_bytes, cost.scratch_bytes);
    if (cost.work >= part->work) {
        *part = cost;
    }
    part->scratch_bytes = peak_bytes;
    FOR_EACH_PARAMETER (parameter, call.operation) {
        Graph *graph = call_input_at(call, parameter);
        if (outlasts_rehearsal(state, graph)) {
            add_input(composition, graph, call_reads(call, parameter));
        }
    }
}

static void repeat_cost(Cost *cost, double times) {
    cost->work = fmin(cost->work * times, MOST_WORK);
    cost->cpu_effort *= times;
    cost->gpu_effort *= times;
    cost->steps = fmax(cost->steps, 1) * times;
    cost->walks *= times;
}

/* A rehearsal passes over the items of a list that are like the one before. */
static void add_listed_inputs(Composition *composition, const ProgramStep *loop) {
    for (uint64_t i = 0; loop->kind == STEP_EACH && i < loop->passes; i++) {
        if (loop->items[i].graph) {
            add_input(composition, loop->items[i].graph, READ_ENTRIES);
        }
    }
}

static void count_passes(Composition *composition, StepList steps, double times) {
    for (size_t i = 0; i < steps.count; i++) {
        const ProgramStep *step = &steps.items[i];
        if (step->kind == STEP_CALL) {
            repeat_cost(&composition->parts[step->number], times);
        } else if (step_is_loop(step)) {
            double passes = (double)step->passes;
            passes = step->formula.expression ? fmin(passes, USUAL_PASSES) : passes;
            count_passes(composition, step->body, fmin(times * passes, MOST_WORK));
            add_listed_inputs(composition, step);
        }
    }
}

bool program_survey(Program *program, RunControl *control, Error *error) {
    Composition *composition = &program->composition;
    composition->part_count = program->step_count;
    CallVisitor pricing = {price_call, program};
    if (!program_rehearse(program, control, pricing, &program->returns_scalar, error)) {
        return false;
    }
    count_passes(composition, program->steps, 1);
    return true;
}

/* It is timed by the curve of its dearest step. */
Cost program_cost(const void *parameters) {
    const Composition *composition = &((const Program *)parameters)->composition;
    Cost total = {.workload = WORKLOAD_SPMV};
    double dearest = 0;
    for (int i = 0; i < composition->part_count; i++) {
        const Cost *part = &composition->parts[i];
        total.work = fmin(total.work + part->work, MOST_WORK);
        total.cpu_effort += part->cpu_effort;
        total.gpu_effort += part->gpu_effort;
        total.steps += part->steps;
        total.walks += part->walks;
        total.scratch_bytes = max_u64(total.scratch_bytes, part->scratch_bytes);
        total.deterministic |= part->deterministic;
        if (part->cpu_effort > dearest) {
            dearest = part->cpu_effort;
            total.workload = part->workload;
        }
    }
    return total;
}

static void need_with_wrap_test(void *context, const Need *need) {
    const NeedVisitor *visitor = context;
    visitor->visit(visitor->context, need);
    Function test;
    Error ignored = {0};
    if (need->kind == NEED_MAP && function_may_wrap(need->function) &&
        function_wrap_test(need->function, &test, &ignored)) {
        need_map(*visitor, &test);
    }
}

static void list_needs_of_call(void *context, const ProgramState *state, const ProgramStep *step,
                               OperationCall call) {
    (void)state;
    NeedVisitor visitor =
        step->is_checked ? (NeedVisitor){need_with_wrap_test, context} : *(NeedVisitor *)context;
    Cost cost = call.operation->cost(call.parameters);
    call_list_needs(call, &cost, visitor);
}

/* It has been rehearsed before, so it can only fail for want of memory. What is then left out is
 * compiled while the job waits. */
void program_list_needs(const void *parameters, NeedVisitor visitor) {
    bool returns_scalar = false;
    Error ignored = {0};
    program_rehearse(parameters, NULL, (CallVisitor){list_needs_of_call, &visitor}, &returns_scalar,
                     &ignored);
}
