#include "engine/program/state.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/linear/wrap_test.h"

bool state_begin(ProgramState *state, Run *run, const Program *program) {
    uint64_t locals = (uint64_t)program->local_count;
    uint64_t arguments = program->most_step_args + 2 * locals + program->args.count;
    *state = (ProgramState){
        .program = program,
        .run = run,
        .locals = memory_zeroed(run, locals, sizeof(Local)),
        .calls = memory_zeroed(run, (uint64_t)program->step_count, sizeof(BoundCall)),
        .arguments = memory_allocate(run, arguments, sizeof(Argument)),
    };
    return !failed(&run->error);
}

void state_unbind(ProgramState *state) {
    while (state->lent_count > 0) {
        graph_release(state->lent[--state->lent_count]);
    }
}

void state_free(ProgramState *state) {
    state_unbind(state);
    state_keep_only(state, (LocalSet){0});
    for (int i = 0; state->calls && i < state->program->step_count; i++) {
        memory_free(state->calls[i].parameters);
        for (int operand = 0; operand < MAX_CALL_INPUTS; operand++) {
            graph_release(state->calls[i].literals[operand]);
        }
    }
    memory_free(state->locals);
    memory_free(state->calls);
    memory_free(state->arguments);
}

void state_set(ProgramState *state, int local, Local value) {
    graph_release(state->locals[local].graph);
    state->locals[local] = value;
    locals_add(&state->held, local);
}

void state_set_item(ProgramState *state, int local, const ListedItem *item) {
    state_set(state, local, (Local){.graph = graph_retain(item->graph), .number = item->number});
}

void state_keep_only(ProgramState *state, LocalSet live) {
    LocalSet dead = locals_without(state->held, live);
    state->held = locals_without(state->held, dead);
    for (int local = locals_take(&dead); local != NO_LOCAL; local = locals_take(&dead)) {
        graph_release(state->locals[local].graph);
        state->locals[local].graph = NULL;
    }
}

Local *state_get(ProgramState *state, int local) {
    return locals_have(&state->held, local) ? &state->locals[local] : NULL;
}

static Argument *add_arguments(Argument *end, Arguments more) {
    for (size_t i = 0; i < more.count; i++) {
        *end++ = more.items[i];
    }
    return end;
}

static Argument *add_local(Argument *end, const LocalNames *names, const Local *local) {
    if (local->graph) {
        *end++ =
            (Argument){names->count, scalar_int64((int64_t)local->graph->matrix->entries), true};
    } else {
        *end++ = (Argument){names->plain, local->number, true};
    }
    *end++ = (Argument){names->changed, scalar_int64(local->changed), true};
    return end;
}

bool state_arguments(ProgramState *state, Arguments own, LocalSet mentions, Arguments *arguments) {
    const Program *program = state->program;
    Argument *end = add_arguments(state->arguments, own);
    for (int local = locals_take(&mentions); local != NO_LOCAL; local = locals_take(&mentions)) {
        const Local *value = state_get(state, local);
        if (!value) {
            return fail(&state->run->error, STATUS_INTERNAL, "%s was freed too soon",
                        program->names[local].plain);
        }
        end = add_local(end, &program->names[local], value);
    }
    end = add_arguments(end, program->args);
    *arguments = (Arguments){state->arguments, (size_t)(end - state->arguments)};
    return true;
}

static Scalar value_of(const Function *function) {
    const uint32_t nowhere[3] = {0};
    return function_evaluate(function, scalar_bool(false), scalar_bool(false), nowhere);
}

static bool check_does_not_wrap(const Function *function, Error *error) {
    Function test;
    return function_wrap_test(function, &test, error) &&
           (scalar_is_zero(value_of(&test)) || refuse_wrapping(error));
}

bool state_evaluate(ProgramState *state, const Formula *formula, bool is_checked, Scalar *value) {
    ExpressionScope scope = {.type = TYPE_AUTO, .output = {TYPE_AUTO, NULL}};
    Function function;
    if (!state_arguments(state, (Arguments){0}, formula->mentions, &scope.arguments) ||
        !expression_compile(formula->expression, &scope, &function, &state->run->error)) {
        return false;
    }
    *value = value_of(&function);
    return !is_checked || !function_may_wrap(&function) ||
           check_does_not_wrap(&function, &state->run->error);
}

static uint64_t ids_digest(uint64_t digest, const Ids *ids) {
    return scramble(digest + (!ids ? 1 : ids->kind == IDS_TEXT ? 2 : 3));
}

uint64_t local_digest(uint64_t digest, const Local *local) {
    const Graph *graph = local->graph;
    if (!graph) {
        return scramble(digest + local->number.type + 1);
    }
    digest = scramble(scramble(digest + 1) + graph->matrix->type);
    if (matrix_is_distributed(graph->matrix)) { /* These decide whether a step runs on parts. */
        digest = scramble(digest + 1 + graph->matrix->symmetric);
    }
    digest =
        ids_digest(ids_digest(ids_digest(digest, graph->row_ids), graph->col_ids), graph->labels);
    for (int i = 0; graph->record && i < graph->record->count; i++) {
        const RecordField *field = &graph->record->fields[i];
        digest = scramble(digest + 2 * (uint64_t)field->type + field->is_vertex);
        for (const char *letter = field->name; *letter; letter++) {
            digest = scramble(digest + (unsigned char)*letter);
        }
    }
    return digest;
}
