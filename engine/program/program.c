/* The record of a program. */
#include "engine/program/program.h"

#include <stdio.h>

#include "engine/program/liveness.h"
#include "engine/program/run.h"
#include "engine/program/survey.h"

bool blame_step(const ProgramStep *step, Error *error) {
    char message[sizeof error->message];
    memcpy(message, error->message, sizeof message);
    snprintf(error->message, sizeof error->message, "%s: %.*s", step->path,
             (int)(sizeof message - sizeof step->path - sizeof ": "), message);
    return false;
}

bool program_prepare(Program *program, RunControl *control, Error *error) {
    program_trace_locals(program);
    return program_survey(program, control, error);
}

static const char *single_number_hint(const void *parameters) {
    const Program *program = parameters;
    return program->returns_scalar ? "`return` a vector or a matrix, and `report` the number"
                                   : NULL;
}

static const Composition *composition_of(const void *parameters) {
    const Program *program = parameters;
    return &program->composition;
}

static void mark_columns_of_steps(StepList steps, const Graph *table, ColumnSet *columns) {
    for (const ProgramStep *step = steps.items; step < steps.items + steps.count; step++) {
        if (step_is_loop(step)) {
            mark_columns_of_steps(step->body, table, columns);
        } else if (step->kind == STEP_CALL && step->call.operation->mark_columns) {
            step->call.operation->mark_columns(step->call.parameters, table, columns);
        }
    }
}

static void mark_columns(const void *parameters, const Graph *table, ColumnSet *columns) {
    mark_columns_of_steps(((const Program *)parameters)->steps, table, columns);
}

static bool runs_on_parts(const void *parameters) {
    return !((const Program *)parameters)->needs_whole_graph;
}

static const Parameter NO_PARAMETERS[] = {{0}};

const Operation OP_PROGRAM = {
    .name = "program",
    .parameters = NO_PARAMETERS,
    .size = sizeof(Program),
    .single_number_hint = single_number_hint,
    .cost = program_cost,
    .list_needs = program_list_needs,
    .mark_columns = mark_columns,
    .composition = composition_of,
    .runs_on_parts = runs_on_parts,
    .run = program_run,
};
