/* A list of distinct vertices to which threads append in batches. */
#pragma once

#include "engine/cpu/algorithms/steps.h"
#include "engine/device/memory.h"

typedef struct {
    uint32_t *vertices;
    uint32_t count;
    uint64_t edges; /* In the vertices' rows. */
} Queue;

static inline bool queue_open(Run *run, Queue *queue, uint32_t capacity) {
    *queue = (Queue){.vertices = memory_allocate(run, capacity, sizeof *queue->vertices)};
    return queue->vertices != NULL;
}

static inline void queue_free(Queue *queue) {
    memory_free(queue->vertices);
}

/* Moves what `next` holds into `current`, and leaves `next` empty. */
static inline void queue_advance(Queue *current, Queue *next) {
    uint32_t *spare = current->vertices;
    *current = *next;
    *next = (Queue){.vertices = spare};
}

enum { OUTBOX_CAPACITY = 256 };

/* One thread's vertices on their way to a queue. */
typedef struct {
    Queue *queue;
    const View *rows; /* NULL to count no edges. */
    uint32_t count;
    uint32_t vertices[OUTBOX_CAPACITY];
} Outbox;

static inline void outbox_flush(Outbox *outbox) {
    uint64_t edges = 0;
    uint32_t first = __atomic_fetch_add(&outbox->queue->count, outbox->count, __ATOMIC_RELAXED);
    memcpy(outbox->queue->vertices + first, outbox->vertices, outbox->count * sizeof(uint32_t));
    for (uint32_t i = 0; outbox->rows && i < outbox->count; i++) {
        Span row = edges_of(outbox->rows, outbox->vertices[i]);
        edges += row.end - row.begin;
    }
    __atomic_fetch_add(&outbox->queue->edges, edges, __ATOMIC_RELAXED);
    outbox->count = 0;
}

static inline void outbox_send(Outbox *outbox, uint32_t vertex) {
    outbox->vertices[outbox->count++] = vertex;
    if (outbox->count == OUTBOX_CAPACITY) {
        outbox_flush(outbox);
    }
}
