/* A back end's compiler, for the kernels that it makes at run time. There is one in a process, with
 * threads of its own. Any thread may call these, and none waits for a compile. */
#pragma once

#include "engine/backend/need.h"

/* From best to worst. */
typedef enum { KERNELS_READY, KERNELS_TO_COMPILE, KERNELS_UNAVAILABLE } Readiness;

/* No job's kernels are requested while this many wait for a thread. */
enum { MAX_WAITING_COMPILES = 64 };

typedef struct {
    uint64_t compiled;
    uint64_t failed;
    double compiling_ms;
    uint64_t waiting;
    uint64_t cached;
} CompilerCounts;

typedef struct {
    /* Starts nothing. For KERNELS_UNAVAILABLE it points `why` at a string that lasts. */
    Readiness (*readiness)(const Device *device, const Need *need, const char **why);
    /* Queues what is missing. Returns a ticket, or 0 if there is nothing to wait for. */
    uint64_t (*request)(Device *device, const Need *need);
    /* Every ticket up to this one is done with, for better or worse. It takes no lock. */
    uint64_t (*served)(void);
    /* `notify` is called after each compile, until this is called again. It may be NULL. */
    void (*listen)(void (*notify)(void *context), void *context);
    CompilerCounts (*count)(void);
} Compiler;
