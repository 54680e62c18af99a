#include "engine/cpu/algorithms/queue.h"

/* A vertex has been removed once its degree is at most the level. */
typedef struct {
    View simple;
    int32_t *cores;
    int32_t *degrees;
    int32_t level;
    Queue removed; /* Their neighbours' degrees are yet to be lowered. */
    Queue next;
    Queue remaining; /* As of the start of the level. */
    Queue still_remaining;
} Peeling;

static void peeling_free(Peeling *peeling) {
    memory_free(peeling->degrees);
    queue_free(&peeling->removed);
    queue_free(&peeling->next);
    queue_free(&peeling->remaining);
    queue_free(&peeling->still_remaining);
}

static bool peeling_open(Run *run, Matrix *simple, Peeling *peeling) {
    uint32_t vertices = simple->rows;
    peeling->degrees = memory_allocate(run, vertices, sizeof *peeling->degrees);
    if (!peeling->degrees || !queue_open(run, &peeling->removed, vertices) ||
        !queue_open(run, &peeling->next, vertices) ||
        !queue_open(run, &peeling->remaining, vertices) ||
        !queue_open(run, &peeling->still_remaining, vertices) ||
        !matrix_view(run, simple, READ_PATTERN, &peeling->simple)) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, vertices))
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        peeling->degrees[vertex] = (int32_t)view_row_length(&peeling->simple, vertex);
        peeling->remaining.vertices[vertex] = vertex;
    }
    peeling->remaining.count = vertices;
    return true;
}

/* A vertex that remains at level k has k edges or more, so these passes cost O(entries) in all. */
static void open_level(Run *run, Peeling *peeling) {
    int32_t level = ++peeling->level;
#pragma omp parallel num_threads(run_threads(run, peeling->remaining.count))
    {
        Outbox removed = {.queue = &peeling->removed, .rows = &peeling->simple};
        Outbox remaining = {.queue = &peeling->still_remaining, .rows = &peeling->simple};
#pragma omp for nowait
        for (uint32_t i = 0; i < peeling->remaining.count; i++) {
            uint32_t vertex = peeling->remaining.vertices[i];
            if (peeling->degrees[vertex] >= level) {
                outbox_send(peeling->degrees[vertex] == level ? &removed : &remaining, vertex);
            }
        }
        outbox_flush(&removed);
        outbox_flush(&remaining);
    }
    queue_advance(&peeling->remaining, &peeling->still_remaining);
}

static void peel(Run *run, Peeling *peeling) {
    const uint32_t *indices = peeling->simple.indices;
    int32_t level = peeling->level;
#pragma omp parallel num_threads(run_threads(run, peeling->removed.edges))
    {
        Outbox outbox = {.queue = &peeling->next, .rows = &peeling->simple};
#pragma omp for schedule(dynamic, QUEUE_CHUNK) nowait
        for (uint32_t i = 0; i < peeling->removed.count; i++) {
            uint32_t vertex = peeling->removed.vertices[i];
            peeling->cores[vertex] = level;
            Span row = edges_of(&peeling->simple, vertex);
            for (uint64_t slot = row.begin; slot < row.end; slot++) {
                int32_t *degree = &peeling->degrees[indices[slot]];
                if (__atomic_load_n(degree, __ATOMIC_RELAXED) > level &&
                    __atomic_sub_fetch(degree, 1, __ATOMIC_RELAXED) == level) {
                    outbox_send(&outbox, indices[slot]);
                }
            }
        }
        outbox_flush(&outbox);
    }
    queue_advance(&peeling->removed, &peeling->next);
}

bool cpu_core_numbers(Run *run, Matrix *simple, int32_t *cores) {
    CLEANUP(peeling_free) Peeling peeling = {.level = -1};
    peeling.cores = cores;
    if (!peeling_open(run, simple, &peeling)) {
        return false;
    }
    run_note_kernel(run, "peel");
    while (peeling.removed.count > 0 || peeling.remaining.count > 0) {
        if (!run_continues(run)) {
            return false;
        }
        if (peeling.removed.count > 0) {
            peel(run, &peeling);
        } else {
            open_level(run, &peeling);
            run_progress_outer(run, 1 - (double)peeling.remaining.edges /
                                            (double)max_u64(simple->entries, 1));
        }
    }
    return true;
}
