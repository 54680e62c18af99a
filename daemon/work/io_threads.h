/* Blocking work gets a thread to itself: a load, a write to disk, an export. These
 * spend much of their time waiting for a client or a disk, so they stay off the workers. */
#pragma once

#include <stdint.h>

#include "engine/base/error.h"

enum { MAX_IO_THREADS = 256 };

/* A zeroed one is ready. */
typedef struct {
    uint64_t running;
} IoThreads;

bool io_thread_start(IoThreads *io_threads, void (*perform)(void *argument), void *argument,
                     Error *error);

/* For what must not be crowded out by other I/O, such as the reply to a job that is done. */
bool io_thread_start_urgent(IoThreads *io_threads, void (*perform)(void *argument), void *argument);

uint64_t io_threads_running(const IoThreads *io_threads);
