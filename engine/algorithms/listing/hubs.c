#include "engine/algorithms/listing/hubs.h"

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

/* A huge hub has this many edges out, and this part of all. So there are few. */
enum { LEAST_HUB_EDGES = 256, HUB_SHARE = 64 };

typedef struct {
    Run *host;
    const SearchedGraph *graph;
    uint32_t source;
    uint32_t target;
    uint32_t *queue;
} HubSearch;

typedef struct {
    uint32_t *from_source;
    uint32_t *to_target;
} EndDistances;

static bool is_huge_hub(const HubSearch *search, uint32_t vertex) {
    const View *edges = &search->graph->forward;
    return view_row_length(edges, vertex) >= max_u64(LEAST_HUB_EDGES, edges->slots / HUB_SHARE) &&
           vertex != search->source && vertex != search->target;
}

/* Breadth first from one end. It goes no farther from the other end, or from `avoided`. */
static bool measure_from(const HubSearch *search, const View *edges, uint32_t start,
                         uint32_t avoided, uint32_t *distances) {
    memset(distances, 0xff, edges->rows * sizeof *distances);
    distances[start] = 0;
    search->queue[0] = start;
    Pacer pacer = {search->host, 0};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        uint32_t vertex = search->queue[next];
        if (next > 0 &&
            (vertex == avoided || vertex == search->source || vertex == search->target)) {
            continue;
        }
        Span row = view_stored_row(edges, vertex);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            uint32_t to = edges->indices[slot];
            if (distances[to] == NO_INDEX) {
                distances[to] = distances[vertex] + 1;
                search->queue[count++] = to;
            }
        }
        if (!pacer_continues(&pacer, row.end - row.begin + SCATTERED_STEPS)) {
            return false;
        }
    }
    return true;
}

static bool measure_ends(const HubSearch *search, uint32_t avoided, EndDistances distances) {
    return measure_from(search, &search->graph->forward, search->source, avoided,
                        distances.from_source) &&
           measure_from(search, &search->graph->backward, search->target, avoided,
                        distances.to_target);
}

static void raise_bounds(uint32_t *bounds, uint32_t vertices, EndDistances any,
                         EndDistances avoiding) {
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        uint64_t hub_before = (uint64_t)any.from_source[vertex] + avoiding.to_target[vertex];
        uint64_t hub_after = (uint64_t)avoiding.from_source[vertex] + any.to_target[vertex];
        uint64_t bound = min_u64(min_u64(hub_before, hub_after), NO_INDEX);
        bounds[vertex] = (uint32_t)max_u64(bounds[vertex], bound);
    }
}

static uint32_t next_hub(const HubSearch *search, uint32_t vertex) {
    while (vertex < search->graph->forward.rows && !is_huge_hub(search, vertex)) {
        vertex++;
    }
    return vertex;
}

uint32_t *bound_lengths_by_hubs(Run *host, const SearchedGraph *graph, uint32_t source,
                                uint32_t target) {
    uint64_t vertices = graph->forward.rows;
    HubSearch search = {host, graph, source, target, NULL};
    uint32_t hub = next_hub(&search, 0);
    if (hub == vertices) {
        return NULL;
    }
    SCOPED_MEMORY uint32_t *scratch = memory_allocate(host, 5 * vertices, sizeof *scratch);
    uint32_t *bounds = scratch ? memory_zeroed(host, vertices, sizeof *bounds) : NULL;
    if (!bounds) {
        return NULL;
    }
    EndDistances any = {scratch, scratch + vertices};
    EndDistances avoiding = {scratch + 2 * vertices, scratch + 3 * vertices};
    search.queue = scratch + 4 * vertices;
    bool goes_on = measure_ends(&search, NO_INDEX, any);
    for (; goes_on && hub < vertices && run_continues(host) && measure_ends(&search, hub, avoiding);
         hub = next_hub(&search, hub + 1)) {
        raise_bounds(bounds, (uint32_t)vertices, any, avoiding);
    }
    return bounds;
}
