/* Hopcroft and Tarjan's search for blocks, which ignores the edges' directions. The target counts
 * as having an edge back to the source, so the blocks to keep are those of the source. */
#include "engine/algorithms/listing/blocks.h"

#include "engine/device/memory.h"

typedef struct {
    uint32_t vertex;
    uint32_t tried;    /* Its edges out, and then those in. */
    uint32_t earliest; /* The least number that its subtree has an edge to. */
    uint32_t pending;  /* Its own place among the pending vertices. */
} BlockVisit;

typedef struct {
    const SearchedGraph *graph;
    uint32_t source;
    uint32_t target;
    uint32_t *numbers; /* In the order of arrival, from 1. */
    uint32_t arrivals;
    uint32_t *pending; /* The vertices that have not been dropped. */
    uint32_t pending_count;
    BlockVisit *visits;
    uint32_t depth;
} BlockSearch;

enum { SOURCE_NUMBER = 1 };

static void arrive(BlockSearch *search, uint32_t vertex) {
    uint32_t number = search->numbers[vertex] = ++search->arrivals;
    search->visits[search->depth++] = (BlockVisit){
        vertex, 0, vertex == search->target ? SOURCE_NUMBER : number, search->pending_count};
    search->pending[search->pending_count++] = vertex;
}

/* Or NO_INDEX, once there is no other. A path never leaves its target or returns to its source. */
static uint32_t next_neighbour(const BlockSearch *search, BlockVisit *visit) {
    const SearchedGraph *graph = search->graph;
    Span out = view_stored_row(&graph->forward, visit->vertex);
    Span in = view_stored_row(&graph->backward, visit->vertex);
    uint64_t out_count = out.end - out.begin;
    while (visit->tried < out_count + in.end - in.begin) {
        uint64_t place = visit->tried++;
        bool is_out = place < out_count;
        uint32_t other = is_out ? graph->forward.indices[out.begin + place]
                                : graph->backward.indices[in.begin + place - out_count];
        uint32_t from = is_out ? visit->vertex : other;
        uint32_t to = is_out ? other : visit->vertex;
        if (search->source == search->target || (from != search->target && to != search->source)) {
            return other;
        }
    }
    return NO_INDEX;
}

static void depart(BlockSearch *search) {
    BlockVisit child = search->visits[--search->depth];
    if (search->depth <= 1) {
        return;
    }
    BlockVisit *parent = &search->visits[search->depth - 1];
    if (child.earliest >= search->numbers[parent->vertex]) {
        search->pending_count = child.pending;
    }
    parent->earliest = (uint32_t)min_u64(parent->earliest, child.earliest);
}

Buffer *map_vertices_between(Run *host, const SearchedGraph *graph, uint32_t source,
                             uint32_t target) {
    uint32_t vertices = graph->forward.rows;
    SCOPED_MEMORY uint32_t *numbers = memory_zeroed(host, vertices, sizeof *numbers);
    SCOPED_MEMORY uint32_t *pending = memory_allocate(host, vertices, sizeof *pending);
    SCOPED_MEMORY BlockVisit *visits = memory_allocate(host, vertices, sizeof *visits);
    SCOPED_BUFFER *map = buffer_create(host, vertices, sizeof(uint32_t));
    if (!numbers || !pending || !visits || !map) {
        return NULL;
    }
    BlockSearch search = {graph, source, target, numbers, .pending = pending, .visits = visits};
    Pacer pacer = {host, 0};
    arrive(&search, source);
    while (search.depth > 0 && pacer_continues(&pacer, 1)) {
        BlockVisit *visit = &visits[search.depth - 1];
        uint32_t other = next_neighbour(&search, visit);
        if (other == NO_INDEX) {
            depart(&search);
        } else if (numbers[other] == 0) {
            arrive(&search, other);
        } else {
            visit->earliest = (uint32_t)min_u64(visit->earliest, numbers[other]);
        }
    }
    uint32_t *kept = buffer_data(map);
    memset(kept, 0xff, vertices * sizeof *kept);
    for (uint32_t i = 0; i < search.pending_count; i++) {
        kept[pending[i]] = pending[i];
    }
    return failed(&host->error) ? NULL : buffer_retain(map);
}
