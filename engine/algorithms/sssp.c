/* Shortest paths by near-far buckets.
 *
 * Vertices whose tentative distance is within the current bucket are relaxed until none improves,
 * while the others wait. When a bucket is finished, every distance within it is final. Parents
 * come from a breadth-first search over the edges that lie on shortest paths, so that edges of
 * weight zero cannot make a cycle of them, and a path has the fewest edges among the shortest. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "engine/algorithms/bfs_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/algorithms/sssp_steps.h"
#include "engine/device/memory.h"
#include "engine/matrix/derived.h"
#include "engine/matrix/distribution.h"
#include "engine/ops/convert.h"

typedef struct {
    TraversalParameters traversal;
    OptionalId target;
    bool negative;
} SsspParameters;

/* The narrowest bucket holds about this many edges of the vertex at the end of a typical edge. */
static const double EDGES_WITHIN_BUCKET = 4;

enum { WEIGHT_SAMPLES = 1024 };

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The range that the weights would have if all were spread as the lightest quarter is. Unlike a
 * mean, it is not moved by outliers. */
static bool estimate_weight_range(Run *run, Matrix *weights, double *range) {
    double sample[WEIGHT_SAMPLES] = {0};
    if (weights->entries == 0) {
        *range = INFINITY;
        return true;
    }
    if (!RUN_STEP(sample_weights, run, weights, WEIGHT_SAMPLES, sample)) {
        return false;
    }
    qsort(sample, WEIGHT_SAMPLES, sizeof *sample, compare_doubles);
    size_t zeros = 0;
    while (zeros + 1 < WEIGHT_SAMPLES && sample[zeros] == 0) {
        zeros++;
    }
    *range = 4 * sample[zeros + (WEIGHT_SAMPLES - zeros) / 4];
    return true;
}

static bool choose_bucket_width(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_MATRIX *degrees = matrix_row_lengths(run, weights);
    SCOPED_MATRIX *squares = matrix_ewise(run, degrees, degrees, MULTIPLY_TIMES, false, TYPE_FP64);
    Scalar sum;
    double range = 0;
    if (!squares || !matrix_reduce(run, squares, MONOID_PLUS, &sum) ||
        !estimate_weight_range(run, matrix_part(weights), &range)) {
        return false;
    }
    double degree = fmax(sum.as.fp64 / fmax((double)weights->entries, 1), 1);
    double width = fmin(fmax(EDGES_WITHIN_BUCKET * range / degree, DBL_MIN), DBL_MAX);
    memcpy(derived->numbers, &width, sizeof width);
    return true;
}

static Matrix *tight_edges(Run *run, const PathSearch *search) {
    SCOPED_BUFFER *marks = buffer_create(run, search->weights->entries, sizeof(bool));
    if (!marks || !RUN_STEP(mark_tight_edges, run, search, buffer_data(marks))) {
        return NULL;
    }
    SCOPED_MATRIX *tight = marked_entries(run, search->weights, marks);
    return directed_form(run, tight);
}

static bool find_parents(Run *run, const PathSearch *paths, uint32_t *parents) {
    SCOPED_MATRIX *tight = tight_edges(run, paths);
    SCOPED_BUFFER *depths = tight ? buffer_create(run, tight->cols, sizeof(int32_t)) : NULL;
    if (!depths) {
        return false;
    }
    /* The tight edges reach the same vertices, so `reached` is only written again. */
    LevelSearch search = {.forward = tight,
                          .is_part = paths->is_part,
                          .first_vertex = paths->first_vertex,
                          .vertices = tight->cols,
                          .sources = {paths->source},
                          .source_count = 1,
                          .max_depth = INT32_MAX,
                          .reached = paths->reached,
                          .depths = buffer_data(depths)};
    uint64_t entries = 0;
    return RUN_STEP(breadth_first, run, &search, &entries) &&
           RUN_STEP(choose_parents, run, &search, 0, parents);
}

bool check_distance(Run *run, Scalar distance) {
    /* An overflowed integer distance reads as negative. */
    bool is_float = type_is_float(distance.type);
    if (is_float && isinf(distance.as.fp64)) {
        return fail(&run->error, STATUS_INVALID,
                    "graph: a distance overflows fp64 or crosses an infinite weight; scale the "
                    "weights down, or leave the infinite ones out");
    }
    if (!is_float && distance.as.int64 < 0) {
        return fail(&run->error, STATUS_INVALID,
                    "graph: a distance overflows int64; load the graph with type=fp64");
    }
    return true;
}

static bool check_overflow(Run *run, Matrix *distances) {
    Monoid monoid = type_is_float(distances->type) ? MONOID_MAX : MONOID_MIN;
    Scalar extreme;
    return matrix_reduce(run, distances, monoid, &extreme) && check_distance(run, extreme);
}

bool bucket_width_of(Run *run, Matrix *weights, double *width) {
    DerivedKey key = {.name = "bucket_width"};
    const Derived *chosen = weights ? derive(run, weights, key, choose_bucket_width, NULL) : NULL;
    if (chosen) {
        memcpy(width, chosen->numbers, sizeof *width);
    }
    return chosen != NULL;
}

bool search_weighted(Run *run, Matrix *matrix, Traversal *traversal) {
    SCOPED_MATRIX *weights = lengths_form(run, matrix);
    PathSearch search = {.weights = weights};
    if (!bucket_width_of(run, weights, &search.bucket_width)) {
        return false;
    }
    SCOPED_OWN_ROWS own = {0};
    search.is_part = partition_applies(run, weights);
    if (search.is_part) {
        if (!partition_rows(run, weights, &own)) {
            return false;
        }
        search.weights = own.matrix;
        search.first_vertex = own.first;
    }
    for (uint32_t row = 0; row < traversal->source_count; row++) {
        search.source = traversal->sources[row];
        search.reached = traversal_reached(traversal, row);
        search.distances = traversal_values(traversal, row);
        if (!RUN_STEP(shortest_paths, run, &search, &traversal->rows->entries) ||
            (traversal->parents &&
             !find_parents(run, &search, traversal_parents(traversal, row)))) {
            return false;
        }
        run_progress_outer(run, (row + 1.0) / traversal->source_count);
    }
    return true;
}

bool trace_path(Run *run, const Traversal *traversal, uint32_t target, Result *result) {
    result->list.name = "path";
    uint8_t reached = 0;
    if (!copy_to_host(run, &reached, traversal_reached(traversal, 0) + target, 1) || !reached) {
        return !failed(&run->error);
    }
    Scalar distance = scalar_zero(traversal->rows->type);
    const int64_t *distances = traversal_values(traversal, 0);
    SCOPED_MEMORY uint32_t *parents = memory_allocate(run, traversal->vertices, sizeof *parents);
    if (!parents || !copy_to_host(run, &distance.as, distances + target, sizeof *distances) ||
        !copy_to_host(run, parents, traversal_parents(traversal, 0),
                      traversal->vertices * sizeof *parents)) {
        return false;
    }
    result_add_scalar(result, "distance", distance);

    uint64_t length = 1;
    for (uint32_t vertex = target; parents[vertex] != vertex; vertex = parents[vertex]) {
        length++;
    }
    result->list.indices = memory_allocate(run, length, sizeof *result->list.indices);
    if (!result->list.indices) {
        return false;
    }
    result->list.count = length;
    for (uint32_t vertex = target; length > 0; vertex = parents[vertex]) {
        result->list.indices[--length] = vertex;
    }
    return true;
}

/* `direction` keeps the lighter of two opposite edges, which must not hide a weight that is NaN. */
static bool search_by_weight(Run *run, const OperationInput *input, Traversal *traversal) {
    const SsspParameters *parameters = input->parameters;
    WeightSummary summary = {0};
    if (!check_weights_are_numbers(run, input->matrix) ||
        !summarise_weights(run, input->matrix, &summary)) {
        return false;
    }
    bool is_signed = summary.least < 0;
    if (is_signed && !parameters->negative) {
        return fail(&run->error, STATUS_INVALID,
                    "graph: a weight is negative (%g); give \"negative\": true to allow that, or "
                    "leave such entries out with \"select\": {\"ge\": 0}",
                    summary.least);
    }
    SCOPED_MATRIX *weights =
        is_signed ? matrix_retain(input->matrix) : lengths_form(run, input->matrix);
    SCOPED_MATRIX *followed = followed_form(run, weights, parameters->traversal.direction);
    if (!followed) {
        return false;
    }
    return is_signed
               ? search_signed(run, followed, input->ids, traversal)
               : search_weighted(run, followed, traversal) && check_overflow(run, traversal->rows);
}

static bool run_sssp(Run *run, const OperationInput *input, Result *result) {
    const SsspParameters *parameters = input->parameters;
    Matrix *matrix = input->matrix;
    Type type = type_is_float(matrix->type) ? TYPE_FP64 : TYPE_INT64;
    bool is_unweighted = matrix_is_iso(matrix) && scalar_to_double(matrix->iso_value) == 1;
    uint32_t target = 0;
    SCOPED_TRAVERSAL traversal = {0};
    if ((parameters->target.is_given &&
         !find_vertex(run, input->ids, parameters->target.id, "target", &target)) ||
        !traversal_begin(run, input, is_unweighted ? TYPE_INT32 : type,
                         parameters->traversal.parents || parameters->target.is_given,
                         &traversal)) {
        return false;
    }
    bool searched =
        is_unweighted ? search_in_direction(run, matrix, parameters->traversal.direction, INT32_MAX,
                                            &traversal) &&
                            matrix_replace(&traversal.rows, convert_type(run, traversal.rows, type))
                      : search_by_weight(run, input, &traversal);
    if (!searched ||
        (parameters->target.is_given && !trace_path(run, &traversal, target, result)) ||
        !traversal_answer(run, input, &traversal, result)) {
        return false;
    }
    if (parameters->negative) { /* -1 could be a distance. */
        graph_set_fill(result->whole, scalar_fp64(INFINITY));
    }
    return true;
}

static bool check_sssp(const void *arguments, Error *error) {
    const SsspParameters *parameters = arguments;
    return check_traversal(&parameters->traversal, error) &&
           (!parameters->target.is_given || parameters->traversal.source.is_given ||
            fail(error, STATUS_INVALID,
                 "target: a path needs one `source`; with `sources`, ask for `parents`"));
}

static Sharding sssp_sharding(const void *arguments) {
    const SsspParameters *parameters = arguments;
    return parameters->traversal.sources.items || parameters->negative ? SHARDING_NONE
                                                                       : SHARDING_SPLIT;
}

static Foresight foresee_sssp(const void *arguments) {
    return foresee_traversal(arguments, distance_type(arguments));
}

static Cost sssp_cost(const void *arguments) {
    const SsspParameters *parameters = arguments;
    CostModel model = {
        .passes = parameters->negative ? 20 : 6, .steps = 50, .walks = 1, .vertex_bytes = 56};
    model.entry_bytes = parameters->traversal.direction == DIRECTION_BOTH ? 24 : 0;
    model.entry_bytes += parameters->negative ? sizeof(int64_t) : 0;
    return traversal_cost(&parameters->traversal, model, 1, sizeof(int64_t));
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as `direction` says, with its weights.", .reads_values = always),
    SOURCE_PARAMETER,
    SOURCES_PARAMETER,
    PARAMETER(SsspParameters, target, PARAMETER_VERTEX,
              "With one `source`, adds `path` and `distance`."),
    PARENTS_PARAMETER,
    DIRECTION_PARAMETER(TraversalParameters),
    PARAMETER(SsspParameters, negative, PARAMETER_FLAG,
              "Allows negative weights. A negative cycle that a source reaches is 422."),
    {0},
};

static const Output OUTPUTS[] = {
    PARENTS_OUTPUT,
    {"path", OUTPUT_VERTEX_LIST,
     .help = "The ids from `source` to `target`; empty if there is no path."},
    {"distance", OUTPUT_NUMBER, .help = "The path's total weight."},
    {0},
};

const Operation OP_SSSP = {
    .name = "sssp",
    .summary = "The least total weight to each vertex that is reached.",
    .gives = "int64 or fp64 by vertex",
    .complexity = "usually a few times n + m, for each source; with `negative`, n m at worst",
    .parameters = PARAMETERS,
    .size = sizeof(SsspParameters),
    .outputs = OUTPUTS,
    .check = check_sssp,
    .sharding = sssp_sharding,
    .foresee = foresee_sssp,
    .cost = sssp_cost,
    .runs_on_parts = always,
    .run = run_sssp,
};
