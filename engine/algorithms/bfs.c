/* Breadth-first search, a level at a time, for up to 64 sources at once as the bits of a word.
 *
 * A small frontier is pushed along its edges. A large one is pulled: each vertex that is still
 * missing looks for a reached neighbour, and stops at the first. After level d, exactly the
 * vertices within d edges of a source are marked for it. Parents are chosen afterwards from the
 * depths, so they do not depend on the order in which the search ran. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/comm/comm.h"

typedef struct {
    TraversalParameters traversal;
    int64_t max_depth;
} BfsParameters;

bool search_from_some(Run *run, Matrix *matrix, int32_t max_depth, Span sources,
                      Traversal *traversal) {
    const GraphKernels *kernels = graph_kernels(run);
    SCOPED_MATRIX *forward = directed_form(run, matrix);
    SCOPED_MATRIX *transpose = matrix_transpose(run, forward);
    SCOPED_MATRIX *backward = matrix_as_sparse(run, transpose);
    if (!backward) {
        return false;
    }
    for (uint32_t first = (uint32_t)sources.begin; first < sources.end; first += SEARCH_WIDTH) {
        Search search = {
            .forward = forward,
            .backward = backward,
            .source_count = (uint32_t)min_u64(SEARCH_WIDTH, sources.end - first),
            .max_depth = max_depth,
            .reached = traversal_reached(traversal, first),
            .depths = traversal_values(traversal, first),
        };
        memcpy(search.sources, traversal->sources + first, search.source_count * sizeof(uint32_t));
        if (!kernels->breadth_first(run, &search, &traversal->rows->entries)) {
            return false;
        }
        uint32_t end = first + search.source_count;
        for (uint32_t row = first; traversal->parents && row < end; row++) {
            if (!kernels->choose_parents(run, forward, traversal_values(traversal, row),
                                         traversal_parents(traversal, row)) ||
                !run_wait(run) || !run_continues(run)) {
                return false;
            }
        }
        run_progress_outer(run,
                           (double)(end - sources.begin) / (double)(sources.end - sources.begin));
    }
    return true;
}

bool search_breadth_first(Run *run, Matrix *matrix, int32_t max_depth, Traversal *traversal) {
    return search_from_some(run, matrix, max_depth, (Span){0, traversal->source_count}, traversal);
}

static bool run_bfs(Run *run, const OperationInput *input, Result *result) {
    const BfsParameters *parameters = input->parameters;
    int64_t max_depth = parameters->max_depth == NOT_GIVEN ? INT32_MAX : parameters->max_depth;
    Searcher *search = !run->comm                            ? search_breadth_first
                       : parameters->traversal.sources.items ? search_dealt_sources
                                                             : search_split_graph;
    SCOPED_TRAVERSAL traversal = {0};
    return traversal_begin(run, input, TYPE_INT32, parameters->traversal.parents, &traversal) &&
           search(run, input->matrix, (int32_t)min_u64((uint64_t)max_depth, INT32_MAX),
                  &traversal) &&
           traversal_answer(run, input, &traversal, result);
}

static Sharding bfs_sharding(const void *arguments) {
    const BfsParameters *parameters = arguments;
    return parameters->traversal.sources.items ? SHARDING_REPLICATED : SHARDING_SPLIT;
}

static Cost bfs_cost(const void *arguments) {
    const BfsParameters *parameters = arguments;
    const double sources_per_pass = 8;
    CostModel model = {.passes = 0.5, .steps = 6, .vertex_bytes = 40};
    return traversal_cost(&parameters->traversal, model, sources_per_pass, sizeof(int32_t));
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as directed."),
    SOURCE_PARAMETER,
    SOURCES_PARAMETER,
    PARAMETER(BfsParameters, max_depth, PARAMETER_INTEGER, "Goes no farther than this.",
              AT_LEAST(0)),
    PARENTS_PARAMETER,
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
    .cost = bfs_cost,
    .run = run_bfs,
};
