/* The state of a program that is being rehearsed or run: its locals, and its calls with the locals
 * written into them. Errors go to the state's run. */
#pragma once

#include "engine/program/program.h"

typedef struct {
    Graph *graph; /* NULL for a scalar. */
    Scalar number;
    bool is_foreseen; /* Only the scalar's type is known. */
    int64_t changed;
    bool may_have_array_zeros; /* It is only looked into when an algorithm reads it. */
} Local;

typedef struct {
    void *parameters;
    uint64_t checked_for;             /* A digest of the locals' kinds and types. */
    Graph *literals[MAX_CALL_INPUTS]; /* Those written in a loop, made into vectors. */
} BoundCall;

typedef struct {
    const Program *program;
    Run *run;
    bool is_rehearsal;
    Local *locals;
    LocalSet held;
    BoundCall *calls; /* By the step's number. */
    Argument *arguments;
    Graph *lent[MAX_CALL_INPUTS]; /* Made of locals for the call that is bound. */
    int lent_count;
} ProgramState;

bool state_begin(ProgramState *state, Run *run, const Program *program);
void state_free(ProgramState *state);

#define SCOPED_STATE CLEANUP(state_free) ProgramState

/* Lets go of what was made for the call that is bound. */
void state_unbind(ProgramState *state);

/* Takes over the value's graph. */
void state_set(ProgramState *state, int local, Local value);
void state_set_item(ProgramState *state, int local, const ListedItem *item);
void state_keep_only(ProgramState *state, LocalSet live);

/* NULL if it is not set. */
Local *state_get(ProgramState *state, int local);

/* A step's own `args`, then the locals that it mentions, then the program's. They last until the
 * next such list is made. */
bool state_arguments(ProgramState *state, Arguments own, LocalSet mentions, Arguments *arguments);

/* In a rehearsal, a value of the right type. If it is checked, an integer that wraps is an error.
 */
bool state_evaluate(ProgramState *state, const Formula *formula, bool is_checked, Scalar *value);

/* Adds to a digest a local's kind and type, and what sort of ids it has. */
uint64_t local_digest(uint64_t digest, const Local *local);
