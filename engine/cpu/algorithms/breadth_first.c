#include "engine/cpu/algorithms/queue.h"

/* A word has a bit for each source. During a level `seen` is only read and `arrived` written. */
typedef struct {
    const Search *search;
    View forward;
    View backward;
    uint64_t *seen;
    uint64_t *arrived;
    uint64_t active; /* The sources whose frontier is not empty. */
    Queue frontier;
    Queue next;
} Levels;

static void levels_free(Levels *levels) {
    memory_free(levels->seen);
    memory_free(levels->arrived);
    queue_free(&levels->frontier);
    queue_free(&levels->next);
}

static bool levels_open(Run *run, const Search *search, Levels *levels) {
    uint32_t vertices = search->forward->rows;
    levels->search = search;
    levels->seen = memory_zeroed(run, vertices, sizeof *levels->seen);
    levels->arrived = memory_zeroed(run, vertices, sizeof *levels->arrived);
    return levels->seen && levels->arrived && queue_open(run, &levels->frontier, vertices) &&
           queue_open(run, &levels->next, vertices) &&
           matrix_view(run, search->forward, READ_PATTERN, &levels->forward) &&
           (!search->backward ||
            matrix_view(run, search->backward, READ_PATTERN, &levels->backward));
}

static void push_from(const Levels *levels, uint32_t vertex, Outbox *outbox) {
    const uint32_t *indices = levels->forward.indices;
    const uint64_t *seen = levels->seen;
    uint64_t sources = seen[vertex];
    Span row = edges_of(&levels->forward, vertex);
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint64_t fresh = sources & ~seen[indices[slot]];
        uint64_t *arrived = &levels->arrived[indices[slot]];
        if (fresh && (fresh & ~__atomic_load_n(arrived, __ATOMIC_RELAXED)) &&
            !__atomic_fetch_or(arrived, fresh, __ATOMIC_RELAXED)) {
            outbox_send(outbox, indices[slot]);
        }
    }
}

static void push(Run *run, Levels *levels) {
#pragma omp parallel num_threads(run_threads(run, levels->frontier.edges))
    {
        Outbox outbox = {.queue = &levels->next, .rows = &levels->forward};
#pragma omp for schedule(dynamic, QUEUE_CHUNK) nowait
        for (uint32_t i = 0; i < levels->frontier.count; i++) {
            push_from(levels, levels->frontier.vertices[i], &outbox);
        }
        outbox_flush(&outbox);
    }
}

/* Which of the `missing` sources have reached a neighbour. */
static uint64_t pull_into(const Levels *levels, uint32_t vertex, uint64_t missing) {
    uint64_t found = 0;
    Span row = edges_of(&levels->backward, vertex);
    for (uint64_t slot = row.begin; slot < row.end && found != missing; slot++) {
        found |= levels->seen[levels->backward.indices[slot]] & missing;
    }
    return found;
}

static void pull(Run *run, Levels *levels) {
#pragma omp parallel num_threads(run_threads(run, levels->backward.slots))
    {
        Outbox outbox = {.queue = &levels->next, .rows = &levels->forward};
#pragma omp for schedule(dynamic, SWEEP_CHUNK) nowait
        for (uint32_t vertex = 0; vertex < levels->backward.rows; vertex++) {
            uint64_t missing = levels->active & ~levels->seen[vertex];
            uint64_t found = missing ? pull_into(levels, vertex, missing) : 0;
            if (found) {
                levels->arrived[vertex] = found;
                outbox_send(&outbox, vertex);
            }
        }
        outbox_flush(&outbox);
    }
}

/* Records the arrivals, makes them the frontier, and returns how many there were. */
static uint64_t settle(Run *run, Levels *levels, int32_t depth) {
    const Search *search = levels->search;
    uint64_t active = 0;
    uint64_t arrivals = 0;
#pragma omp parallel for reduction(| : active) reduction(+ : arrivals) \
    num_threads(run_threads(run, (uint64_t)levels->next.count * search->source_count))
    for (uint32_t i = 0; i < levels->next.count; i++) {
        uint32_t vertex = levels->next.vertices[i];
        uint64_t fresh = levels->arrived[vertex];
        levels->arrived[vertex] = 0;
        levels->seen[vertex] |= fresh;
        active |= fresh;
        for (; fresh; fresh &= fresh - 1) {
            uint64_t slot = (uint64_t)__builtin_ctzll(fresh) * levels->forward.rows + vertex;
            search->reached[slot] = 1;
            search->depths[slot] = depth;
            arrivals++;
        }
    }
    levels->active = active;
    queue_advance(&levels->frontier, &levels->next);
    return arrivals;
}

static void start(Run *run, Levels *levels) {
    const Search *search = levels->search;
    uint64_t vertices = levels->forward.rows;
    /* A thread takes whole rows, so the first adds nothing to share. */
#pragma omp parallel for num_threads(run_threads(run, vertices *(search->source_count - 1)))
    for (uint32_t row = 0; row < search->source_count; row++) {
        memset(search->reached + row * vertices, 0, vertices);
        memset(search->depths + row * vertices, UNREACHED_DEPTH, vertices * sizeof(int32_t));
    }
    Outbox outbox = {.queue = &levels->next, .rows = &levels->forward};
    for (uint32_t row = 0; row < search->source_count; row++) {
        levels->arrived[search->sources[row]] = (uint64_t)1 << row;
        outbox_send(&outbox, search->sources[row]);
    }
    outbox_flush(&outbox);
}

bool cpu_breadth_first(Run *run, const Search *search, uint64_t *entries) {
    CLEANUP(levels_free) Levels levels = {0};
    if (!levels_open(run, search, &levels)) {
        return false;
    }
    start(run, &levels);
    uint64_t unexplored = levels.forward.slots;
    for (int32_t depth = 0; run_continues(run); depth++) {
        *entries += settle(run, &levels, depth);
        if (levels.frontier.count == 0 || depth == search->max_depth) {
            return true;
        }
        unexplored -= search->source_count == 1 ? levels.frontier.edges : 0;
        if (search->backward &&
            should_pull(levels.frontier.edges, unexplored, levels.forward.rows)) {
            run_note_kernel(run, "bfs_pull");
            pull(run, &levels);
        } else {
            run_note_kernel(run, "bfs_push");
            push(run, &levels);
        }
    }
    return false;
}

static void lower_to(uint32_t *cell, uint32_t value) {
    uint32_t current = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (value < current && !__atomic_compare_exchange_n(cell, &current, value, true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

bool cpu_choose_parents(Run *run, Matrix *edges, const int32_t *depths, uint32_t *parents) {
    View view;
    if (!matrix_view(run, edges, READ_PATTERN, &view)) {
        return false;
    }
#pragma omp parallel num_threads(run_threads(run, view.slots + view.rows))
    {
#pragma omp for
        for (uint32_t vertex = 0; vertex < view.rows; vertex++) {
            parents[vertex] = depths[vertex] == 0 ? vertex : NO_INDEX;
        }
#pragma omp for schedule(dynamic, SWEEP_CHUNK)
        for (uint32_t vertex = 0; vertex < view.rows; vertex++) {
            Span row = depths[vertex] == UNREACHED_DEPTH ? (Span){0, 0} : edges_of(&view, vertex);
            for (uint64_t slot = row.begin; slot < row.end; slot++) {
                if (depths[view.indices[slot]] == depths[vertex] + 1) {
                    lower_to(&parents[view.indices[slot]], vertex);
                }
            }
        }
    }
    return true;
}
