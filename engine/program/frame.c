#include "engine/program/frame.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"

bool frame_begin(Frame *frame, Run *run, const Program *program) {
    uint64_t locals = (uint64_t)program->local_count;
    uint64_t arguments = program->most_step_args + 2 * locals + program->args.count;
    *frame = (Frame){
        .program = program,
        .run = run,
        .locals = memory_zeroed(run, locals, sizeof(Local)),
        .calls = memory_zeroed(run, (uint64_t)program->step_count, sizeof(BoundCall)),
        .arguments = memory_allocate(run, arguments, sizeof(Argument)),
    };
    return !failed(&run->error);
}

void frame_free(Frame *frame) {
    frame_keep_only(frame, (LocalSet){0});
    for (int i = 0; frame->calls && i < frame->program->step_count; i++) {
        memory_free(frame->calls[i].parameters);
        for (int operand = 0; operand < MAX_CALL_INPUTS; operand++) {
            graph_release(frame->calls[i].literals[operand]);
        }
    }
    memory_free(frame->locals);
    memory_free(frame->calls);
    memory_free(frame->arguments);
}

void frame_set(Frame *frame, int local, Local value) {
    graph_release(frame->locals[local].graph);
    frame->locals[local] = value;
    locals_add(&frame->held, local);
}

void frame_set_item(Frame *frame, int local, const ListedItem *item) {
    frame_set(frame, local, (Local){.graph = graph_retain(item->graph), .number = item->number});
}

void frame_keep_only(Frame *frame, LocalSet live) {
    LocalSet dead = locals_without(frame->held, live);
    frame->held = locals_without(frame->held, dead);
    for (int local = locals_take(&dead); local != NO_LOCAL; local = locals_take(&dead)) {
        graph_release(frame->locals[local].graph);
        frame->locals[local].graph = NULL;
    }
}

Local *frame_get(Frame *frame, int local) {
    return locals_have(&frame->held, local) ? &frame->locals[local] : NULL;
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

bool frame_arguments(Frame *frame, Arguments own, LocalSet mentions, Arguments *arguments) {
    const Program *program = frame->program;
    Argument *end = add_arguments(frame->arguments, own);
    for (int local = locals_take(&mentions); local != NO_LOCAL; local = locals_take(&mentions)) {
        const Local *value = frame_get(frame, local);
        if (!value) {
            return fail(&frame->run->error, STATUS_INTERNAL, "%s was freed too soon",
                        program->names[local].plain);
        }
        end = add_local(end, &program->names[local], value);
    }
    end = add_arguments(end, program->args);
    *arguments = (Arguments){frame->arguments, (size_t)(end - frame->arguments)};
    return true;
}

bool frame_evaluate(Frame *frame, const Formula *formula, Scalar *value) {
    ExpressionScope scope = {.type = TYPE_AUTO, .output = {TYPE_AUTO, NULL}};
    Function function;
    if (!frame_arguments(frame, (Arguments){0}, formula->mentions, &scope.arguments) ||
        !expression_compile(formula->expression, &scope, &function, &frame->run->error)) {
        return false;
    }
    const uint32_t nowhere[3] = {0};
    *value = function_evaluate(&function, scalar_bool(false), scalar_bool(false), nowhere);
    return true;
}

uint64_t local_digest(uint64_t digest, const Local *local) {
    const Graph *graph = local->graph;
    if (!graph) {
        return scramble(digest + local->number.type + 1);
    }
    uint64_t traits = (uint64_t)graph->matrix->type << 3 | (uint64_t)graph_is_vector(graph) << 2 |
                      (uint64_t)(graph->labels != NULL) << 1 | (graph->col_ids != NULL);
    digest = scramble(scramble(digest + 1) + traits);
    for (int i = 0; graph->record && i < graph->record->count; i++) {
        const RecordField *field = &graph->record->fields[i];
        digest = scramble(digest + 2 * (uint64_t)field->type + field->is_vertex);
        for (const char *letter = field->name; *letter; letter++) {
            digest = scramble(digest + (unsigned char)*letter);
        }
    }
    return digest;
}
