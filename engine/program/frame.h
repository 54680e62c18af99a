/* The state of a program that is being rehearsed or run: its locals, and its calls with the locals
 * written into them. Errors go to the frame's run. */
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
} Frame;

bool frame_begin(Frame *frame, Run *run, const Program *program);
void frame_free(Frame *frame);

#define SCOPED_FRAME CLEANUP(frame_free) Frame

/* Takes over the value's graph. */
void frame_set(Frame *frame, int local, Local value);
void frame_set_item(Frame *frame, int local, const ListedItem *item);
void frame_keep_only(Frame *frame, LocalSet live);

/* NULL if it is not set. */
Local *frame_get(Frame *frame, int local);

/* A step's own `args`, then the locals that it mentions, then the program's. They last until the
 * next such list is made. */
bool frame_arguments(Frame *frame, Arguments own, LocalSet mentions, Arguments *arguments);

/* In a rehearsal, a value of the right type. */
bool frame_evaluate(Frame *frame, const Formula *formula, Scalar *value);

/* Adds to a digest what the checks of a call ask about a local, but for its ids. */
uint64_t local_digest(uint64_t digest, const Local *local);
