/* Here the queues hold edges. */
#include "engine/cpu/algorithms/queue.h"

typedef struct {
    View simple;
    View support;
    int32_t least;
    int32_t *remaining;
    Ends *ends;
    uint32_t *removed_in;
    uint32_t round;
    Queue removed; /* In this round. */
    Queue next;
} Rounds;

static void rounds_free(Rounds *rounds) {
    memory_free(rounds->ends);
    memory_free(rounds->removed_in);
    queue_free(&rounds->removed);
    queue_free(&rounds->next);
}

static bool rounds_open(Run *run, const EdgePeeling *peeling, Rounds *rounds) {
    uint32_t edges = (uint32_t)peeling->support->entries;
    rounds->least = peeling->least;
    rounds->remaining = peeling->remaining;
    rounds->ends = memory_allocate(run, edges, sizeof *rounds->ends);
    rounds->removed_in = memory_allocate(run, edges, sizeof *rounds->removed_in);
    return rounds->ends && rounds->removed_in && queue_open(run, &rounds->removed, edges) &&
           queue_open(run, &rounds->next, edges) &&
           matrix_view(run, peeling->simple, READ_PATTERN, &rounds->simple) &&
           matrix_view(run, peeling->support, READ_ENTRIES, &rounds->support);
}

static void find_weak_edges(Run *run, Rounds *rounds) {
    const View *support = &rounds->support;
#pragma omp parallel num_threads(run_threads(run, support->slots))
    {
        Outbox outbox = {.queue = &rounds->next};
#pragma omp for schedule(dynamic, SWEEP_CHUNK) nowait
        for (uint32_t vertex = 0; vertex < support->rows; vertex++) {
            Span row = edges_of(support, vertex);
            for (uint64_t edge = row.begin; edge < row.end; edge++) {
                rounds->ends[edge] = ends_of(&rounds->simple, vertex, support->indices[edge]);
                rounds->removed_in[edge] = NOT_REMOVED;
                rounds->remaining[edge] = view_value(support, edge).as.int32;
                if (rounds->remaining[edge] < rounds->least) {
                    outbox_send(&outbox, (uint32_t)edge);
                }
            }
        }
        outbox_flush(&outbox);
    }
}

/* Returns the probes that the round will take. */
static uint64_t open_round(Run *run, Rounds *rounds) {
    queue_advance(&rounds->removed, &rounds->next);
    rounds->round++;
    uint64_t probes = 0;
#pragma omp parallel for reduction(+ : probes) num_threads(run_threads(run, rounds->removed.count))
    for (uint32_t i = 0; i < rounds->removed.count; i++) {
        uint32_t edge = rounds->removed.vertices[i];
        rounds->removed_in[edge] = rounds->round;
        probes += view_row_length(&rounds->simple, rounds->ends[edge].near);
    }
    return probes;
}

static void remove_edge(const Rounds *rounds, uint32_t edge, Outbox *outbox) {
    Ends ends = rounds->ends[edge];
    Span row = edges_of(&rounds->simple, ends.near);
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        Sides sides = weakened_sides(&rounds->support, rounds->removed_in, rounds->round, edge,
                                     ends, rounds->simple.indices[slot]);
        for (size_t i = 0; i < COUNT_OF(sides.edges); i++) {
            uint32_t side = sides.edges[i];
            if (side != NO_INDEX && __atomic_fetch_sub(&rounds->remaining[side], 1,
                                                       __ATOMIC_RELAXED) == rounds->least) {
                outbox_send(outbox, side);
            }
        }
    }
}

static void remove_edges(Run *run, Rounds *rounds, uint64_t probes) {
#pragma omp parallel num_threads(run_threads(run, probes))
    {
        Outbox outbox = {.queue = &rounds->next};
        Watch watch = {.run = run};
#pragma omp for schedule(dynamic, QUEUE_CHUNK) nowait
        for (uint32_t i = 0; i < rounds->removed.count; i++) {
            if (watch_allows(&watch, probes / rounds->removed.count)) {
                remove_edge(rounds, rounds->removed.vertices[i], &outbox);
            }
        }
        outbox_flush(&outbox);
    }
}

bool cpu_peel_edges(Run *run, const EdgePeeling *peeling, bool *is_exact) {
    CLEANUP(rounds_free) Rounds rounds = {0};
    if (!rounds_open(run, peeling, &rounds)) {
        return false;
    }
    run_note_kernel(run, "peel_edges");
    find_weak_edges(run, &rounds);
    uint64_t all_probes = 0;
    while (run_continues(run)) {
        uint64_t probes = open_round(run, &rounds);
        all_probes += probes;
        *is_exact = rounds.removed.count == 0;
        if (*is_exact || should_recount(all_probes, rounds.removed.count, rounds.support.slots)) {
            return true;
        }
        remove_edges(run, &rounds, probes);
    }
    return false;
}
