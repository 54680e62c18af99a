/* Each vertex off the path has a *barrier*: a lower bound on the edges from there to the target by
 * a way that avoids the path. The search enters a vertex only if the target may be in range.
 *
 * Barriers start as distances. They stay lower bounds because none is ever more than 1 above that
 * of a vertex off the path which it has an edge to. A vertex that leaves the path takes the highest
 * barrier that this allows, and lowers those that counted on its being blocked. So a dead end is
 * tried again only with more edges to spare, and between two paths that are found no vertex is
 * entered more often than a path may have edges. */
#include "engine/algorithms/listing/path_search.h"

#include "engine/device/memory.h"

/* Barriers that are no counts. The first is above every count. */
#define NO_WAY ((uint32_t)INT32_MAX)
#define ON_PATH (UINT32_MAX - 1)
#define UNMARKED UINT32_MAX

struct PathStop {
    Span untried;
    uint32_t barrier; /* As it was. */
    uint64_t raises;  /* The searcher's count on arrival. */
};

bool path_searcher_begin(Run *host, PathSearcher *searcher, const SearchedGraph *graph,
                         uint64_t most_edges) {
    uint32_t vertices = graph->forward.rows;
    *searcher = (PathSearcher){
        .graph = graph,
        .pacer = {host, 0},
        .next_length = UINT64_MAX,
        .barriers = memory_allocate(host, vertices, sizeof(uint32_t)),
        .marked = memory_allocate(host, vertices, sizeof(uint32_t)),
        .queue = memory_allocate(host, vertices, sizeof(uint32_t)),
        .path = memory_allocate(host, most_edges + 1, sizeof(uint32_t)),
        .stops = memory_allocate(host, most_edges + 1, sizeof(PathStop)),
    };
    if (failed(&host->error)) {
        return false;
    }
    memset(searcher->barriers, 0xff, vertices * sizeof(uint32_t));
    return true;
}

void path_searcher_free(PathSearcher *searcher) {
    memory_free(searcher->barriers);
    memory_free(searcher->marked);
    memory_free(searcher->queue);
    memory_free(searcher->path);
    memory_free(searcher->stops);
}

static uint64_t rank_of(const SearchedGraph *graph, uint32_t vertex) {
    uint64_t degree =
        view_row_length(&graph->forward, vertex) + view_row_length(&graph->backward, vertex);
    return degree << 32 | vertex;
}

static bool is_allowed(const PathSearcher *searcher, uint32_t vertex) {
    return !searcher->query.stays_below_source ||
           rank_of(searcher->graph, vertex) < rank_of(searcher->graph, searcher->query.source);
}

static void set_barrier(PathSearcher *searcher, uint32_t vertex, uint32_t barrier) {
    if (searcher->barriers[vertex] == UNMARKED) {
        searcher->marked[searcher->marked_count++] = vertex;
    }
    searcher->barriers[vertex] = barrier;
}

/* NO_WAY or more for a vertex that must not be entered. */
static uint32_t barrier_of(const PathSearcher *searcher, uint32_t vertex) {
    if (vertex == searcher->query.target) {
        return 0;
    }
    if (searcher->barriers[vertex] != UNMARKED) {
        return searcher->barriers[vertex];
    }
    return is_allowed(searcher, vertex) ? searcher->unmarked_barrier : NO_WAY;
}

/* Marks the vertices within `radius` of the target with their distances. */
static bool measure_distances(PathSearcher *searcher, uint64_t radius) {
    const View *backward = &searcher->graph->backward;
    set_barrier(searcher, searcher->query.source, ON_PATH);
    set_barrier(searcher, searcher->query.target, 0);
    searcher->unmarked_barrier = NO_WAY;
    for (uint32_t next = searcher->marked_count - 1; next < searcher->marked_count; next++) {
        uint32_t vertex = searcher->marked[next];
        uint32_t distance = searcher->barriers[vertex];
        if (distance == radius) {
            searcher->unmarked_barrier = distance + 1;
            break;
        }
        Span row = view_stored_row(backward, vertex);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            uint32_t from = backward->indices[slot];
            if (searcher->barriers[from] == UNMARKED && is_allowed(searcher, from)) {
                set_barrier(searcher, from, distance + 1);
            }
        }
        if (!pacer_continues(&searcher->pacer, row.end - row.begin + 1)) {
            return false;
        }
    }
    return true;
}

static void enter(PathSearcher *searcher, uint32_t vertex, uint32_t barrier) {
    Span row = view_stored_row(&searcher->graph->forward, vertex);
    searcher->stops[searcher->depth] = (PathStop){row, barrier, searcher->raises};
    searcher->path[searcher->depth++] = vertex;
    set_barrier(searcher, vertex, ON_PATH);
}

/* Breadth first, so each is lowered once. None falls below where it started, so none is unmarked.
 */
static bool lower_barriers_before(PathSearcher *searcher, uint32_t freed) {
    const View *backward = &searcher->graph->backward;
    uint32_t *barriers = searcher->barriers;
    searcher->queue[0] = freed;
    for (uint32_t next = 0, count = 1; next < count; next++) {
        uint32_t highest = barriers[searcher->queue[next]] + 1;
        Span row = view_stored_row(backward, searcher->queue[next]);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            uint32_t from = backward->indices[slot];
            if (barriers[from] > highest && barriers[from] <= NO_WAY) {
                barriers[from] = highest;
                searcher->queue[count++] = from;
            }
        }
        if (!pacer_continues(&searcher->pacer, row.end - row.begin)) {
            return false;
        }
    }
    return true;
}

static bool leave(PathSearcher *searcher) {
    const View *forward = &searcher->graph->forward;
    const PathStop *stop = &searcher->stops[--searcher->depth];
    uint32_t vertex = searcher->path[searcher->depth];
    Span row = view_stored_row(forward, vertex);
    if (searcher->depth > 0) {
        uint64_t barrier = NO_WAY;
        for (uint64_t slot = row.begin; slot < row.end && barrier > 1; slot++) {
            barrier = min_u64(barrier, barrier_of(searcher, forward->indices[slot]) + (uint64_t)1);
        }
        searcher->barriers[vertex] = (uint32_t)barrier;
        bool may_lower = searcher->raises != stop->raises || barrier < stop->barrier;
        if (may_lower && !lower_barriers_before(searcher, vertex)) {
            return false;
        }
        searcher->raises += barrier > stop->barrier;
    }
    return pacer_continues(&searcher->pacer, row.end - row.begin + 1);
}

/* The path's first `edges` vertices, and then the target. */
static bool report(PathSearcher *searcher, uint32_t edges, PathList *list) {
    uint32_t *path = searcher->path;
    bool is_cycle = searcher->query.source == searcher->query.target;
    bool is_repeat =
        is_cycle && searcher->graph->is_undirected && edges > 1 && path[1] >= path[edges - 1];
    if (edges < searcher->query.lengths.begin || is_repeat) {
        return true;
    }
    path[edges] = searcher->query.target;
    return path_list_add(searcher->pacer.run, list, path, edges + !is_cycle) &&
           pacer_continues(&searcher->pacer, edges + (uint64_t)SCATTERED_STEPS);
}

static void note_too_long(PathSearcher *searcher, uint64_t length) {
    searcher->next_length = min_u64(searcher->next_length, length);
}

/* Follows an edge from the end of the path. */
static bool try_vertex(PathSearcher *searcher, uint32_t vertex, PathList *list) {
    uint32_t barrier = barrier_of(searcher, vertex);
    uint64_t too_long = searcher->query.lengths.end;
    uint32_t edges = searcher->depth;
    if (barrier >= NO_WAY) {
        return true;
    }
    if ((uint64_t)edges + barrier >= too_long) {
        note_too_long(searcher, (uint64_t)edges + barrier);
        return true;
    }
    if (barrier == 0) {
        return report(searcher, edges, list);
    }
    /* With one edge to spare, a hub's row need not be read. */
    if (edges + (uint64_t)2 == too_long &&
        view_find(&searcher->graph->forward, vertex, searcher->query.target) != NO_SLOT) {
        note_too_long(searcher, too_long);
        searcher->path[edges] = vertex;
        return report(searcher, edges + 1, list);
    }
    enter(searcher, vertex, barrier);
    return pacer_continues(&searcher->pacer, SCATTERED_STEPS);
}

bool search_paths(PathSearcher *searcher, PathQuery query, PathList *list) {
    while (searcher->marked_count > 0) {
        searcher->barriers[searcher->marked[--searcher->marked_count]] = UNMARKED;
    }
    searcher->query = query;
    searcher->depth = 0;
    /* Where every vertex is a source, the distances reach halfway, and the search meets them. */
    bool goes_on = measure_distances(
        searcher, query.stays_below_source ? (query.lengths.end - 1) / 2 : UINT64_MAX);
    enter(searcher, query.source, 0);
    while (goes_on && searcher->depth > 0) {
        Span *untried = &searcher->stops[searcher->depth - 1].untried;
        goes_on =
            untried->begin < untried->end
                ? try_vertex(searcher, searcher->graph->forward.indices[untried->begin++], list)
                : leave(searcher);
    }
    return goes_on;
}
