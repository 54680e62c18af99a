#include "daemon/http/pipe.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/integer.h"

enum { LARGE_PIPES_ALLOWANCE = 32 << 20 };

static uint64_t large_pipes_bytes; /* Atomic. */

void pipe_init(Pipe *pipe, size_t capacity, void (*notify)(void *context), void *context) {
    *pipe = (Pipe){.notify = notify, .context = context, .capacity = capacity};
    pthread_mutex_init(&pipe->lock, NULL);
    pthread_cond_init(&pipe->changed, NULL);
}

static void refund_allowance(const Pipe *pipe) {
    if (pipe->capacity > SMALL_PIPE_BYTES) {
        __atomic_sub_fetch(&large_pipes_bytes, pipe->capacity, __ATOMIC_RELAXED);
    }
}

static bool allocate_ring(Pipe *pipe) {
    if (pipe->capacity > SMALL_PIPE_BYTES &&
        __atomic_add_fetch(&large_pipes_bytes, pipe->capacity, __ATOMIC_RELAXED) >
            LARGE_PIPES_ALLOWANCE) {
        refund_allowance(pipe);
        pipe->capacity = SMALL_PIPE_BYTES;
    }
    pipe->ring = malloc(pipe->capacity);
    if (!pipe->ring) {
        refund_allowance(pipe);
    }
    return pipe->ring != NULL;
}

void pipe_destroy(Pipe *pipe) {
    if (pipe->ring) {
        refund_allowance(pipe);
    }
    free(pipe->ring);
    pthread_cond_destroy(&pipe->changed);
    pthread_mutex_destroy(&pipe->lock);
}

/* Unlocks the pipe, and tells whichever side is waiting. */
static void announce_change(Pipe *pipe) {
    bool loop_was_waiting = pipe->loop_is_waiting;
    pipe->loop_is_waiting = false;
    pthread_cond_signal(&pipe->changed);
    pthread_mutex_unlock(&pipe->lock);
    if (loop_was_waiting) {
        pipe->notify(pipe->context);
    }
}

static int64_t room(const Pipe *pipe) {
    return pipe->is_broken ? PIPE_BROKEN
                           : (int64_t)(pipe->capacity - (pipe->written - pipe->consumed));
}

static int64_t content(const Pipe *pipe) {
    if (pipe->is_broken) {
        return PIPE_BROKEN;
    }
    int64_t count = (int64_t)(pipe->written - pipe->consumed);
    return count == 0 && pipe->is_finished ? PIPE_END : count;
}

static int64_t await_some(Pipe *pipe, int64_t (*measure)(const Pipe *), PipeMode mode) {
    pthread_mutex_lock(&pipe->lock);
    while (mode == PIPE_BLOCK && measure(pipe) == 0) {
        pthread_cond_wait(&pipe->changed, &pipe->lock);
    }
    int64_t available = measure(pipe);
    pipe->loop_is_waiting |= available == 0;
    pthread_mutex_unlock(&pipe->lock);
    return available;
}

static int64_t note_written(Pipe *pipe, size_t count) {
    pthread_mutex_lock(&pipe->lock);
    pipe->written += count;
    announce_change(pipe);
    return (int64_t)count;
}

/* Waking a thread is dear, so a writer that is blocked sleeps until half of the pipe is free. */
static int64_t note_consumed(Pipe *pipe, size_t count) {
    pthread_mutex_lock(&pipe->lock);
    pipe->consumed += count;
    if (pipe->loop_is_waiting || pipe->written - pipe->consumed <= pipe->capacity / 2) {
        announce_change(pipe);
    } else {
        pthread_mutex_unlock(&pipe->lock);
    }
    return (int64_t)count;
}

int64_t pipe_write(Pipe *pipe, const void *bytes, size_t count, PipeMode mode) {
    if (!pipe->ring && !allocate_ring(pipe)) {
        pipe_break(pipe);
    }
    int64_t available = await_some(pipe, room, mode);
    if (available <= 0 || !pipe->ring) {
        return available;
    }
    size_t start = pipe->written % pipe->capacity;
    count = min_u64(count, min_u64((uint64_t)available, pipe->capacity - start));
    memcpy(pipe->ring + start, bytes, count);
    return note_written(pipe, count);
}

int64_t pipe_read(Pipe *pipe, void *destination, size_t capacity, PipeMode mode) {
    int64_t available = await_some(pipe, content, mode);
    if (available <= 0) {
        return available;
    }
    size_t start = pipe->consumed % pipe->capacity;
    size_t count = min_u64(capacity, min_u64((uint64_t)available, pipe->capacity - start));
    memcpy(destination, pipe->ring + start, count);
    return note_consumed(pipe, count);
}

size_t pipe_peek(Pipe *pipe, void *destination, size_t count) {
    pthread_mutex_lock(&pipe->lock);
    while (pipe->written < count && !pipe->is_finished && !pipe->is_broken) {
        pthread_cond_wait(&pipe->changed, &pipe->lock);
    }
    count = min_u64(count, pipe->written);
    pthread_mutex_unlock(&pipe->lock);
    if (count > 0) {
        memcpy(destination, pipe->ring, count);
    }
    return count;
}

void pipe_finish(Pipe *pipe) {
    pthread_mutex_lock(&pipe->lock);
    pipe->is_finished = true;
    announce_change(pipe);
}

void pipe_break(Pipe *pipe) {
    pthread_mutex_lock(&pipe->lock);
    pipe->is_broken = true;
    announce_change(pipe);
}
