/* Breadth-first search from both ends, a level at a time on the side with fewer edges to read.
 *
 * Until the sides meet no vertex is on both, and each has been read in full but for its frontier.
 * So the first edge that is found between the frontiers lies on a shortest path. */
#include "engine/algorithms/distance.h"

enum {
    HUB_EDGES = 32,          /* From here it pays to look for a meeting before visiting a row. */
    BINARY_SEARCH_EDGES = 8, /* As many as are scanned in the time of one binary search. */
};

/* A side's last level. Its visits are consecutive. */
typedef struct {
    int side;
    uint32_t begin;
    uint32_t end;
    uint64_t edges;
    uint32_t hub; /* The visit with the most edges. */
    Span hub_row;
} SearchLevel;

static Span row_of_visit(const PairSearch *search, int side, uint32_t visit) {
    return view_stored_row(&search->edges[side], search->visits.items[visit].vertex);
}

static uint64_t length_of(Span row) {
    return row.end - row.begin;
}

static bool level_has(const SearchLevel *level, uint32_t visit) {
    return visit >= level->begin && visit < level->end;
}

/* The visits from `begin` up to `end`. */
static SearchLevel level_of(const PairSearch *search, int side, uint32_t begin, uint32_t end) {
    SearchLevel level = {side, begin, end, .hub = begin};
    for (uint32_t visit = begin; visit < end; visit++) {
        Span row = row_of_visit(search, side, visit);
        level.edges += length_of(row);
        if (length_of(row) > length_of(level.hub_row)) {
            level.hub = visit;
            level.hub_row = row;
        }
    }
    return level;
}

static void meet_at(PairSearch *search, uint32_t visit, int side, uint32_t parent) {
    search->visits.items[visit].parents[side] = parent;
    search->meeting = visit;
}

/* A visit of `far` that the row has, or NO_INDEX. */
static uint32_t find_in_row(const PairSearch *search, const View *edges, Span row,
                            const SearchLevel *far) {
    if (length_of(row) > (uint64_t)(far->end - far->begin) * BINARY_SEARCH_EDGES) {
        for (uint32_t visit = far->begin; visit < far->end; visit++) {
            if (view_find_in(edges, row, search->visits.items[visit].vertex) != NO_SLOT) {
                return visit;
            }
        }
        return NO_INDEX;
    }
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        uint32_t visit = *visits_cell(&search->visits, edges->indices[slot]);
        if (level_has(far, visit)) {
            return visit;
        }
    }
    return NO_INDEX;
}

/* Each of the next three returns whether the search goes on: it has neither met nor failed. */

static bool look_for_edge(PairSearch *search, const SearchLevel *near, const SearchLevel *far) {
    for (uint32_t visit = near->begin; visit < near->end; visit++) {
        Span row = row_of_visit(search, near->side, visit);
        uint32_t found = find_in_row(search, &search->edges[near->side], row, far);
        if (found != NO_INDEX) {
            meet_at(search, found, near->side, visit);
            return false;
        }
        if (!pacer_continues(&search->pacer, length_of(row) + 1)) {
            return false;
        }
    }
    return true;
}

/* If no edge joins the frontiers, any two that do are shortest. Hubs are likeliest to have them. */
static bool look_between_hubs(PairSearch *search, const SearchLevel *near, const SearchLevel *far) {
    const uint32_t *near_indices = search->edges[near->side].indices;
    const uint32_t *far_indices = search->edges[far->side].indices;
    Span one = near->hub_row;
    Span other = far->hub_row;
    while (one.begin < one.end && other.begin < other.end) {
        uint32_t vertex = near_indices[one.begin];
        uint32_t far_vertex = far_indices[other.begin];
        if (vertex == far_vertex) {
            uint32_t between = visits_add(search->run, &search->visits, vertex);
            if (between != NO_INDEX) {
                meet_at(search, between, near->side, near->hub);
                meet_at(search, between, far->side, far->hub);
            }
            return false;
        }
        if (vertex < far_vertex) {
            one.begin++;
        } else if (length_of(other) > length_of(one) * BINARY_SEARCH_EDGES) {
            other.begin = lower_bound_u32(far_indices, other.begin, other.end, vertex);
        } else {
            other.begin++;
        }
    }
    return true;
}

static bool visit_next_level(PairSearch *search, SearchLevel *near, const SearchLevel *far) {
    Visits *visits = &search->visits;
    const int side = near->side;
    const uint32_t *indices = search->edges[side].indices;
    const uint32_t first = visits->count;
    for (uint32_t parent = near->begin; parent < near->end; parent++) {
        Span row = row_of_visit(search, side, parent);
        for (uint64_t slot = row.begin; slot < row.end; slot++) {
            uint32_t fresh = visits->count;
            uint32_t visit = visits_add(search->run, visits, indices[slot]);
            if (visit == fresh) {
                visits->items[visit].parents[side] = parent;
            } else if (level_has(far, visit)) {
                meet_at(search, visit, side, parent);
                return false;
            } else if (visit == NO_INDEX) {
                return false;
            }
        }
        if (!pacer_continues(&search->pacer, length_of(row) + 1)) {
            return false;
        }
    }
    *near = level_of(search, side, first, visits->count);
    return true;
}

bool meet_by_hops(PairSearch *search) {
    SearchLevel levels[SEARCH_ENDS];
    for (int side = 0; side < SEARCH_ENDS; side++) {
        levels[side] = level_of(search, side, side, side + 1);
    }
    bool goes_on = true;
    while (goes_on && levels[FROM_SOURCE].edges > 0 && levels[FROM_TARGET].edges > 0) {
        int side = levels[FROM_TARGET].edges < levels[FROM_SOURCE].edges;
        SearchLevel *near = &levels[side];
        const SearchLevel *far = &levels[!side];
        if (length_of(near->hub_row) >= HUB_EDGES) {
            goes_on = look_for_edge(search, near, far) && look_between_hubs(search, near, far);
        }
        goes_on = goes_on && visit_next_level(search, near, far);
    }
    return !failed(&search->run->error);
}
