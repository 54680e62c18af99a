#include "engine/program/rehearse.h"

#include <stdio.h>

#include "engine/base/integer.h"
#include "engine/program/bind.h"
#include "engine/program/value.h"

/* Locals that swap types never settle, and loops multiply. Past these bounds a loop is rehearsed no
 * further, and its steps are checked as they run. */
enum { MOST_PASSES = 16, MOST_VISITS = 4096 };

typedef struct {
    Frame *frame;
    CallVisitor visitor;
    int visits;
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
    SCOPED_IDS *cols =
        is_matrix ? ids_or_range(run, foreseen.col_ids, extent.cols) : ids_retain(foreseen.col_ids);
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

static Local foreseen_scalar(Type type) {
    Scalar one = type == TYPE_RECORD ? scalar_zero(type) : scalar_cast(scalar_int64(1), type);
    return (Local){.number = one, .is_foreseen = true};
}

static bool rehearse_call(Rehearsal *rehearsal, const ProgramStep *step) {
    Frame *frame = rehearsal->frame;
    OperationCall call;
    if (!frame_bind(frame, step, &call)) {
        return false;
    }
    rehearsal->visitor.visit(rehearsal->visitor.context, frame, step, call);
    Foresight foreseen = foresee(call);
    if (foreseen.kind == RESULT_SCALAR) {
        frame_set(frame, step->local, foreseen_scalar(foreseen.type.type));
        return true;
    }
    /* Estimates of a matrix that is multiplied by itself would compound, where a real loop prunes.
     */
    const Local *before = frame_get(frame, step->local);
    if (step->is_in_loop && before && before->graph && foreseen.kind == RESULT_MATRIX &&
        !format_is_dense(foreseen.extent.format)) {
        foreseen.extent.entries =
            fmin(foreseen.extent.entries,
                 fmax((double)before->graph->matrix->entries, foreseen.extent.rows));
    }
    Graph *graph = stand_in(frame->run, foreseen);
    if (graph) {
        describe_local(frame, step, call, graph);
        frame_set(frame, step->local, (Local){.graph = graph});
    }
    return graph != NULL;
}

static bool rehearse_formula(Frame *frame, const ProgramStep *step) {
    Scalar value;
    if (!frame_evaluate(frame, &step->formula, &value)) {
        return false;
    }
    frame_set(frame, step->local, foreseen_scalar(value.type));
    return true;
}

/* Of all that the next pass depends on. Sizes count roughly, so that a frontier can fill up. */
static uint64_t state_digest(const Frame *frame) {
    uint64_t digest = 0;
    LocalSet held = frame->held;
    for (int number = locals_take(&held); number != NO_LOCAL; number = locals_take(&held)) {
        const Local *local = &frame->locals[number];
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
    Frame *frame = rehearsal->frame;
    Scalar ignored;
    return rehearse_list(rehearsal, loop->body) &&
           (!loop->formula.expression || frame_evaluate(frame, &loop->formula, &ignored) ||
            blame_step(loop, &frame->run->error));
}

static bool rehearse_loop(Rehearsal *rehearsal, const ProgramStep *loop) {
    Frame *frame = rehearsal->frame;
    uint64_t passes = loop->kind == STEP_EACH ? loop->passes : min_u64(loop->passes, MOST_PASSES);
    uint64_t last = 0;
    for (uint64_t pass = 0; pass < passes && (pass == 0 || rehearsal->visits < MOST_VISITS);
         pass++) {
        if (loop->kind == STEP_EACH) {
            frame_set_item(frame, loop->local, &loop->items[pass]);
        }
        uint64_t digest = state_digest(frame);
        if ((pass == 0 || digest != last) && !rehearse_pass(rehearsal, loop)) {
            return false;
        }
        last = digest;
    }
    return true;
}

static bool rehearse_list(Rehearsal *rehearsal, StepList steps) {
    Frame *frame = rehearsal->frame;
    for (size_t i = 0; i < steps.count; i++) {
        const ProgramStep *step = &steps.items[i];
        rehearsal->visits++;
        if (step_is_loop(step)) {
            if (!rehearse_loop(rehearsal, step)) {
                return false;
            }
        } else if (!(step->kind == STEP_CALL ? rehearse_call(rehearsal, step)
                                             : rehearse_formula(frame, step))) {
            return blame_step(step, &frame->run->error);
        }
        frame_keep_only(frame, step->live_after);
    }
    return true;
}

static bool rehearse_report(Frame *frame) {
    Scalar ignored;
    for (size_t i = 0; i < frame->program->report_count; i++) {
        if (!frame_evaluate(frame, &frame->program->report[i], &ignored)) {
            return false;
        }
    }
    return true;
}

/* An expression knows only the names of numbers, so it calls that of a vector unknown. */
static void explain_unknown_name(const Frame *frame, Error *error) {
    LocalSet held = error->status == STATUS_BAD_EXPRESSION ? frame->held : (LocalSet){0};
    for (int local = locals_take(&held); local != NO_LOCAL; local = locals_take(&held)) {
        const LocalNames *names = &frame->program->names[local];
        char quoted[sizeof names->plain + 2];
        snprintf(quoted, sizeof quoted, "'%s'", names->plain);
        if (frame->locals[local].graph && strstr(error->message, quoted)) {
            size_t length = strlen(error->message);
            snprintf(error->message + length, sizeof error->message - length,
                     "; it is no scalar, so `reduce` it first, or use %s", names->count);
        }
    }
}

static bool rehearse_whole(Run *host, const Program *program, CallVisitor visitor,
                           bool *returns_scalar) {
    SCOPED_FRAME frame = {0};
    if (!frame_begin(&frame, host, program)) {
        return false;
    }
    frame.is_rehearsal = true;
    if (!rehearse_list(&(Rehearsal){&frame, visitor, 0}, program->steps) ||
        !rehearse_report(&frame)) {
        explain_unknown_name(&frame, &host->error);
        return false;
    }
    *returns_scalar = !frame.locals[program->returned].graph;
    return true;
}

bool program_rehearse(const Program *program, CallVisitor visitor, bool *returns_scalar,
                      Error *error) {
    Run host;
    run_begin_on_host(&host, program->engine);
    host.keeps_private = true;
    bool is_sound = rehearse_whole(&host, program, visitor, returns_scalar);
    run_end(&host);
    return is_sound || fail(error, host.error.status, "%s", host.error.message);
}
