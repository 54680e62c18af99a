/* The names of a program's locals, as it is read. A loop makes at least one pass, so a local is set
 * for certain from its first `let` on, and for certain not before. */
#pragma once

#include "engine/program/program.h"
#include "proto/request/local.h"

enum { MAX_STEP_REFERENCES = 96 };

typedef struct {
    LocalReader reader; /* First, so that its functions can find the rest. */
    Request *request;
    Program *program;
    LocalSet listed; /* Set by `each`, and so by no `let`. */

    ProgramStep *step; /* The call that is being read. */
    Reference references[MAX_STEP_REFERENCES];
} ProgramLocals;

bool locals_begin(ProgramLocals *locals, Request *request, Program *program);

/* The number of the local that the input names, which is added if it is new. */
bool locals_declare(ProgramLocals *locals, const Input *input, bool is_listed, int *local);

/* The same for one that must have been set. */
bool locals_find(const ProgramLocals *locals, const Input *input, int *local);

/* Adds the locals that an expression's text mentions, which must have been set. */
bool locals_scan_text(ProgramLocals *locals, const char *field, const char *text,
                      LocalSet *mentions);

/* The same for each {"expr": ...} among a step's fields, at any depth. */
bool locals_scan_step(ProgramLocals *locals, json_t *step, LocalSet *mentions);
