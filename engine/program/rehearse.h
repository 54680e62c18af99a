/* Going through a program without running it. Each call is checked, and its result is a stand-in
 * that has the kind, type, ids and sizes foreseen for it, and no entries. */
#pragma once

#include "engine/program/state.h"

/* Sees each call at least once, and again whenever its operands may have changed. */
typedef struct {
    void (*visit)(void *context, const ProgramState *state, const ProgramStep *step,
                  OperationCall call);
    void *context;
} CallVisitor;

bool program_rehearse(const Program *program, RunControl *control, CallVisitor visitor,
                      bool *returns_scalar, Error *error);
