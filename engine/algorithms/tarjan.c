#include "engine/algorithms/tarjan.h"

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

/* A vertex's place, once its component is known. */
#define SETTLED UINT32_MAX

typedef struct {
    uint64_t slot; /* The next edge to try. */
    uint32_t vertex;
    uint32_t lowest; /* The least place that its subtree has an edge to. */
} TarjanVisit;

typedef struct {
    const uint64_t *offsets;
    const uint32_t *targets;
    uint32_t *places; /* Among the pending vertices, from 1. 0 for one that is not yet visited. */
    uint32_t *pending;
    uint32_t pending_count;
    TarjanVisit *visits;
    uint32_t depth;
    uint32_t *roots;
} TarjanSearch;

static void arrive(TarjanSearch *search, uint32_t vertex) {
    search->pending[search->pending_count++] = vertex;
    search->places[vertex] = search->pending_count;
    search->visits[search->depth++] =
        (TarjanVisit){search->offsets[vertex], vertex, search->pending_count};
}

static void lower(TarjanVisit *visit, uint32_t place) {
    visit->lowest = place < visit->lowest ? place : visit->lowest;
}

static void depart(TarjanSearch *search) {
    TarjanVisit visit = search->visits[--search->depth];
    if (visit.lowest < search->places[visit.vertex]) {
        lower(&search->visits[search->depth - 1], visit.lowest);
        return;
    }
    while (search->pending_count >= visit.lowest) {
        uint32_t member = search->pending[--search->pending_count];
        search->places[member] = SETTLED;
        search->roots[member] = visit.vertex;
    }
}

static void take_step(TarjanSearch *search) {
    TarjanVisit *visit = &search->visits[search->depth - 1];
    if (visit->slot == search->offsets[visit->vertex + 1]) {
        depart(search);
        return;
    }
    uint32_t target = search->targets[visit->slot++];
    uint32_t place = target == NO_INDEX ? SETTLED : search->places[target];
    if (place == 0) {
        arrive(search, target);
    } else {
        lower(visit, place);
    }
}

uint32_t *find_strong_roots(Run *run, uint32_t vertices, const uint64_t *offsets,
                            const uint32_t *targets) {
    SCOPED_MEMORY uint32_t *places = memory_zeroed(run, vertices, sizeof *places);
    SCOPED_MEMORY uint32_t *pending = memory_allocate(run, vertices, sizeof *pending);
    SCOPED_MEMORY TarjanVisit *visits = memory_allocate(run, vertices, sizeof *visits);
    uint32_t *roots = memory_allocate(run, vertices, sizeof *roots);
    TarjanSearch search = {offsets, targets, places, pending, .visits = visits, .roots = roots};
    Pacer pacer = {run, 0};
    bool goes_on = places && pending && visits && roots;
    for (uint32_t start = 0; goes_on && start < vertices; start++) {
        if (places[start] == 0) {
            arrive(&search, start);
        }
        while (goes_on && search.depth > 0) {
            take_step(&search);
            goes_on = pacer_continues(&pacer, 1);
        }
    }
    if (!goes_on) {
        memory_free(roots);
        return NULL;
    }
    return roots;
}
