/* Breadth-first search, a level at a time, for up to 64 sources at once as the bits of a word.
 *
 * A small frontier is pushed along its edges. A large one is pulled: each vertex that is still
 * missing looks for a reached neighbour, and stops at the first. After level d, exactly the
 * vertices within d edges of a source are marked for it. Parents are chosen afterwards from the
 * depths, so they do not depend on the order in which the search ran. */
#include "engine/algorithms/bfs_panels.h"
#include "engine/algorithms/bfs_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/ops/panels.h"

typedef struct {
    TraversalParameters traversal;
    int64_t max_depth;
} BfsParameters;

/* Fills in the rows of the `count` sources from the `first`. */
static bool search_from(Run *run, LevelSearch search, uint32_t first, uint32_t count,
                        Traversal *traversal) {
    memcpy(search.sources, traversal->sources + first, count * sizeof(uint32_t));
    search.source_count = count;
    search.reached = traversal_reached(traversal, first);
    search.depths = traversal_values(traversal, first);
    bool searched = RUN_STEP(breadth_first, run, &search, &traversal->rows->entries);
    for (uint32_t row = 0; searched && traversal->parents && row < count; row++) {
        uint32_t *parents = traversal_parents(traversal, first + row);
        searched = RUN_STEP(choose_parents, run, &search, row, parents) && run_wait(run) &&
                   run_continues(run);
    }
    return searched;
}

/* Each device searches the whole graph from its own sources. */
static bool search_from_all(Run *run, LevelSearch search, Traversal *traversal) {
    Span own = partition_tasks(run, traversal->source_count, search.forward->entries);
    for (uint64_t first = own.begin; first < own.end; first += SEARCH_WIDTH) {
        uint64_t count = min_u64(SEARCH_WIDTH, own.end - first);
        if (!search_from(run, search, (uint32_t)first, (uint32_t)count, traversal)) {
            return false;
        }
        run_progress_outer(run,
                           (double)(first + count - own.begin) / (double)(own.end - own.begin));
    }
    size_t row_bytes = search.vertices * sizeof(int32_t);
    return partition_gather(run, traversal_reached(traversal, 0), own, search.vertices) &&
           partition_gather(run, traversal_values(traversal, 0), own, row_bytes) &&
           (!traversal->parents ||
            partition_gather(run, traversal_parents(traversal, 0), own, row_bytes)) &&
           partition_sum(run, traversal->rows->entries, &traversal->rows->entries);
}

/* A directed graph is only pushed, which spares each device a part of the transpose. */
static bool search_in_parts(Run *run, Matrix *forward, LevelSearch search, Traversal *traversal) {
    SCOPED_OWN_ROWS rows = {0};
    bool is_well = partition_rows(run, forward, &rows);
    search_own_rows(&search, &rows);
    for (uint32_t row = 0; is_well && row < traversal->source_count; row++) {
        is_well = search_from(run, search, row, 1, traversal);
    }
    return is_well;
}

bool search_in_direction(Run *run, Matrix *matrix, EdgeDirection direction, int32_t max_depth,
                         Traversal *traversal) {
    SCOPED_MATRIX *pattern = directed_form(run, matrix);
    SCOPED_MATRIX *forward = followed_form(run, pattern, direction);
    LevelSearch search = {.vertices = traversal->vertices, .max_depth = max_depth};
    if (forward && partition_applies(run, forward)) {
        return search_in_parts(run, forward, search, traversal);
    }
    SCOPED_MATRIX *backward = followed_form(run, pattern, direction_reversed(direction));
    if (!forward || !backward) {
        return false;
    }
    if (matrix_is_streamed(run, forward)) {
        return search_in_panels(run, forward, backward, max_depth, traversal);
    }
    search.forward = forward;
    search.backward = backward;
    return search_from_all(run, search, traversal);
}

bool search_breadth_first(Run *run, Matrix *matrix, int32_t max_depth, Traversal *traversal) {
    return search_in_direction(run, matrix, DIRECTION_OUT, max_depth, traversal);
}

static bool run_bfs(Run *run, const OperationInput *input, Result *result) {
    const BfsParameters *parameters = input->parameters;
    int64_t max_depth = parameters->max_depth == NOT_GIVEN ? INT32_MAX : parameters->max_depth;
    SCOPED_TRAVERSAL traversal = {0};
    return traversal_begin(run, input, TYPE_INT32, parameters->traversal.parents, &traversal) &&
           search_in_direction(run, input->matrix, parameters->traversal.direction,
                               (int32_t)min_u64((uint64_t)max_depth, INT32_MAX), &traversal) &&
           traversal_answer(run, input, &traversal, result);
}

static Sharding bfs_sharding(const void *arguments) {
    const BfsParameters *parameters = arguments;
    return parameters->traversal.sources.items ? SHARDING_REPLICATED : SHARDING_SPLIT;
}

static Foresight foresee_bfs(const void *arguments) {
    return foresee_traversal(arguments, TYPE_INT32);
}

static Cost bfs_cost(const void *arguments) {
    const BfsParameters *parameters = arguments;
    const double sources_per_pass = 8;
    CostModel model = {
        .passes = 0.5, .steps = 6, .walks = sources_per_pass / SEARCH_WIDTH, .vertex_bytes = 40};
    Cost cost = traversal_cost(&parameters->traversal, model, sources_per_pass, sizeof(int32_t));
    cost.most_phases = parameters->max_depth == NOT_GIVEN ? 0 : (double)parameters->max_depth + 1;
    const double sweeps_per_source = 1.5;
    double sources = fmax((double)parameters->traversal.sources.count, 1);
    bool parents = parameters->traversal.parents;
    /* Offsets both ways and two lists of vertices, beside each source's depths, flags and parents.
     */
    cost.panels =
        in_row_panels(&parameters->traversal.graph, sources * (sweeps_per_source + parents),
                      16 + sources * (parents ? 9 : 5));
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says."),
    SOURCE_PARAMETER,
    SOURCES_PARAMETER,
    PARAMETER(BfsParameters, max_depth, PARAMETER_INTEGER, "Goes no farther than this.",
              AT_LEAST(0)),
    PARENTS_PARAMETER,
    DIRECTION_PARAMETER(TraversalParameters),
    {0},
};

static const Output OUTPUTS[] = {
    PARENTS_OUTPUT,
    {0},
};

const Operation OP_BFS = {
    .name = "bfs",
    .summary = "The depth of each vertex that is reached.",
    .gives = "int32 by vertex",
    .complexity = "n + m, often far less; shared by 64 sources",
    .parameters = PARAMETERS,
    .size = sizeof(BfsParameters),
    .outputs = OUTPUTS,
    .check = check_traversal,
    .sharding = bfs_sharding,
    .foresee = foresee_bfs,
    .cost = bfs_cost,
    .runs_on_parts = always,
    .run = run_bfs,
};
