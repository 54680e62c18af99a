/* Running a program on one stream. Its locals are private, so they are neither pinned nor waited
 * for, and are freed in the stream's order. */
#include "engine/program/run.h"

#include "engine/call/agreement.h"
#include "engine/comm/comm.h"
#include "engine/device/memory.h"
#include "engine/program/bind.h"
#include "engine/program/value.h"

/* What a steady loop reads stays pinned, since giving pins back waits for the stream. */
enum { MOST_PINS = 64 };

typedef struct {
    ProgramState *state;
    Result *returned; /* Of the step that last set that local. */
    Result *said;     /* Only its warnings: those of every step. */
    LoopAccount *loops;
    PinScope pins;
    bool is_reused; /* The job's history says that its graphs are worth plans. */
    int list_depth; /* Of `each` loops. */
} Machine;

/* A stretch of the job's progress. */
typedef struct {
    double start;
    double share;
} ProgressSpan;

static ProgressSpan part_of(ProgressSpan whole, uint64_t part, uint64_t parts) {
    double share = whole.share / (double)parts;
    return (ProgressSpan){whole.start + (double)part * share, share};
}

static void enter_span(Run *run, ProgressSpan span) {
    run->progress_start = span.start;
    run->progress_share = span.share;
    run_progress_outer(run, 0);
}

static void trim_operands(ProgramState *state, const ProgramStep *step) {
    for (int i = 0; i < step->reference_count; i++) {
        const Graph *graph = state->locals[step->references[i].local].graph;
        if (graph) {
            derived_trim(graph->matrix);
        }
    }
}

static void keep_if_returned(Machine *machine, const ProgramStep *step, Result *result) {
    if (step->local == machine->state->program->returned) {
        result_free(machine->returned);
        *machine->returned = *result;
        *result = (Result){0};
    }
}

static bool keep_warnings(Machine *machine, const ProgramStep *step, const Result *result) {
    for (int i = 0; i < result->warning_count; i++) {
        if (!result_warn(machine->state->run, machine->said, "%s: %s", step->path,
                         result->warnings[i].text)) {
            return false;
        }
    }
    return true;
}

static bool run_call(Machine *machine, const ProgramStep *step) {
    ProgramState *state = machine->state;
    OperationCall call;
    if ((call_is_on_graph(step->call) && !settle_array_zeros(state, step)) ||
        !state_bind(state, step, &call)) {
        return false;
    }
    const Graph *subject = call_subject(call);
    OperationInput input = {
        .is_reused = step->is_reused || (machine->is_reused && subject && subject->matrix->shared),
        .missing = step->missing,
        .refuses_wrapping = step->is_checked,
        .ignores_changes = step->local != state->program->returned &&
                           !locals_have(&state->program->watched, step->local),
    };
    CLEANUP(result_free) Result result = {0};
    Local value;
    if (!(state->run->comm ? call_run_in_step : call_run)(state->run, call, input, &result) ||
        !keep_warnings(machine, step, &result) ||
        !local_from_result(state, step, call, &result, &value)) {
        return false;
    }
    state_unbind(state);
    trim_operands(state, step);
    state_set(state, step->local, value);
    keep_if_returned(machine, step, &result);
    return true;
}

static bool run_formula(Machine *machine, const ProgramStep *step) {
    ProgramState *state = machine->state;
    Scalar number;
    if (!state_evaluate(state, &step->formula, step->is_checked, &number)) {
        return false;
    }
    state_set(state, step->local, local_from_number(state, step, number));
    Result result = {0};
    result_add_scalar(&result, "value", number);
    keep_if_returned(machine, step, &result);
    return true;
}

/* A step that prefetched or planned has waited for the stream already, and may have pinned much. */
static bool run_assignment(Machine *machine, const ProgramStep *step) {
    Run *run = machine->state->run;
    const Pin *newest = run->pins;
    double preparing_ms = run->prefetch_ms + run->plan_ms;
    if (!run_continues(run) || !(step->kind == STEP_CALL ? run_call : run_formula)(machine, step)) {
        return blame_step(step, &run->error);
    }
    if (run->pins != newest && (run->prefetch_ms + run->plan_ms != preparing_ms ||
                                pin_scope_count(&machine->pins) > MOST_PINS)) {
        pin_scope_close(&machine->pins);
    }
    return !failed(&run->error) || blame_step(step, &run->error);
}

static bool run_list(Machine *machine, StepList steps, ProgressSpan span);

/* A warm-up is there to prefetch and plan, which takes one look at each graph. */
static uint64_t passes_of(const Machine *machine, const ProgramStep *loop) {
    bool is_outer_list = loop->kind == STEP_EACH && machine->list_depth == 0;
    return machine->state->run->is_warmup && !is_outer_list ? 1 : loop->passes;
}

static bool run_loop(Machine *machine, const ProgramStep *loop, ProgressSpan span) {
    ProgramState *state = machine->state;
    LoopAccount *account = &machine->loops[loop->loop_number];
    bool is_first_time = account->iterations == 0;
    uint64_t passes = passes_of(machine, loop);
    Scalar is_over = scalar_bool(false);
    machine->list_depth += loop->kind == STEP_EACH;
    for (uint64_t pass = 0; pass < passes && scalar_is_zero(is_over); pass++) {
        if (loop->kind == STEP_EACH) {
            state_set_item(state, loop->local, &loop->items[pass]);
        }
        if (!run_list(machine, loop->body, part_of(span, pass, passes))) {
            return false;
        }
        account->iterations++;
        if (loop->formula.expression &&
            !(state_evaluate(state, &loop->formula, loop->is_checked, &is_over) &&
              comm_agree(state->run, &is_over, sizeof is_over))) {
            return blame_step(loop, &state->run->error);
        }
    }
    machine->list_depth -= loop->kind == STEP_EACH;
    account->step = loop->path;
    account->converged = (is_first_time || account->converged) && !scalar_is_zero(is_over);
    return true;
}

static bool run_list(Machine *machine, StepList steps, ProgressSpan span) {
    ProgramState *state = machine->state;
    for (size_t i = 0; i < steps.count; i++) {
        const ProgramStep *step = &steps.items[i];
        ProgressSpan own = part_of(span, i, steps.count);
        enter_span(state->run, own);
        if (!(step_is_loop(step) ? run_loop(machine, step, own) : run_assignment(machine, step))) {
            return false;
        }
        state_keep_only(state, step->live_after);
        if (machine->returned->whole && !locals_have(&state->held, state->program->returned)) {
            result_free(machine->returned);
        }
    }
    return true;
}

static bool write_report(ProgramState *state, ProgramAccount *account) {
    const Program *program = state->program;
    for (size_t i = 0; i < program->report_count; i++) {
        account->report[i].name = program->report[i].text;
        if (!state_evaluate(state, &program->report[i], false, &account->report[i].value)) {
            return false;
        }
    }
    const Graph *graph = state->locals[program->returned].graph;
    account->is_directed = graph && graph->directed;
    account->has_two_sides = graph && report_has_flag(&graph->load, "bipartite");
    return true;
}

static bool run_steps(Run *run, const OperationInput *input, ProgramAccount *account,
                      Result *result) {
    const Program *program = input->parameters;
    SCOPED_STATE state = {0};
    Result said = {0};
    Machine machine = {
        .state = &state,
        .returned = result,
        .said = &said,
        .loops = account->loops,
        .pins = {run, run->pins},
        .is_reused = input->is_reused,
    };
    bool done = state_begin(&state, run, program) &&
                run_list(&machine, program->steps, (ProgressSpan){0, 1}) &&
                write_report(&state, account);
    memory_free(result->warnings);
    result->warnings = said.warnings;
    result->warning_count = said.warning_count;
    return done;
}

static bool share_result(Run *run, const Result *result) {
    for (int i = 0; i < result->column_count; i++) {
        if (!matrix_share(run, result->columns[i].matrix)) {
            return false;
        }
    }
    return !result->whole || matrix_share(run, result->whole->matrix);
}

bool program_run(Run *run, const OperationInput *input, Result *result) {
    const Program *program = input->parameters;
    ProgramAccount account = {
        .loops = memory_zeroed(run, (uint64_t)program->loop_count, sizeof(LoopAccount)),
        .loop_count = program->loop_count,
        .report = memory_zeroed(run, program->report_count, sizeof(NamedScalar)),
        .report_count = (int)program->report_count,
    };
    run->keeps_private = true;
    bool done = !failed(&run->error) && run_steps(run, input, &account, result);
    run->keeps_private = false;
    result->program = account;
    if (done && !result->whole && !program->returns_scalar) {
        return fail(&run->error, STATUS_MISMATCH,
                    "`return`: %s is a scalar after some passes and not after others",
                    program->names[program->returned].plain);
    }
    return done && share_result(run, result);
}
