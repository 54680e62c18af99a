/* Communities of high modularity, by the Leiden method (Traag, Waltman and van Eck, 2019).
 *
 * At each level, vertices move to the neighbouring community that gains most. Each community is
 * then refined into small connected groups, which are the next level's vertices and start there in
 * that community. A pass ends with the graph's own vertices moving once more. Louvain has neither
 * that nor the refinement: its groups are the communities.
 *
 * The vertices move in batches that the seed chooses, and all sums are of integers, so the answer
 * does not depend on the threads. Last, any community that has fallen apart is split, which can
 * only raise the modularity. */
#include "engine/algorithms/leiden_steps.h"
#include "engine/algorithms/shared/groups.h"

typedef struct {
    ModularityParameters modularity;
    int64_t seed;
    bool refine;
    bool sizes;
} LeidenParameters;

enum { MOST_LEVELS = 64, MOST_PASSES = 4 };

/* A small graph's modularity depends more on the seed, and further passes cost it little. */
static int passes_for(const LeidenParameters *parameters, uint64_t entries) {
    const uint64_t entries_in_all = 1 << 20;
    uint64_t passes = parameters->refine ? entries_in_all / max_u64(entries, 1) : 1;
    return (int)min_u64(max_u64(passes, 1), MOST_PASSES);
}

/* A level's own memory. */
typedef struct {
    Matrix *links;
    Buffer *strengths;
    Buffer *communities;
} Tier;

static void tier_free(Tier *tier) {
    matrix_release(tier->links);
    buffer_release(tier->strengths);
    buffer_release(tier->communities);
}

#define SCOPED_TIER CLEANUP(tier_free) Tier

static bool link_groups(Run *run, Matrix **links, const uint32_t *numbers, uint32_t groups) {
    SCOPED_MATRIX *between = matrix_create(run, FORMAT_SPARSE, TYPE_INT64, groups, groups);
    return between && RUN_STEP(sum_links, run, *links, numbers, between) &&
           matrix_replace(links, matrix_retain(between));
}

/* Moves a level's vertices, and numbers the groups that are to be the next level's. If refining
 * joins none, those are the communities. */
static bool find_groups(Run *run, const Level *level, bool refines, uint32_t *communities,
                        uint32_t *numbers, uint32_t *count) {
    uint32_t vertices = level->links->rows;
    *count = vertices;
    return RUN_STEP(move_and_refine, run, level, communities, refines ? numbers : NULL) &&
           (!refines || RUN_STEP(number_groups, run, vertices, numbers, numbers, count)) &&
           (*count < vertices ||
            RUN_STEP(number_groups, run, vertices, communities, numbers, count));
}

/* Makes the tier, and its level, those of the numbered groups. */
static bool ascend(Run *run, Level *level, Tier *tier, Buffer *numbers, uint32_t count) {
    SCOPED_TIER below = {NULL, tier->strengths, tier->communities};
    tier->strengths = buffer_create(run, count, sizeof(uint64_t));
    tier->communities = buffer_create(run, count, sizeof(uint32_t));
    if (!tier->strengths || !tier->communities ||
        !RUN_STEP(describe_groups, run, level, buffer_data(below.communities), buffer_data(numbers),
                  count, buffer_data(tier->strengths), buffer_data(tier->communities)) ||
        !link_groups(run, &tier->links, buffer_data(numbers), count)) {
        return false;
    }
    level->links = tier->links;
    level->strengths = buffer_data(tier->strengths);
    level->seed = scramble(level->seed);
    level->progress += level->share;
    level->share /= 2;
    run_progress_outer(run, level->progress);
    return true;
}

/* Improves the communities through all the levels. */
static bool climb(Run *run, Level level, bool refines, Buffer *communities) {
    uint32_t vertices = level.links->rows;
    SCOPED_TIER tier = {matrix_retain(level.links), NULL, buffer_retain(communities)};
    SCOPED_BUFFER *placing = buffer_create(run, vertices, sizeof(uint32_t));
    uint32_t *places = placing ? buffer_data(placing) : NULL; /* Each vertex's at this level. */
    if (!places || !RUN_STEP(number_vertices, run, vertices, places)) {
        return false;
    }
    for (int depth = 1;; depth++) {
        SCOPED_BUFFER *numbers = buffer_create(run, level.links->rows, sizeof(uint32_t));
        uint32_t count = 0;
        if (!numbers || !find_groups(run, &level, refines, buffer_data(tier.communities),
                                     buffer_data(numbers), &count)) {
            return false;
        }
        if (count == level.links->rows || depth == MOST_LEVELS) {
            return depth == 1 || RUN_STEP(follow_groups, run, vertices, places,
                                          buffer_data(tier.communities), buffer_data(communities));
        }
        if (!RUN_STEP(follow_groups, run, vertices, places, buffer_data(numbers), places) ||
            !ascend(run, &level, &tier, numbers, count)) {
            return false;
        }
    }
}

typedef struct {
    CommunitySizes sizes;
    double modularity;
} Division;

static bool find_communities(Run *run, const LeidenParameters *parameters, const Network *network,
                             Buffer *communities, Division *outcome) {
    const double least_gain = 1e-5; /* For another pass. */
    uint32_t *labels = buffer_data(communities);
    int passes = passes_for(parameters, network->links->entries);
    Level level = {.links = network->links,
                   .strengths = buffer_data(network->strengths),
                   .total = network->total,
                   .resolution = parameters->modularity.resolution,
                   .seed = (uint64_t)parameters->seed};
    double before = -INFINITY;
    for (int pass = 0; pass < passes; pass++) {
        /* The levels take four fifths of a pass, each half as much as the one below. */
        level.seed = scramble(~level.seed);
        level.progress = (double)pass / passes;
        level.share = 0.4 / passes;
        Level last = level;
        last.seed = ~level.seed;
        last.progress += 2 * level.share;
        last.share /= 2;
        if (!climb(run, level, parameters->refine, communities) ||
            (parameters->refine && !RUN_STEP(move_and_refine, run, &last, labels, NULL)) ||
            !RUN_STEP(split_communities, run, network->links, labels, &outcome->sizes) ||
            !network_modularity(run, network, labels, level.resolution, &outcome->modularity)) {
            return false;
        }
        if (outcome->modularity < before + least_gain) {
            break;
        }
        before = outcome->modularity;
    }
    return true;
}

static bool run_leiden(Run *run, const OperationInput *input, Result *result) {
    const LeidenParameters *parameters = input->parameters;
    uint32_t vertices = input->matrix->rows;
    SCOPED_NETWORK network = {0};
    SCOPED_MATRIX *labels =
        network_open(run, input, &network) ? vector_create(run, TYPE_INT32, vertices) : NULL;
    Division outcome = {{vertices, vertices > 0}, 0};
    if (!labels || !RUN_STEP(number_vertices, run, vertices, values_of(labels)) ||
        (network.total > 0 && !find_communities(run, parameters, &network,
                                                labels->components[COMPONENT_VALUES], &outcome))) {
        return false;
    }
    result_add_scalar(result, "modularity", scalar_fp64(outcome.modularity));
    result_add_scalar(result, "communities", scalar_int64((int64_t)outcome.sizes.count));
    result_add_scalar(result, "largest", scalar_int64((int64_t)outcome.sizes.largest));
    return answer_with_groups(run, input, labels, parameters->sizes, result);
}

static Foresight foresee_leiden(const void *arguments) {
    return foresee_groups(arguments, ((const LeidenParameters *)arguments)->sizes);
}

static Cost leiden_cost(const void *arguments) {
    const LeidenParameters *parameters = arguments;
    uint64_t entries = parameters->modularity.graph.graph->matrix->entries;
    /* A dozen sweeps and the sorts between levels, each many times an SpMV's work. */
    CostModel model = {.passes = 400,
                       .steps = 1000,
                       .vertex_bytes = 96,
                       .entry_bytes = 40,
                       .repeats = passes_for(parameters, entries)};
    return algorithm_cost(arguments, with_network_cost(arguments, model));
}

static const Parameter PARAMETERS[] = {
    MODULARITY_GRAPH_PARAMETER,
    MODULARITY_PARAMETERS,
    PARAMETER(LeidenParameters, seed, PARAMETER_INTEGER,
              "Chooses the order in which vertices move.", DEFAULT(0)),
    PARAMETER(LeidenParameters, refine, PARAMETER_FLAG,
              "False gives the Louvain method, which is quicker and a little worse.",
              DEFAULT(true)),
    SIZES_PARAMETER(LeidenParameters),
    {0},
};

static const Output OUTPUTS[] = {
    {"modularity", OUTPUT_NUMBER, .help = "That of the communities, at this `resolution`."},
    {"communities", OUTPUT_INTEGER, .help = "The number of communities."},
    {"largest", OUTPUT_INTEGER, .help = "The vertices in the largest."},
    {0},
};

const Operation OP_LEIDEN = {
    .name = "leiden",
    .summary = "Connected communities of high modularity, each labelled by its smallest id.",
    .gives = "an id by vertex",
    .complexity = "n + m, some tens of times",
    .parameters = PARAMETERS,
    .size = sizeof(LeidenParameters),
    .outputs = OUTPUTS,
    .foresee = foresee_leiden,
    .cost = leiden_cost,
    .run = run_leiden,
};
