#include "engine/program/liveness.h"

static LocalSet operands_of(const ProgramStep *step) {
    LocalSet operands = {0};
    for (int i = 0; i < step->reference_count; i++) {
        locals_add(&operands, step->references[i].local);
    }
    return operands;
}

static LocalSet live_before_list(const Program *program, StepList steps, LocalSet live);

/* A loop makes at least one pass. What a pass reads before setting it must also outlive the pass
 * before, and a second look at the body adds nothing more to that. */
static LocalSet live_before_loop(const Program *program, ProgramStep *loop) {
    LocalSet at_end = locals_union(loop->live_after, loop->formula.mentions);
    LocalSet at_start = live_before_list(program, loop->body, at_end);
    if (loop->local != NO_LOCAL) {
        locals_remove(&at_start, loop->local);
    }
    live_before_list(program, loop->body, locals_union(at_end, at_start));
    return at_start;
}

static LocalSet live_before_step(const Program *program, const ProgramStep *step) {
    LocalSet live = step->live_after;
    if (locals_have(&program->watched, step->local)) {
        locals_add(&live, step->local); /* Its new value is compared with its old. */
    } else {
        locals_remove(&live, step->local);
    }
    LocalSet mentions = locals_union(step->mentions, step->formula.mentions);
    return locals_union(live, locals_union(mentions, operands_of(step)));
}

static LocalSet live_before_list(const Program *program, StepList steps, LocalSet live) {
    for (size_t i = steps.count; i-- > 0;) {
        ProgramStep *step = &steps.items[i];
        step->live_after = live;
        live =
            step_is_loop(step) ? live_before_loop(program, step) : live_before_step(program, step);
    }
    return live;
}

static LocalSet locals_set_by(const ProgramStep *step) {
    LocalSet set = {0};
    if (step->local != NO_LOCAL) {
        locals_add(&set, step->local);
    }
    for (size_t i = 0; i < step->body.count; i++) {
        set = locals_union(set, locals_set_by(&step->body.items[i]));
    }
    return set;
}

static bool first_operand_varies(const ProgramStep *step, const LocalSet *varying) {
    size_t start = step->call.operation->parameters->offset;
    for (int i = 0; i < step->reference_count; i++) {
        const Reference *reference = &step->references[i];
        if (reference->kind != REFERENCE_ARGUMENT && reference->offset >= start &&
            reference->offset < start + sizeof(Operand) && locals_have(varying, reference->local)) {
            return true;
        }
    }
    return false;
}

/* `loop` is the innermost around them, or NULL. */
static void note_reuse(Program *program, StepList steps, const ProgramStep *loop) {
    LocalSet varying = loop ? locals_set_by(loop) : (LocalSet){0};
    if (loop && loop->kind == STEP_EACH && loop->is_in_loop) {
        locals_remove(&varying, loop->local); /* Each of its graphs comes round again. */
    }
    for (size_t i = 0; i < steps.count; i++) {
        ProgramStep *step = &steps.items[i];
        step->is_in_loop = loop != NULL;
        if (step_is_loop(step)) {
            note_reuse(program, step->body, step);
        } else if (step->kind == STEP_CALL) {
            step->is_reused = loop && !first_operand_varies(step, &varying);
            program->operands = locals_union(program->operands, operands_of(step));
        }
    }
}

void program_trace_locals(Program *program) {
    LocalSet at_end = {0};
    locals_add(&at_end, program->returned);
    for (size_t i = 0; i < program->report_count; i++) {
        at_end = locals_union(at_end, program->report[i].mentions);
    }
    live_before_list(program, program->steps, at_end);
    note_reuse(program, program->steps, NULL);
}
