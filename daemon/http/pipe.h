/* A bounded pipe of bytes between the event loop, which never waits, and one other thread, which
 * does. When the loop finds it full or empty, `notify` is called as soon as that changes. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Larger pipes are faster. Together they get a fixed allowance, and past it a pipe has this size.
 */
enum { SMALL_PIPE_BYTES = 64 << 10 };

typedef struct {
    void (*notify)(void *context);
    void *context;
    char *ring; /* Allocated by the first write. */
    size_t capacity;

    pthread_mutex_t lock; /* Guards all below. Bytes are copied without it. */
    pthread_cond_t changed;
    uint64_t written;
    uint64_t consumed;
    bool is_finished;
    bool is_broken;
    bool loop_is_waiting;
} Pipe;

typedef enum { PIPE_POLL, PIPE_BLOCK } PipeMode;

enum { PIPE_END = -1, PIPE_BROKEN = -2 };

void pipe_init(Pipe *pipe, size_t capacity, void (*notify)(void *context), void *context);
void pipe_destroy(Pipe *pipe);

/* Both return how many bytes they moved, which is 0 only with PIPE_POLL, or PIPE_BROKEN. */
int64_t pipe_write(Pipe *pipe, const void *bytes, size_t count, PipeMode mode);
int64_t pipe_read(Pipe *pipe, void *destination, size_t capacity, PipeMode mode); /* Or PIPE_END. */

/* Waits for the first `count` bytes, a few, and leaves them to be read. Returns how many it copied,
 * which is fewer if the pipe ended or broke. Nothing may have been read yet. */
size_t pipe_peek(Pipe *pipe, void *destination, size_t count);

/* The writer has no more. */
void pipe_finish(Pipe *pipe);

/* Either side gives up. What is still in the pipe is lost. */
void pipe_break(Pipe *pipe);
