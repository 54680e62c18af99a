/* A program is one call that is made of others, with locals and bounded loops. It is read once and
 * never changes. All that it points at belongs to the request. */
#pragma once

#include "engine/call/operation.h"
#include "engine/program/local_set.h"
#include "engine/program/reference.h"

enum {
    MAX_LOOP_DEPTH = 4,
    MAX_LOCAL_NAME_LENGTH = 63, /* With its dollar sign. */
    MAX_LISTED_ITEMS = 4096,    /* In all of a program's `in` lists. */
    MAX_REPORTED = 64,
    STEP_PATH_SIZE = (MAX_LOOP_DEPTH + 1) * sizeof "steps[255].",
};

/* Its parameters are a Program. It has no rows for them, and is not among OPERATIONS. */
extern const Operation OP_PROGRAM;

/* What expressions call a local. */
typedef struct {
    char plain[MAX_LOCAL_NAME_LENGTH + 1];
    char count[MAX_LOCAL_NAME_LENGTH + sizeof "count()"];
    char changed[MAX_LOCAL_NAME_LENGTH + sizeof "changed()"];
} LocalNames;

/* An expression over scalars. */
typedef struct {
    const char *text;
    const Expression *expression; /* NULL for none. */
    LocalSet mentions;
} Formula;

/* Of an `in` list. */
typedef struct {
    Graph *graph; /* NULL for a number. */
    Scalar number;
} ListedItem;

typedef struct ProgramStep ProgramStep;

typedef struct {
    ProgramStep *items;
    size_t count;
} StepList;

typedef enum { STEP_CALL, STEP_FORMULA, STEP_REPEAT, STEP_EACH } StepKind;

struct ProgramStep {
    StepKind kind;
    int number; /* In the order of the text. */
    char path[STEP_PATH_SIZE];
    int local;             /* That of `let` or `each`, or NO_LOCAL. */
    Formula formula;       /* Its `expr`, or its `until`. */
    bool is_checked;       /* Integers in that, or in its `operator`, must not wrap. */
    uint64_t check_effort; /* Where a plain step's is 1. */

    OperationCall call;
    Missing missing;
    Reference *references;
    int reference_count;
    LocalSet mentions; /* In the call's expressions. */

    StepList body;
    uint64_t passes; /* At most. */
    ListedItem *items;
    int loop_number;

    /* From program_trace_locals. */
    LocalSet live_after; /* Those that are read before they are next set. */
    bool is_in_loop;
    bool is_reused; /* Its first operand stays the same from pass to pass. */
};

typedef struct {
    Engine *engine;
    StepList steps;
    int step_count; /* At any depth. */
    int loop_count;
    size_t item_count;
    LocalNames *names;
    int local_count;
    LocalSet watched; /* By changed(). */
    Arguments args;
    size_t most_step_args;
    int returned;
    Formula *report;
    size_t report_count;

    /* From program_prepare. */
    LocalSet operands; /* Those that some call reads. */
    bool returns_scalar;
    bool needs_whole_graph; /* A step that reads a distributed graph cannot run on its parts. */
    Composition composition;
} Program;

static inline bool step_is_loop(const ProgramStep *step) {
    return step->kind == STEP_REPEAT || step->kind == STEP_EACH;
}

/* The room that program_prepare needs in `composition.inputs`. Its `parts` need one a step. */
static inline size_t program_most_inputs(const Program *program) {
    return (size_t)program->step_count * MAX_CALL_INPUTS + program->item_count;
}

/* Checks and prices a program that has just been read. `control` may be NULL. */
bool program_prepare(Program *program, RunControl *control, Error *error);

/* Puts the step's path before the error's message, and returns false. */
bool blame_step(const ProgramStep *step, Error *error);
