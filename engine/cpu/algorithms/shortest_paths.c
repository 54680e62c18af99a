#include "engine/cpu/algorithms/queue.h"

typedef struct {
    View weights;
    uint64_t *distances;
    uint8_t *is_queued; /* Whether a vertex is in `next`. */
    uint64_t limit;     /* The greatest distance in the current bucket. */
    Queue near;
    Queue next;
    Queue far; /* Holds a vertex from when it is first reached beyond the limit. */
    Queue still_far;
} Buckets;

static void buckets_free(Buckets *buckets) {
    memory_free(buckets->is_queued);
    queue_free(&buckets->near);
    queue_free(&buckets->next);
    queue_free(&buckets->far);
    queue_free(&buckets->still_far);
}

static bool buckets_open(Run *run, const PathSearch *search, Buckets *buckets) {
    uint32_t vertices = search->weights->rows;
    buckets->distances = search->distances;
    buckets->is_queued = memory_zeroed(run, vertices, 1);
    return buckets->is_queued && queue_open(run, &buckets->near, vertices) &&
           queue_open(run, &buckets->next, vertices) && queue_open(run, &buckets->far, vertices) &&
           queue_open(run, &buckets->still_far, vertices) &&
           matrix_view(run, search->weights, READ_ENTRIES, &buckets->weights);
}

/* Returns the distance as it was before. */
static uint64_t shorten(uint64_t *distance, uint64_t candidate) {
    uint64_t before = __atomic_load_n(distance, __ATOMIC_RELAXED);
    while (candidate < before && !__atomic_compare_exchange_n(distance, &before, candidate, true,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return before;
}

static void relax_from(const Buckets *buckets, uint32_t vertex, Outbox *near, Outbox *far) {
    uint64_t distance = __atomic_load_n(&buckets->distances[vertex], __ATOMIC_RELAXED);
    Span row = edges_of(&buckets->weights, vertex);
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint32_t neighbour = buckets->weights.indices[slot];
        uint64_t candidate = distance_after(distance, view_value(&buckets->weights, slot));
        uint64_t before = shorten(&buckets->distances[neighbour], candidate);
        if (candidate >= before) {
            continue;
        }
        if (candidate <= buckets->limit) {
            if (!__atomic_exchange_n(&buckets->is_queued[neighbour], 1, __ATOMIC_RELAXED)) {
                outbox_send(near, neighbour);
            }
        } else if (before == UNREACHED_DISTANCE) {
            outbox_send(far, neighbour);
        }
    }
}

static void relax(Run *run, Buckets *buckets) {
#pragma omp parallel num_threads(run_threads(run, buckets->near.edges))
    {
        Outbox near = {.queue = &buckets->next, .rows = &buckets->weights};
        Outbox far = {.queue = &buckets->far, .rows = &buckets->weights};
        Watch watch = {.run = run};
#pragma omp for
        for (uint32_t i = 0; i < buckets->near.count; i++) {
            buckets->is_queued[buckets->near.vertices[i]] = 0;
        }
#pragma omp for schedule(dynamic, QUEUE_CHUNK) nowait
        for (uint32_t i = 0; i < buckets->near.count; i++) {
            uint32_t vertex = buckets->near.vertices[i];
            if (watch_allows(&watch, view_row_length(&buckets->weights, vertex))) {
                relax_from(buckets, vertex, &near, &far);
            }
        }
        outbox_flush(&near);
        outbox_flush(&far);
    }
    queue_advance(&buckets->near, &buckets->next);
}

/* Opens the bucket that starts at the nearest waiting vertex. */
static void open_bucket(Run *run, Buckets *buckets, double width) {
    uint64_t finished = buckets->limit;
    uint64_t nearest = UNREACHED_DISTANCE;
#pragma omp parallel for reduction(min : nearest) num_threads(run_threads(run, buckets->far.count))
    for (uint32_t i = 0; i < buckets->far.count; i++) {
        uint64_t distance = buckets->distances[buckets->far.vertices[i]];
        nearest = distance > finished ? min_u64(nearest, distance) : nearest;
    }
    if (nearest != UNREACHED_DISTANCE) {
        buckets->limit = bucket_limit(buckets->weights.type, nearest, width);
    }
#pragma omp parallel num_threads(run_threads(run, buckets->far.count))
    {
        Outbox near = {.queue = &buckets->near, .rows = &buckets->weights};
        Outbox far = {.queue = &buckets->still_far, .rows = &buckets->weights};
#pragma omp for nowait
        for (uint32_t i = 0; i < buckets->far.count; i++) {
            uint32_t vertex = buckets->far.vertices[i];
            if (buckets->distances[vertex] > finished) {
                outbox_send(buckets->distances[vertex] <= buckets->limit ? &near : &far, vertex);
            }
        }
        outbox_flush(&near);
        outbox_flush(&far);
    }
    queue_advance(&buckets->far, &buckets->still_far);
}

static uint64_t mark_reached(Run *run, const PathSearch *search) {
    uint64_t count = 0;
#pragma omp parallel for reduction(+ : count) num_threads(run_threads(run, search->weights->rows))
    for (uint32_t vertex = 0; vertex < search->weights->rows; vertex++) {
        search->reached[vertex] = search->distances[vertex] != UNREACHED_DISTANCE;
        count += search->reached[vertex];
    }
    return count;
}

bool cpu_shortest_paths(Run *run, const PathSearch *search, uint64_t *entries) {
    CLEANUP(buckets_free) Buckets buckets = {0};
    if (!buckets_open(run, search, &buckets)) {
        return false;
    }
    run_note_kernel(run, "near_far");
    memset(search->distances, 0xff, search->weights->rows * sizeof *search->distances);
    search->distances[search->source] = 0;
    buckets.near.vertices[buckets.near.count++] = search->source;

    double width = search->bucket_width;
    uint64_t relaxed = 0;
    while (buckets.near.count > 0 || buckets.far.count > 0) {
        if (!run_continues(run)) {
            return false;
        }
        if (buckets.near.count > 0) {
            relaxed += buckets.near.edges;
            relax(run, &buckets);
        } else {
            width = next_bucket_width(width, search->bucket_width, relaxed, buckets.far.count);
            relaxed = 0;
            open_bucket(run, &buckets, width);
        }
    }
    *entries += mark_reached(run, search);
    return true;
}

bool cpu_mark_tight_edges(Run *run, const PathSearch *search, bool *tight) {
    View weights;
    if (!matrix_view(run, search->weights, READ_ENTRIES, &weights)) {
        return false;
    }
#pragma omp parallel for schedule(dynamic, SWEEP_CHUNK) num_threads(run_threads(run, weights.slots))
    for (uint32_t vertex = 0; vertex < weights.rows; vertex++) {
        Span row = edges_of(&weights, vertex);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            tight[slot] = edge_is_tight(&weights, search->distances, vertex, slot);
        }
    }
    return true;
}
