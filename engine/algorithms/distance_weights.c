/* Dijkstra's search from both ends, a vertex at a time on the side that has read fewer edges.
 *
 * A visit that both sides have reached gives a path. No path that is still unknown is shorter than
 * the sum of the two heaps' tops, so the search ends when the best one is within that. */
#include "engine/algorithms/distance.h"

static const Reach OUT_OF_REACH = {UINT64_MAX, UINT32_MAX, NO_INDEX};

static bool is_less(Reach a, Reach b) {
    return a.distance != b.distance ? a.distance < b.distance : a.hops < b.hops;
}

/* It is of the first one's visit. */
static Reach add_reaches(Reach a, Reach b, bool is_float) {
    return (Reach){add_distances(a.distance, b.distance, is_float), a.hops + b.hops, a.visit};
}

static bool heap_push(Run *run, ReachHeap *heap, Reach reach) {
    heap->items = with_room(run, heap->items, &heap->capacity, heap->count + 1, sizeof reach);
    if (!heap->items) {
        return false;
    }
    uint64_t hole = heap->count++;
    for (; hole > 0 && is_less(reach, heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2) {
        heap->items[hole] = heap->items[(hole - 1) / 2];
    }
    heap->items[hole] = reach;
    return true;
}

static void heap_pop(ReachHeap *heap) {
    Reach *items = heap->items;
    Reach last = items[--heap->count];
    uint64_t hole = 0;
    for (uint64_t child = 1; child < heap->count; child = 2 * hole + 1) {
        child += child + 1 < heap->count && is_less(items[child + 1], items[child]);
        if (!is_less(items[child], last)) {
            break;
        }
        items[hole] = items[child];
        hole = child;
    }
    items[hole] = last;
}

/* As a distance. The view is not iso. */
static uint64_t weight_at(const View *edges, uint64_t slot) {
    if (edges->type == TYPE_FP32) {
        return scalar_fp64(((const float *)edges->values)[slot]).as.words[0];
    }
    return edges->type == TYPE_INT32 ? (uint64_t)((const int32_t *)edges->values)[slot]
                                     : ((const uint64_t *)edges->values)[slot];
}

/* For the latest visit, which neither side has reached yet. */
static bool add_unreached(PairSearch *search, uint32_t visit) {
    search->reaches = with_room(search->run, search->reaches, &search->reach_capacity,
                                (uint64_t)visit + 1, sizeof *search->reaches);
    for (int side = 0; search->reaches && side < SEARCH_ENDS; side++) {
        search->reaches[visit][side] = OUT_OF_REACH;
    }
    return search->reaches != NULL;
}

/* Takes the top of the side's heap, and improves its neighbours and the best path. */
static bool settle_nearest(PairSearch *search, int side, Span row, Reach *best) {
    const View *edges = &search->edges[side];
    const bool is_float = type_is_float(edges->type);
    const Reach from = search->heaps[side].items[0];
    const Reach least_left = search->heaps[!side].items[0];
    heap_pop(&search->heaps[side]);
    for (uint64_t slot = row.begin; slot < row.end; slot++) {
        Reach reach = add_reaches(from, (Reach){weight_at(edges, slot), .hops = 1}, is_float);
        /* A neighbour that is nearer than that to the other end has had this edge read already. */
        if (!is_less(add_reaches(reach, least_left, is_float), *best)) {
            continue;
        }
        uint32_t fresh = search->visits.count;
        reach.visit = visits_add(search->run, &search->visits, edges->indices[slot]);
        if (reach.visit == NO_INDEX || (reach.visit == fresh && !add_unreached(search, fresh))) {
            return false;
        }
        Reach *known = search->reaches[reach.visit];
        if (!is_less(reach, known[side])) {
            continue;
        }
        known[side] = reach;
        search->visits.items[reach.visit].parents[side] = from.visit;
        if (known[!side].visit != NO_INDEX) {
            Reach path = add_reaches(reach, known[!side], is_float);
            *best = is_less(path, *best) ? path : *best;
        }
        if (!heap_push(search->run, &search->heaps[side], reach)) {
            return false;
        }
    }
    return true;
}

/* Drops what has been improved on from the top of the side's heap. Returns whether any is left. */
static bool has_unsettled(PairSearch *search, int side) {
    ReachHeap *heap = &search->heaps[side];
    while (heap->count > 0 &&
           is_less(search->reaches[heap->items[0].visit][side], heap->items[0])) {
        heap_pop(heap);
    }
    return heap->count > 0;
}

bool meet_by_weights(PairSearch *search) {
    for (int side = 0; side < SEARCH_ENDS; side++) {
        Reach start = {.visit = side};
        search->heaps[side].count = 0;
        if (!add_unreached(search, side) || !heap_push(search->run, &search->heaps[side], start)) {
            return false;
        }
        search->reaches[side][side] = start;
    }
    const bool is_float = type_is_float(search->edges[FROM_SOURCE].type);
    Reach best = OUT_OF_REACH;
    uint64_t edges_read[SEARCH_ENDS] = {0};
    while (has_unsettled(search, FROM_SOURCE) && has_unsettled(search, FROM_TARGET)) {
        Reach tops[SEARCH_ENDS];
        Span rows[SEARCH_ENDS];
        uint64_t edges_after[SEARCH_ENDS];
        for (int side = 0; side < SEARCH_ENDS; side++) {
            tops[side] = search->heaps[side].items[0];
            uint32_t vertex = search->visits.items[tops[side].visit].vertex;
            rows[side] = view_stored_row(&search->edges[side], vertex);
            edges_after[side] = edges_read[side] + rows[side].end - rows[side].begin;
        }
        if (!is_less(add_reaches(tops[FROM_SOURCE], tops[FROM_TARGET], is_float), best)) {
            break;
        }
        int side = edges_after[FROM_TARGET] < edges_after[FROM_SOURCE];
        if (!settle_nearest(search, side, rows[side], &best) ||
            !pacer_continues(&search->pacer, edges_after[side] - edges_read[side] + 1)) {
            return false;
        }
        edges_read[side] = edges_after[side];
    }
    search->meeting = best.visit;
    return true;
}
