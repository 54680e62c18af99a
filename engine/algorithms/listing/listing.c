#include "engine/algorithms/listing/listing.h"

#include "engine/algorithms/listing/blocks.h"
#include "engine/algorithms/listing/hubs.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/device/memory.h"

typedef struct {
    Matrix *forward;
    Matrix *backward;
} BothWays;

static void both_ways_free(BothWays *edges) {
    matrix_release(edges->forward);
    matrix_release(edges->backward);
}

static bool set_edges(Run *run, BothWays *edges, Matrix *pattern) {
    SCOPED_MATRIX *transpose = matrix_transpose(run, pattern);
    return transpose && matrix_replace(&edges->forward, directed_form(run, pattern)) &&
           matrix_replace(&edges->backward, directed_form(run, transpose));
}

static bool open_views(Run *host, const BothWays *edges, SearchedGraph *graph) {
    return matrix_view(host, edges->forward, READ_PATTERN, &graph->forward) &&
           matrix_view(host, edges->backward, READ_PATTERN, &graph->backward);
}

typedef struct {
    Run *host;
    PathRequest request;
    SearchedGraph graph;
    BothWays between;        /* For one source: the edges without the dead ends. */
    uint32_t *least_lengths; /* Of a path through each vertex, or NULL. */
    PathSearcher *searchers; /* One for each thread, begun when it is first needed. */
    int threads;
    PathList list;
} PathLister;

static void lister_free(PathLister *lister) {
    for (int i = 0; lister->searchers && i < lister->threads; i++) {
        path_searcher_free(&lister->searchers[i]);
    }
    memory_free(lister->searchers);
    both_ways_free(&lister->between);
    memory_free(lister->least_lengths);
    path_list_free(&lister->list);
}

static PathSearcher *searcher_of(const PathLister *lister, int thread) {
    PathSearcher *searcher = &lister->searchers[thread];
    bool is_ready = searcher->graph || path_searcher_begin(lister->host, searcher, &lister->graph,
                                                           lister->request.max_length);
    return is_ready ? searcher : NULL;
}

/* One search from each vertex. The parts' lists are joined in order, so a part can be left out once
 * earlier ones have found more than there is room for. */
typedef struct {
    const PathLister *lister;
    Span lengths;
    PathList *lists;
    uint64_t found;     /* By the parts that have ended. */
    uint64_t parts_end; /* Past the last of those. */
} CycleSweep;

static uint64_t sweep_part(void *context, Part part) {
    CycleSweep *sweep = context;
    const PathList *whole = &sweep->lister->list;
    PathList list = {.room = {whole->room.paths - whole->held.paths,
                              whole->room.vertices - whole->held.vertices}};
    bool is_needed = true;
#pragma omp critical(cycle_sweep)
    is_needed = sweep->found <= list.room.paths || part.index < sweep->parts_end;
    PathSearcher *searcher = is_needed ? searcher_of(sweep->lister, part.thread) : NULL;
    if (!searcher) {
        return 0;
    }
    PathSearcher own = *searcher; /* Away from the other threads' cache lines. */
    for (uint32_t vertex = (uint32_t)part.begin; vertex < part.end; vertex++) {
        PathQuery query = {vertex, vertex, sweep->lengths, .stays_below_source = true};
        if (!search_paths(&own, query, &list)) {
            break;
        }
    }
    *searcher = own;
    sweep->lists[part.index] = list;
#pragma omp critical(cycle_sweep)
    {
        sweep->found += list.held.paths + list.has_overflowed;
        sweep->parts_end = max_u64(sweep->parts_end, part.index + 1);
    }
    return 0;
}

static void list_all_cycles(PathLister *lister, Span lengths) {
    enum { PARTS = 1024 };
    Run *host = lister->host;
    Split split = split_into(lister->graph.forward.rows, PARTS, lister->threads);
    SCOPED_MEMORY PathList *lists = memory_zeroed(host, split.parts, sizeof *lists);
    if (!lists) {
        return;
    }
    CycleSweep sweep = {lister, lengths, .lists = lists};
    bool goes_on = parts_sum(host, split, sweep_part, &sweep, &(uint64_t){0});
    for (uint64_t part = 0; part < split.parts; part++) {
        goes_on = goes_on && path_list_append(host, &lister->list, &lists[part]);
        path_list_free(&lists[part]);
    }
}

/* From now on it searches `kept`: the edges among the vertices that the map has. */
static bool search_within(PathLister *lister, const BothWays *edges, Buffer *map, BothWays *kept) {
    Run *host = lister->host;
    Relabel relabel = {edges->forward->rows, edges->forward->cols, map, map};
    SCOPED_MATRIX *within = map ? matrix_relabel(host, edges->forward, &relabel) : NULL;
    return set_edges(host, kept, within) && open_views(host, kept, &lister->graph);
}

/* Leaves out the vertices that only paths of `too_long` edges or more can pass. */
static bool search_nearby(PathLister *lister, uint64_t too_long, BothWays *kept) {
    uint32_t vertices = lister->graph.forward.rows;
    SCOPED_BUFFER *map = buffer_create(lister->host, vertices, sizeof(uint32_t));
    if (!map) {
        return false;
    }
    uint32_t *places = buffer_data(map);
    PathSearcher *searcher = lister->searchers;
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        uint32_t least = lister->least_lengths[vertex];
        places[vertex] = least < too_long ? vertex : NO_INDEX;
        if (least >= too_long) {
            searcher->next_length = min_u64(searcher->next_length, least);
        }
    }
    return search_within(lister, &lister->between, map, kept);
}

static void list_from_source(PathLister *lister, Span lengths) {
    CLEANUP(both_ways_free) BothWays nearby = {0};
    PathSearcher *searcher = searcher_of(lister, 0);
    if (searcher && (!lister->least_lengths || search_nearby(lister, lengths.end, &nearby))) {
        PathQuery query = {lister->request.source, lister->request.target, .lengths = lengths};
        search_paths(searcher, query, &lister->list);
    }
}

/* Adds the paths of some lengths. Returns the fewest edges that a longer one may have. */
static uint64_t list_lengths(PathLister *lister, Span lengths) {
    (lister->request.source == NO_INDEX ? list_all_cycles : list_from_source)(lister, lengths);
    uint64_t next = UINT64_MAX;
    for (int i = 0; i < lister->threads; i++) {
        if (lister->searchers[i].graph) {
            next = min_u64(next, lister->searchers[i].next_length);
            lister->searchers[i].next_length = UINT64_MAX;
        }
    }
    return next;
}

/* Each pass lists one length at first, and later ever more. A pass that overflows is taken back,
 * and halved until it is one length again. */
static bool list_shortest_first(Run *run, PathLister *lister) {
    enum { SINGLE_PASSES = 8 };
    PathList *list = &lister->list;
    uint64_t end = lister->request.max_length + 1;
    uint64_t overflow_end = 0;
    uint64_t width = 1;
    for (uint64_t next = 1, pass = 1; next < end && run_continues(lister->host); pass++) {
        if (overflow_end > 0) {
            width = overflow_end > next ? divide_up(overflow_end - next, 2) : 1;
        } else if (pass > SINGLE_PASSES) {
            width *= 2;
        }
        Span lengths = {next, min_u64(next + width, end)};
        PathAmount before = list->held;
        uint64_t longer = list_lengths(lister, lengths);
        if (!list->has_overflowed) {
            next = longer;
            run_progress_outer(run,
                               fmax((double)lengths.end / (double)end,
                                    (double)list->held.paths / (double)(list->room.paths + 1)));
        } else if (lengths.end - lengths.begin == 1) {
            break;
        } else {
            list->held = before;
            list->has_overflowed = false;
            overflow_end = lengths.end;
        }
    }
    return !failed(&lister->host->error);
}

static bool drop_dead_ends(PathLister *lister, const BothWays *edges) {
    Run *host = lister->host;
    uint32_t source = lister->request.source;
    uint32_t target = lister->request.target;
    SCOPED_BUFFER *map = map_vertices_between(host, &lister->graph, source, target);
    if (!search_within(lister, edges, map, &lister->between)) {
        return false;
    }
    lister->least_lengths = bound_lengths_by_hubs(host, &lister->graph, source, target);
    return !failed(&host->error);
}

/* Long paths would fill the memory well before there were `max_count` of them. */
static PathAmount room_for(const PathRequest *request) {
    enum { USUAL_VERTICES = 1 << 24, VERTICES_PER_PATH = 16 };
    uint64_t paths = min_u64(request->max_count, MAX_DIMENSION);
    uint64_t vertices = max_u64(USUAL_VERTICES, paths * VERTICES_PER_PATH);
    return (PathAmount){paths, max_u64(vertices, request->max_length + 1)};
}

static Matrix *list_on_host(Run *run, Run *host, const BothWays *edges, PathRequest request,
                            bool *is_complete) {
    bool is_sweep = request.source == NO_INDEX;
    int threads = is_sweep ? run_threads(host, edges->forward->entries * request.max_length) : 1;
    CLEANUP(lister_free)
    PathLister lister = {.host = host,
                         .request = request,
                         .graph.is_undirected = request.is_undirected,
                         .searchers = memory_zeroed(host, (uint64_t)threads, sizeof(PathSearcher)),
                         .threads = threads,
                         .list.room = room_for(&request)};
    if (!lister.searchers || !open_views(host, edges, &lister.graph) ||
        (!is_sweep && !drop_dead_ends(&lister, edges)) || !list_shortest_first(run, &lister)) {
        return NULL;
    }
    if (is_sweep && !turn_cycles(host, &lister.list, request.is_undirected)) {
        return NULL;
    }
    *is_complete = !lister.list.has_overflowed;
    return path_list_to_matrix(host, &lister.list);
}

/* A device's matrices reach the host, and the host's list a device, by being shared. */
static Matrix *list_for_device(Run *run, const BothWays *edges, PathRequest request,
                               bool *is_complete) {
    if (!matrix_share(run, edges->forward) || !matrix_share(run, edges->backward)) {
        return NULL;
    }
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    SCOPED_MATRIX *paths = list_on_host(run, &host, edges, request, is_complete);
    matrix_share(&host, paths);
    return run_end_part(&host, run) ? matrix_retain(paths) : NULL;
}

bool answer_by_listing(Run *run, const OperationInput *input, Matrix *edges, PathRequest request,
                       Result *result) {
    CLEANUP(both_ways_free) BothWays ways = {0};
    if (!set_edges(run, &ways, edges)) {
        return false;
    }
    request.max_length = min_u64(request.max_length, edges->rows);
    run_note_kernel(run, "host_path_search");
    bool is_complete = false;
    SCOPED_MATRIX *paths = run_on_host(run) ? list_on_host(run, run, &ways, request, &is_complete)
                                            : list_for_device(run, &ways, request, &is_complete);
    return answer_with_listed(run, input, paths, is_complete, result);
}

bool answer_with_listed(Run *run, const OperationInput *input, Matrix *paths, bool is_complete,
                        Result *result) {
    if (!answer_with_paths(run, input, paths, result)) {
        return false;
    }
    result_add_scalar(result, "complete", scalar_bool(is_complete));
    return true;
}

double usual_count(const Operand *graph, int64_t max_count) {
    return fmin((double)max_count, (double)graph->graph->matrix->entries);
}

Cost listing_cost(const Operand *graph, double passes, double searched, double listed_vertices) {
    const double device_reads_per_host_read = 50; /* The device waits while the host searches. */
    CostModel model = {
        .passes = passes, .steps = 16, .walks = 2, .vertex_bytes = 64, .entry_bytes = 24};
    Cost cost = algorithm_cost(graph, model);
    cost.work += searched;
    cost.cpu_effort += searched;
    cost.gpu_effort += searched * device_reads_per_host_read;
    cost.scratch_bytes += estimated_bytes(listed_vertices * 4 * sizeof(uint32_t));
    return cost;
}
