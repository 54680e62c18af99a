/* The kernels that a job needs compiled before it can run on a GPU. */
#pragma once

#include "engine/backend/compiler.h"
#include "engine/call/operation.h"

/* That of the engine's GPUs, or NULL. */
const Compiler *engine_compiler(const Engine *engine);

/* On the first GPU, whose like the others usually are. `cost` is the call's. */
Readiness call_readiness(const Engine *engine, OperationCall call, const Cost *cost,
                         const char **why);

/* Gives the ticket to wait for, or 0. Fails, starting nothing, if too many compiles wait. */
bool call_request_kernels(Engine *engine, OperationCall call, uint64_t *ticket, Error *error);
