/* Measuring pairs on the host. Each is searched from both ends by one thread. */
#include "engine/algorithms/distance.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/device/memory.h"

double pair_effort(const Matrix *graph, bool has_weights) {
    /* In a graph of small diameter the sides meet after about the root of its entries. */
    const double effort_per_edge = has_weights ? 512 : 1;
    const double setting_out = 512;
    return setting_out + effort_per_edge * sqrt((double)graph->entries);
}

/* The views last as long as the forms do. */
typedef struct {
    Matrix *forms[SEARCH_ENDS];
    PairSearch search;
} OpenSearch;

static void search_free(PairSearch *search) {
    visits_free(&search->visits);
    memory_free(search->path);
    memory_free(search->reaches);
    memory_free(search->heaps[FROM_SOURCE].items);
    memory_free(search->heaps[FROM_TARGET].items);
}

static void search_close(OpenSearch *open) {
    search_free(&open->search);
    matrix_release(open->forms[FROM_SOURCE]);
    matrix_release(open->forms[FROM_TARGET]);
}

static bool search_open(Run *run, const PathMetric *metric, OpenSearch *open) {
    const EdgeDirection directions[] = {metric->direction, direction_reversed(metric->direction)};
    open->search = (PairSearch){.run = run, .pacer = {.run = run}};
    for (int side = 0; side < SEARCH_ENDS; side++) {
        Matrix *form = open->forms[side] = followed_form(run, metric->weights, directions[side]);
        if (!form || !matrix_view(run, form, READ_ENTRIES, &open->search.edges[side])) {
            return false;
        }
    }
    /* Where all edges weigh the same, the fewest weigh least. */
    bool is_even = matrix_is_iso(open->forms[FROM_SOURCE]);
    run_note_kernel(run, is_even ? "bidirectional_bfs" : "bidirectional_dijkstra");
    return true;
}

static uint32_t hops_to_end(const PairSearch *search, int side) {
    uint32_t hops = 0;
    const Visit *visits = search->visits.items;
    for (uint32_t at = visits[search->meeting].parents[side]; at != NO_INDEX;
         at = visits[at].parents[side]) {
        hops++;
    }
    return hops;
}

static bool write_path(PairSearch *search, uint64_t *length) {
    int64_t middle = hops_to_end(search, FROM_SOURCE);
    *length = (uint64_t)middle + 1 + hops_to_end(search, FROM_TARGET);
    search->path =
        with_room(search->run, search->path, &search->path_capacity, *length, sizeof(uint32_t));
    const Visit *visits = search->visits.items;
    for (int side = 0; search->path && side < SEARCH_ENDS; side++) {
        int64_t place = middle;
        for (uint32_t at = search->meeting; at != NO_INDEX; at = visits[at].parents[side]) {
            search->path[place] = visits[at].vertex;
            place += side == FROM_SOURCE ? -1 : 1;
        }
    }
    return search->path != NULL;
}

/* Leaves the vertices in search->path. The length is 0 if there is no path. */
static bool find_path(PairSearch *search, uint32_t source, uint32_t target, uint64_t *length) {
    const View *edges = &search->edges[FROM_SOURCE];
    if (!visits_begin(search->run, &search->visits, edges->rows) ||
        visits_add(search->run, &search->visits, source) == NO_INDEX ||
        visits_add(search->run, &search->visits, target) == NO_INDEX) {
        return false;
    }
    *length = 0;
    search->meeting = source == target ? FROM_SOURCE : NO_INDEX;
    if (source != target && !(edges->values ? meet_by_weights(search) : meet_by_hops(search))) {
        return false;
    }
    return search->meeting == NO_INDEX || write_path(search, length);
}

/* Sums from the source, so that floats round as sssp's do. */
static bool weigh_path(const PairSearch *search, uint64_t length, Type type, Scalar *distance) {
    const View *edges = &search->edges[FROM_SOURCE];
    const uint64_t each = scalar_cast(edges->iso_value, type).as.words[0];
    *distance = scalar_zero(type);
    for (uint64_t i = 1; i < length; i++) {
        uint64_t weight = each;
        if (edges->values) {
            uint64_t slot = view_find(edges, search->path[i - 1], search->path[i]);
            weight = scalar_cast(view_value(edges, slot), type).as.words[0];
        }
        distance->as.words[0] = add_distances(distance->as.words[0], weight, type_is_float(type));
    }
    return check_distance(search->run, *distance);
}

bool path_from_both_ends(Run *run, const PathMetric *metric, uint32_t source, uint32_t target,
                         Result *result) {
    CLEANUP(search_close) OpenSearch open = {0};
    uint64_t length = 0;
    if (!search_open(run, metric, &open) || !find_path(&open.search, source, target, &length)) {
        return false;
    }
    if (length == 0) {
        return true;
    }
    Scalar distance;
    if (!weigh_path(&open.search, length, metric->type, &distance)) {
        return false;
    }
    result_add_scalar(result, "distance", distance);
    result->list.indices = open.search.path;
    result->list.count = length;
    open.search.path = NULL;
    return true;
}

typedef struct {
    const View *pairs;
    Type type;
    uint64_t *distances;
    PairSearch *searches; /* One for each thread. */
} PairBatch;

static uint64_t measure_pairs(void *context, Part part) {
    const PairBatch *batch = context;
    const View *pairs = batch->pairs;
    PairSearch search = batch->searches[part.thread]; /* A copy shares no cache line. */
    for (uint64_t slot = part.begin; slot < part.end; slot++) {
        uint32_t source = view_row_at(pairs, view_position_holding(pairs, slot));
        uint64_t length = 0;
        Scalar distance;
        if (!find_path(&search, source, pairs->indices[slot], &length) ||
            !weigh_path(&search, length, batch->type, &distance)) {
            break;
        }
        batch->distances[slot] = length > 0 ? distance.as.words[0] : no_distance(batch->type);
    }
    batch->searches[part.thread] = search;
    if (part.thread == 0 && part.end > 0) {
        run_progress_outer(search.run, (double)part.end / (double)pairs->slots);
    }
    return 0;
}

static bool measure_on_threads(const PairSearch *unused, PairBatch batch, int threads) {
    SCOPED_MEMORY PairSearch *searches = memory_allocate(unused->run, threads, sizeof *searches);
    if (!searches) {
        return false;
    }
    for (int i = 0; i < threads; i++) {
        searches[i] = *unused;
    }
    batch.searches = searches;
    uint64_t count = batch.pairs->slots;
    bool done = parts_sum(unused->run, split_into(count, count, threads), measure_pairs, &batch,
                          &(uint64_t){0});
    for (int i = 0; i < threads; i++) {
        search_free(&searches[i]);
    }
    return done;
}

bool distances_from_both_ends(Run *run, const PathMetric *metric, const View *pairs,
                              uint64_t *distances) {
    CLEANUP(search_close) OpenSearch open = {0};
    if (!search_open(run, metric, &open)) {
        return false;
    }
    PairBatch batch = {.pairs = pairs, .type = metric->type};
    batch.distances = distances;
    double effort = pair_effort(metric->weights, !matrix_is_iso(metric->weights));
    int threads = run_threads(run, (uint64_t)(effort * (double)pairs->slots));
    bool done = measure_on_threads(&open.search, batch, threads);
    if (done || threads == 1 || run->error.status != STATUS_NO_MEMORY) {
        return done;
    }
    /* How much a search takes is not known beforehand. One at a time may fit. */
    error_clear(&run->error);
    return measure_on_threads(&open.search, batch, 1);
}
