/* Neighbour sampling, as graph neural networks use it.
 *
 * Each hop samples the edges of the vertices that the last one reached for the first time. A
 * vertex's random numbers come of the seed and the vertex, so the order of those does not matter.
 */
#include <inttypes.h>

#include "engine/algorithms/sample_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/chances.h"
#include "engine/ops/ops.h"

enum { ALL_NEIGHBOURS = -1, MOST_HOPS = 64 };

typedef struct {
    Operand graph;
    IdList sources;
    IntegerList fanout;
    bool weighted;
    EdgeDirection direction;
    int64_t seed;
} SampleParameters;

static void hop_starts_free(HopStarts *starts) {
    buffer_release(starts->vertices);
    *starts = (HopStarts){0};
}

/* A row for each start, with the edges that it samples. */
static Matrix *sample_rows(Run *run, Matrix *edges, HopStarts starts, int64_t fanout,
                           uint64_t seed) {
    bool takes_all = fanout == ALL_NEIGHBOURS || fanout >= edges->cols;
    bool draws_lots = !takes_all && (fanout > MOST_PICKS || !matrix_is_iso(edges));
    SCOPED_MATRIX *rows = matrix_create(run, FORMAT_SPARSE, draws_lots ? TYPE_FP64 : TYPE_BOOL,
                                        starts.count, edges->cols);
    if (!rows || !(takes_all || draws_lots
                       ? RUN_STEP(list_edges, run, edges, starts, seed, rows)
                       : RUN_STEP(pick_edges, run, edges, starts, (uint32_t)fanout, seed, rows))) {
        return NULL;
    }
    return draws_lots ? matrix_top_per_row(run, rows, (uint64_t)fanout, true) : matrix_retain(rows);
}

/* Adds a hop's rows to the sample, each at its own vertex. */
static bool add_hop(Run *run, Matrix **sample, Matrix *rows, HopStarts starts, size_t hop) {
    SCOPED_MATRIX *numbered =
        matrix_with_iso(run, rows, scalar_cast(scalar_int64((int64_t)hop), TYPE_INT32));
    Relabel by_vertex = {rows->cols, rows->cols, .row_map = starts.vertices};
    SCOPED_MATRIX *placed = matrix_relabel(run, numbered, &by_vertex);
    return matrix_replace(sample,
                          (*sample)->entries == 0
                              ? matrix_retain(placed)
                              : matrix_ewise(run, *sample, placed, MULTIPLY_MIN, true, TYPE_INT32));
}

/* Each entry leads from a vertex to a neighbour that it sampled. */
static Matrix *sample_hops(Run *run, const SampleParameters *parameters, Matrix *edges,
                           Buffer *sources, uint64_t source_count) {
    uint64_t seed = scramble((uint64_t)parameters->seed);
    IntegerList fanout = parameters->fanout;
    SCOPED_MATRIX *sample = matrix_empty(run, TYPE_INT32, edges->rows, edges->cols);
    SCOPED_BUFFER *bits = buffer_create(run, divide_up(edges->rows, 32), sizeof(uint32_t));
    CLEANUP(hop_starts_free) HopStarts starts = {0};
    if (!sample || !bits ||
        !run->device->backend->fill(run, buffer_data(bits), 0, buffer_bytes(bits)) ||
        !RUN_STEP(reach_vertices, run, sources, source_count, buffer_data(bits), &starts)) {
        return NULL;
    }
    for (size_t hop = 1; starts.count > 0; hop++) {
        SCOPED_MATRIX *rows = sample_rows(run, edges, starts, fanout.items[hop - 1], seed);
        if (!rows || !add_hop(run, &sample, rows, starts, hop) || !run_continues(run)) {
            return NULL;
        }
        run_progress_outer(run, (double)hop / (double)fanout.count);
        hop_starts_free(&starts);
        if (hop < fanout.count &&
            !RUN_STEP(reach_vertices, run, rows->components[COMPONENT_INDICES], rows->entries,
                      buffer_data(bits), &starts)) {
            return NULL;
        }
    }
    return matrix_retain(sample);
}

/* Turns the sampled entries into the graph's edges, as they point. */
static Matrix *as_edges(Run *run, Matrix *sample, Matrix *graph, EdgeDirection direction) {
    if (direction == DIRECTION_OUT) {
        return matrix_retain(sample);
    }
    SCOPED_MATRIX *reversed = matrix_transpose(run, sample);
    if (direction == DIRECTION_IN || !reversed) {
        return matrix_retain(reversed);
    }
    SCOPED_MATRIX *either = matrix_ewise(run, sample, reversed, MULTIPLY_MIN, true, TYPE_INT32);
    return matrix_mask(run, either, (Mask){.pattern = graph});
}

static bool run_sample(Run *run, const OperationInput *input, Result *result) {
    const SampleParameters *parameters = input->parameters;
    uint64_t count = 0;
    SCOPED_BUFFER *sources = find_listed_sources(run, input, parameters->sources, &count);
    SCOPED_MATRIX *edges =
        sources ? chances_form(run, input->matrix, parameters->direction, parameters->weighted)
                : NULL;
    SCOPED_MATRIX *sample = edges ? sample_hops(run, parameters, edges, sources, count) : NULL;
    SCOPED_MATRIX *pointed = as_edges(run, sample, input->matrix, parameters->direction);
    return answer_by_pair(run, input, pointed, result);
}

static bool check_sample(const void *arguments, Error *error) {
    IntegerList fanout = ((const SampleParameters *)arguments)->fanout;
    if (fanout.count == 0 || fanout.count > MOST_HOPS) {
        return fail(error, STATUS_INVALID,
                    "fanout: give a number for each of 1 to %d hops, not %zu", MOST_HOPS,
                    fanout.count);
    }
    for (size_t hop = 0; hop < fanout.count; hop++) {
        if (fanout.items[hop] < ALL_NEIGHBOURS) {
            return fail(error, STATUS_INVALID,
                        "fanout: each must be 0 or more, or -1 for all, not %" PRId64,
                        fanout.items[hop]);
        }
    }
    return true;
}

static bool sample_is_weighted(const void *arguments) {
    const SampleParameters *parameters = arguments;
    return parameters->weighted;
}

typedef struct {
    double listed;
    double kept;
} SampleSize;

/* A sampled neighbour is likely to have more edges than most, so a later hop may list them all. */
static SampleSize estimate_size(const SampleParameters *parameters) {
    const Matrix *matrix = parameters->graph.graph->matrix;
    double all = (double)matrix->entries * (parameters->direction == DIRECTION_BOTH ? 2 : 1);
    double degree = all / fmax(matrix->rows, 1);
    double starts = (double)parameters->sources.count;
    SampleSize size = {0, 0};
    for (size_t hop = 0; hop < parameters->fanout.count; hop++) {
        double fanout = (double)parameters->fanout.items[hop];
        double edges = fmin(starts * degree * (hop > 0 ? fmax(degree, 1) : 1), all);
        bool lists_all = fanout < 0 || fanout > MOST_PICKS || parameters->weighted;
        starts = fanout < 0 ? edges : fmin(starts * fanout, edges);
        size.listed = fmin(size.listed + (lists_all ? edges : starts), all);
        size.kept = fmin(size.kept + starts, all);
    }
    return size;
}

static Foresight foresee_sample(const void *arguments) {
    Foresight sample = foresee_by_pair(arguments, TYPE_INT32);
    sample.extent.format = FORMAT_SPARSE;
    sample.extent.entries = estimate_size(arguments).kept;
    return sample;
}

static Cost sample_cost(const void *arguments) {
    const SampleParameters *parameters = arguments;
    CostModel model = {.passes = 24,
                       .steps = 5 * (double)parameters->fanout.count,
                       .vertex_bytes = 16,
                       .entries = fmax(estimate_size(parameters).listed, 1),
                       .entry_bytes = 40,
                       .is_one_sided = parameters->direction == DIRECTION_OUT};
    return algorithm_cost(&parameters->graph, model);
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says.", .reads_values = sample_is_weighted),
    PARAMETER(SampleParameters, sources, PARAMETER_VERTICES, "Where the first hop starts.",
              .required = true),
    PARAMETER(SampleParameters, fanout, PARAMETER_INTEGERS,
              "For each of up to 64 hops, how many neighbours a vertex samples; -1 is all.",
              .required = true, .example = "[25, 10]"),
    PARAMETER(SampleParameters, weighted, PARAMETER_FLAG,
              "Draws each neighbour from those left, in proportion to its edge's weight."),
    DIRECTION_PARAMETER(SampleParameters),
    PARAMETER(SampleParameters, seed, PARAMETER_INTEGER, "Another seed gives another sample.",
              DEFAULT(0)),
    {0},
};

const Operation OP_SAMPLE = {
    .name = "sample",
    .summary = "Edges sampled around some vertices, valued by their hop from 1.",
    .gives = "int32 by edge",
    .complexity = "the edges sampled; with weights or a fanout above 64, all their vertices' edges",
    .parameters = PARAMETERS,
    .size = sizeof(SampleParameters),
    .check = check_sample,
    .foresee = foresee_sample,
    .cost = sample_cost,
    .run = run_sample,
};
