/* An errand is blocking work with a thread to itself: a load, a write to disk, an export. These
 * spend much of their time waiting for a client or a disk, so they stay off the lanes. */
#pragma once

#include <stdint.h>

#include "engine/base/error.h"

enum { MAX_ERRANDS = 256 };

/* A zeroed one is ready. */
typedef struct {
    uint64_t running;
} Errands;

bool errand_start(Errands *errands, void (*perform)(void *argument), void *argument, Error *error);

/* For what must not be crowded out by other errands, such as the reply to a job that is done. */
bool errand_start_urgent(Errands *errands, void (*perform)(void *argument), void *argument);

uint64_t errands_running(const Errands *errands);
