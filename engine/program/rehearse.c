#include "engine/program/rehearse.h"

#include <stdio.h>

#include "engine/base/integer.h"
#include "engine/program/bind.h"
#include "engine/program/value.h"

/* Locals that swap types never settle, and loops multiply. Past these bounds a loop is rehearsed no
 * further than its first pass, and the later ones are checked as they run. */
enum { MOST_PASSES = 16, MOST_EFFORT = 4096 };

typedef struct {
    ProgramState *state;
    CallVisitor visitor;
    uint64_t effort;
} Rehearsal;

static Ids *ids_or_range(Run *run, Ids *ids, double count) {
    return ids ? ids_retain(ids) : ids_range(run, 0, (uint32_t)fmin(count, MAX_DIMENSION), false);
}

static Matrix *hollow_matrix(Run *run, Extent extent, Type type) {
    SCOPED_MATRIX *matrix =
        matrix_create(run, extent.format, type, (uint32_t)fmin(extent.rows, MAX_DIMENSION),
                      (uint32_t)fmin(extent.cols, MAX_DIMENSION));
    if (!matrix || !matrix_allocate(run, matrix, COMPONENT_VALUES, 0, 1)) {
        return NULL;
    }
    matrix->entries = (uint64_t)fmin(extent.entries, (double)matrix->rows * matrix->cols);
    return matrix_retain(matrix);
}

static Graph *stand_in(Run *run, Foresight foreseen) {
    bool is_matrix = foreseen.kind == RESULT_MATRIX;
    /* Its integer labels will be spelled out. */
    bool is_spelled = labels_are_spelled(foreseen.labels, foreseen.type.type);
    Extent extent = foreseen.extent;
    SCOPED_MATRIX *matrix =
        hollow_matrix(run, extent, is_spelled ? TYPE_INT64 : foreseen.type.type);
    SCOPED_IDS *rows = is_matrix ? ids_or_range(run, foreseen.row_ids, extent.rows) : NULL;
    SCOPED_IDS *cols = ids_or_range(run, foreseen.col_ids, extent.cols);
    SCOPED_GRAPH *graph = failed(&run->error) ? NULL : graph_wrap(run, matrix, rows, cols);
    if (!graph || !graph_set_record(run, graph, foreseen.type.record)) {
        return NULL;
    }
    graph->labels = is_spelled ? NULL : ids_retain(foreseen.labels);
    return graph_retain(graph);
}

static Foresight foresee(OperationCall call) {
    if (call.operation->foresee) {
        return call.operation->foresee(call.parameters);
    }
    const Operand *first = call_first_operand(call);
    return first->graph ? foresee_operand(first)
                        : foresee_like(first, (ValueType){TYPE_FP64, NULL});
}

/* A number takes the type beside it if that holds it, and a computed fp64 seldom fits fp32. */
static Local foreseen_scalar(Type type) {
    Scalar typical = scalar_fp64(type_is_inexact(type) ? 0.1 : 1);
    return (Local){.number = scalar_cast(typical, type), .is_foreseen = true};
}

static bool rehearse_call(Rehearsal *rehearsal, const ProgramStep *step) {
    ProgramState *state = rehearsal->state;
    OperationCall call;
    if (!state_bind(state, step, &call)) {
        return false;
    }
    rehearsal->visitor.visit(rehearsal->visitor.context, state, step, call);
    Foresight foreseen = foresee(call);
    if (foreseen.kind == RESULT_SCALAR) {
        state_set(state, step->local, foreseen_scalar(foreseen.type.type));
        return true;
    }
    /* Estimates of a matrix that is multiplied by itself would compound, where a real loop prunes.
     */
    const Local *before = state_get(state, step->local);
    if (step->is_in_loop && before && before->graph && foreseen.kind == RESULT_MATRIX &&
        !format_is_dense(foreseen.extent.format)) {
        foreseen.extent.entries =
            fmin(foreseen.extent.entries,
                 fmax((double)before->graph->matrix->entries, foreseen.extent.rows));
    }
    Graph *graph = stand_in(state->run, foreseen);
    if (graph) {
        describe_local(state, step, call, graph);
        state_set(state, step->local, (Local){.graph = graph});
    }
    return graph != NULL;
}

static bool rehearse_formula(ProgramState *state, const ProgramStep *step) {
    Scalar value;
    if (!state_evaluate(state, &step->formula, false, &value)) {
        return false;
    }
    state_set(state, step->local, foreseen_scalar(value.type));
    return true;
}

/* Of all that the next pass depends on. Sizes count roughly, so that a frontier can fill up. */
static uint64_t state_digest(const ProgramState *state) {
    uint64_t digest = 0;
    LocalSet held = state->held;
    for (int number = locals_take(&held); number != NO_LOCAL; number = locals_take(&held)) {
        const Local *local = &state->locals[number];
        const Graph *graph = local->graph;
        digest = local_digest(digest + (uint64_t)number, local);
        if (graph) {
            digest = scramble(digest + (uint64_t)__builtin_clzll(graph->matrix->entries | 1));
            digest =
                scramble(digest + 2 * (uint64_t)graph->load.fact_count + graph_is_bipartite(graph));
        } else if (!local->is_foreseen) {
            digest = scramble(digest + local->number.as.words[0]);
        }
    }
    return digest;
}

static bool rehearse_list(Rehearsal *rehearsal, StepList steps);

static bool rehearse_pass(Rehearsal *rehearsal, const ProgramStep *loop) {
    ProgramState *state = rehearsal->state;
    Scalar ignored;
    return rehearse_list(rehearsal, loop->body) &&
           (!loop->formula.expression || state_evaluate(state, &loop->formula, false, &ignored) ||
            blame_step(loop, &state->run->error));
}

static bool rehearse_loop(Rehearsal *rehearsal, const ProgramStep *loop) {
    ProgramState *state = rehearsal->state;
    uint64_t passes = loop->kind == STEP_EACH ? loop->passes : min_u64(loop->passes, MOST_PASSES);
    uint64_t last = 0;
    for (uint64_t pass = 0; pass < passes && (pass == 0 || rehearsal->effort < MOST_EFFORT);
         pass++) {
        if (loop->kind == STEP_EACH) {
            state_set_item(state, loop->local, &loop->items[pass]);
        }
        uint64_t digest = state_digest(state);
        if ((pass == 0 || digest != last) && !rehearse_pass(rehearsal, loop)) {
            return false;
        }
        last = digest;
    }
    return true;
}

static bool rehearse_list(Rehearsal *rehearsal, StepList steps) {
    ProgramState *state = rehearsal->state;
    for (size_t i = 0; i < steps.count; i++) {
        const ProgramStep *step = &steps.items[i];
        rehearsal->effort += step->check_effort;
        if (!run_continues(state->run)) {
            return false;
        }
        if (step_is_loop(step)) {
            if (!rehearse_loop(rehearsal, step)) {
                return false;
            }
        } else if (!(step->kind == STEP_CALL ? rehearse_call(rehearsal, step)
                                             : rehearse_formula(state, step))) {
            return blame_step(step, &state->run->error);
        }
        state_keep_only(state, step->live_after);
    }
    return true;
}

static bool rehearse_report(ProgramState *state) {
    Scalar ignored;
    for (size_t i = 0; i < state->program->report_count; i++) {
        if (!state_evaluate(state, &state->program->report[i], false, &ignored)) {
            return false;
        }
    }
    return true;
}

/* An expression knows only the names of numbers, so it calls that of a vector unknown. */
static void explain_unknown_name(const ProgramState *state, Error *error) {
    LocalSet held = error->status == STATUS_BAD_EXPRESSION ? state->held : (LocalSet){0};
    for (int local = locals_take(&held); local != NO_LOCAL; local = locals_take(&held)) {
        const LocalNames *names = &state->program->names[local];
        char quoted[sizeof names->plain + 2];
        snprintf(quoted, sizeof quoted, "'%s'", names->plain);
        if (state->locals[local].graph && strstr(error->message, quoted)) {
            size_t length = strlen(error->message);
            snprintf(error->message + length, sizeof error->message - length,
                     "; it is no scalar, so `reduce` it first, or use %s", names->count);
        }
    }
}

static bool rehearse_whole(Run *host, const Program *program, CallVisitor visitor,
                           bool *returns_scalar) {
    SCOPED_STATE state = {0};
    if (!state_begin(&state, host, program)) {
        return false;
    }
    state.is_rehearsal = true;
    if (!rehearse_list(&(Rehearsal){&state, visitor, 0}, program->steps) ||
        !rehearse_report(&state)) {
        explain_unknown_name(&state, &host->error);
        return false;
    }
    *returns_scalar = !state.locals[program->returned].graph;
    return true;
}

bool program_rehearse(const Program *program, RunControl *control, CallVisitor visitor,
                      bool *returns_scalar, Error *error) {
    Run host;
    run_begin_on_host(&host, program->engine);
    host.control = control;
    host.keeps_private = true;
    bool is_sound = rehearse_whole(&host, program, visitor, returns_scalar);
    run_end(&host);
    return is_sound || fail(error, host.error.status, "%s", host.error.message);
}
