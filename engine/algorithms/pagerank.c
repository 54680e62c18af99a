/* PageRank, by power iteration from equal scores.
 *
 * Scores are divided by their vertices' out-weights beforehand, so that an iteration is one SpMV
 * with the transpose, which reads no values if the graph is unweighted, and one fused update. The
 * score of a vertex with no way out is spread as the teleports are, so the scores always sum to 1.
 */
#include "engine/algorithms/pagerank.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "engine/algorithms/pagerank_steps.h"
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/algorithms/shared/traversal.h"
#include "engine/device/memory.h"
#include "engine/matrix/derived.h"
#include "engine/ops/halo.h"

static const double DEFAULT_TOLERANCE = 1e-9;
static const double DEFAULT_FP32_TOLERANCE = 1e-6;
static const double DEFAULT_MOST_ERROR = 1e-3;
enum { LEAST_DEFAULT_BOUND = 200 };

/* A fixed count of iterations needs no residual, so it waits for the device only after this many
 * entries, to notice a cancellation. */
static const uint64_t ENTRIES_BETWEEN_WAITS = (uint64_t)1 << 31;

/* The scores may be off by the residual / (1 - damping), which matters as damping nears 1. */
static double default_tolerance(Type type, double damping) {
    return fmin(type == TYPE_FP32 ? DEFAULT_FP32_TOLERANCE : DEFAULT_TOLERANCE,
                DEFAULT_MOST_ERROR * (1 - damping));
}

/* The residual starts at 2 or less, and each iteration multiplies it by `damping` or less. This
 * takes it to a tenth of the tolerance, which leaves the rest for rounding. */
static int64_t default_bound(double damping, double tolerance) {
    double goal = fmax(tolerance, DBL_EPSILON) / 10;
    double enough = 1 + ceil(log(goal / 2) / log(damping));
    return (int64_t)fmax(enough, LEAST_DEFAULT_BOUND);
}

/* With a `tolerance`, and in `max_iterations` the most or the exact count. */
static PagerankParameters with_defaults(PagerankParameters settings) {
    if (isnan(settings.tolerance)) {
        settings.tolerance = default_tolerance(settings.type, settings.damping);
        settings.rounding_tolerance = DEFAULT_MOST_ERROR * (1 - settings.damping);
    }
    if (has_exact_iterations(&settings)) {
        settings.max_iterations = settings.iterations;
    } else if (settings.max_iterations == NOT_GIVEN) {
        settings.max_iterations = default_bound(settings.damping, settings.tolerance);
    }
    return settings;
}

/* A dense vector, and the factor that makes it sum to 1. */
static Matrix *teleport_vector(Run *run, const OperationInput *input, double *scale) {
    const PagerankParameters *parameters = input->parameters;
    const Operand *operand = &parameters->personalization;
    if (operand->kind == OPERAND_NONE) {
        *scale = 1 / fmax(input->ids->count, 1);
        return matrix_constant(run, 1, input->ids->count, scalar_fp64(1));
    }
    SCOPED_MATRIX *given = operand_vector(run, operand, "personalization", input->ids, TYPE_FP64);
    SCOPED_MATRIX *reals = matrix_cast(run, given, TYPE_FP64);
    double mean = 0;
    if (!reals || !check_weights(run, reals, "personalization", &mean)) {
        return NULL;
    }
    double sum = mean * (double)reals->entries;
    if (!isnormal(sum)) {
        fail(&run->error, STATUS_INVALID,
             "personalization: its values must have a finite sum above zero, not %g", sum);
        return NULL;
    }
    *scale = 1 / sum;
    return matrix_as_dense(run, reals);
}

static bool fail_out_of_range(Run *run, Type type) {
    return fail(&run->error, STATUS_INVALID,
                "weighted: the weights overflow %s when they are summed or divided by; scale them "
                "closer to 1%s",
                TYPE_NAMES[type], type == TYPE_FP32 ? ", or use \"type\": \"fp64\"" : "");
}

/* A score divided by a subnormal out-weight may be infinite. */
static bool check_divisors(Run *run, Matrix *out_weights, Type type) {
    SCOPED_MATRIX *positive = entries_above_zero(run, out_weights);
    Scalar least;
    return matrix_reduce(run, positive, MONOID_MIN, &least) &&
           (scalar_to_double(least) >= (type == TYPE_FP32 ? FLT_MIN : DBL_MIN) ||
            fail_out_of_range(run, type));
}

static bool build_out_weights(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_MATRIX *sums = matrix_reduce_rows(run, weights, MONOID_PLUS);
    Scalar greatest;
    if (!sums || !matrix_reduce(run, sums, MONOID_MAX, &greatest) ||
        !check_divisors(run, sums, weights->type)) {
        return false;
    }
    /* Beyond this, a score divided by its out-weight would lose its digits. */
    double most = (weights->type == TYPE_FP32 ? FLT_MAX : DBL_MAX) / fmax(weights->rows, 1);
    if (scalar_to_double(greatest) > most) {
        return fail_out_of_range(run, weights->type);
    }
    derived->matrix = matrix_as_dense(run, sums);
    return derived->matrix != NULL;
}

/* A vertex whose weights all round to zero would pass for one with no way out. */
static bool check_fits_fp32(Run *run, Matrix *weights, const void *argument, Derived *derived) {
    (void)argument;
    (void)derived;
    SCOPED_MATRIX *sums = matrix_reduce_rows(run, weights, MONOID_PLUS);
    return check_divisors(run, sums, TYPE_FP32);
}

static void chain_free(Chain *chain) {
    matrix_release(chain->edges);
    matrix_release(chain->out_weights);
}

static bool open_edges(Run *run, const OperationInput *input, Type type, Chain *chain) {
    const PagerankParameters *parameters = input->parameters;
    if (!parameters->weighted) {
        chain->edges = directed_form(run, input->matrix);
        chain->out_weights = matrix_row_lengths(run, chain->edges);
        return chain->out_weights != NULL;
    }
    double mean = 0;
    bool narrows = input->matrix->type == TYPE_FP64 && type == TYPE_FP32;
    DerivedKey fits = {.name = "fits_fp32"};
    if (!check_weights(run, input->matrix, "weighted", &mean) ||
        (narrows && !derive(run, input->matrix, fits, check_fits_fp32, NULL)) ||
        !matrix_replace(&chain->edges, matrix_cast(run, input->matrix, type))) {
        return false;
    }
    chain->out_weights = derive_matrix(run, chain->edges, (DerivedKey){.name = "out_weights"},
                                       build_out_weights, NULL);
    return chain->out_weights != NULL;
}

/* Updates the scores from what was received, which is NULL at the start, and returns the shares. */
static Matrix *share_scores(Run *run, const Halo *halo, ScoreUpdate *update, Matrix *received,
                            double *sums) {
    update->is_first = !received;
    update->previous_sums = update->sums;
    update->sums = sums;
    SCOPED_MATRIX *shares = halo_vector(run, halo);
    if (!shares || (received && !matrix_view(run, received, READ_ENTRIES, &update->received))) {
        return NULL;
    }
    update->shares = halo_own_values(halo, shares);
    return RUN_STEP(update_scores, run, update) && halo_exchange(run, halo, sums)
               ? matrix_retain(shares)
               : NULL;
}

/* Each iteration multiplies the residual by `damping` or less, until only rounding is left. At a
 * hub, fp32 leaves more than the default tolerance, and no further iteration would help. */
void pagerank_note_residual(const PagerankParameters *settings, Convergence *state,
                            double residual) {
    bool has_stalled = !has_exact_iterations(settings) && state->iterations > 1 &&
                       residual > state->residual * (1 + settings->damping) / 2;
    state->residual = residual;
    state->has_converged = residual <= settings->tolerance ||
                           (has_stalled && residual <= settings->rounding_tolerance);
}

/* The residual falls at a steady rate, so its logarithm shows how much is left. */
double pagerank_progress(const PagerankParameters *settings, Convergence state) {
    double by_count = (double)state.iterations / (double)settings->max_iterations;
    double by_residual = log(state.residual) / log(settings->tolerance);
    return has_exact_iterations(settings) ? by_count : fmin(fmax(by_count, by_residual), 1);
}

static bool iterate(Run *run, const PagerankParameters *settings, const Chain *chain,
                    Matrix *teleport, double teleport_scale, Matrix *scores, Convergence *state) {
    bool has_weights = type_is_float(chain->edges->type);
    SpmvOptions spread = {
        .semiring = semiring_of(MONOID_PLUS, has_weights ? MULTIPLY_TIMES : MULTIPLY_SECOND),
        .type = settings->type,
        .transpose_a = true,
        .reused = true};
    SCOPED_HALO halo = {0};
    if (!halo_open(run, chain->edges, &spread, SUM_COUNT, &halo)) {
        return false;
    }
    ScoreUpdate update = {.type = settings->type,
                          .damping = settings->damping,
                          .equal_score = 1.0 / scores->cols,
                          .teleport_scale = teleport_scale,
                          .scores = halo_own_values(&halo, scores)};
    SCOPED_BUFFER *sums_buffer = buffer_create(run, 2, SUM_COUNT * sizeof(double));
    if (!sums_buffer || !halo_view(run, &halo, chain->out_weights, &update.out_weights) ||
        !halo_view(run, &halo, teleport, &update.teleport)) {
        return false;
    }
    double *sums = buffer_data(sums_buffer);
    int64_t wait_period =
        has_exact_iterations(settings)
            ? (int64_t)divide_up(ENTRIES_BETWEEN_WAITS, chain->edges->entries + chain->edges->rows)
            : 1;
    SCOPED_MATRIX *shares = share_scores(run, &halo, &update, NULL, sums);
    bool finished = false;
    while (!finished) {
        int64_t done = ++state->iterations;
        SCOPED_MATRIX *product = halo_spmv(run, &halo, shares);
        SCOPED_MATRIX *received = matrix_as_dense(run, product);
        if (!received || !run_continues(run) ||
            !matrix_replace(&shares, share_scores(run, &halo, &update, received,
                                                  sums + done % 2 * SUM_COUNT))) {
            return false;
        }
        finished = done == settings->max_iterations;
        if (finished || done % wait_period == 0) {
            double residual = 0;
            if (!read_agreed(run, &residual, update.sums + SUM_RESIDUAL, sizeof residual)) {
                return false;
            }
            pagerank_note_residual(settings, state, residual);
        }
        if (!isfinite(state->residual)) {
            return fail_out_of_range(run, settings->type);
        }
        finished |= !has_exact_iterations(settings) && state->has_converged;
        run_progress_outer(run, pagerank_progress(settings, *state));
    }
    return halo_gather(run, &halo, scores);
}

/* Only a request that sets its own bound has asked for scores that may not have settled. */
static bool check_converged(Run *run, const PagerankParameters *parameters,
                            const PagerankParameters *settings, Convergence state) {
    bool has_own_bound = has_exact_iterations(settings) || parameters->max_iterations != NOT_GIVEN;
    return has_own_bound || state.has_converged ||
           fail(&run->error, STATUS_INVALID,
                "tolerance: rounding in %s keeps the residual at %.3g after %" PRId64
                " iterations, above %g; raise `tolerance`%s, or give `max_iterations` to take "
                "the scores as they are",
                TYPE_NAMES[settings->type], state.residual, state.iterations, settings->tolerance,
                settings->type == TYPE_FP32 ? ", use \"type\": \"fp64\"" : "");
}

static bool is_pushed(const PagerankParameters *parameters) {
    return !isnan(parameters->epsilon);
}

static bool report_convergence(Run *run, const OperationInput *input,
                               const PagerankParameters *settings, Convergence state,
                               Result *result) {
    result_add_scalar(result, "iterations", scalar_int64(state.iterations));
    result_add_scalar(result, "converged", scalar_bool(state.has_converged));
    if (!is_pushed(settings)) {
        result_add_scalar(result, "residual", scalar_fp64(state.residual));
    }
    return isfinite(state.residual) ? check_converged(run, input->parameters, settings, state)
                                    : fail_out_of_range(run, settings->type);
}

static bool rank_vertices(Run *run, const OperationInput *input, const PagerankParameters *settings,
                          Result *result) {
    double scale = 0;
    SCOPED_MATRIX *teleport = teleport_vector(run, input, &scale);
    CLEANUP(chain_free) Chain chain = {0};
    if (!teleport || !open_edges(run, input, settings->type, &chain)) {
        return false;
    }
    SCOPED_MATRIX *scores = vector_create(run, settings->type, input->matrix->rows);
    Convergence state = {.has_converged = true};
    return scores &&
           (scores->cols == 0 || iterate(run, settings, &chain, teleport, scale, scores, &state)) &&
           report_convergence(run, input, settings, state, result) &&
           answer_by_vertex(run, input, scores, result);
}

static bool rank_from_sources(Run *run, const OperationInput *input,
                              const PagerankParameters *settings, Result *result) {
    uint32_t count = 0;
    SCOPED_MEMORY uint32_t *sources =
        find_vertices(run, input->ids, settings->sources, "sources", input->missing, &count);
    SCOPED_IDS *row_ids = sources ? ids_subset(run, input->ids, sources, count) : NULL;
    CLEANUP(chain_free) Chain chain = {0};
    if (!row_ids ||
        !open_edges(run, input, is_pushed(settings) ? TYPE_FP64 : settings->type, &chain)) {
        return false;
    }
    Convergence state = {.has_converged = true};
    SCOPED_MATRIX *rows = (is_pushed(settings) ? push_rows : iterate_rows)(
        run, settings, &chain, (IndexSet){sources, count}, &state);
    if (!rows || !report_convergence(run, input, settings, state, result)) {
        return false;
    }
    result->whole = graph_wrap(run, rows, row_ids, input->ids);
    return result->whole != NULL;
}

static bool run_pagerank(Run *run, const OperationInput *input, Result *result) {
    PagerankParameters settings = with_defaults(*(const PagerankParameters *)input->parameters);
    return settings.sources.items ? rank_from_sources(run, input, &settings, result)
                                  : rank_vertices(run, input, &settings, result);
}

static bool check_pagerank(const void *arguments, Error *error) {
    const PagerankParameters *parameters = arguments;
    if (!parameters->sources.items) {
        return (!is_pushed(parameters) && parameters->keep_per_row.count == 0) ||
               fail(error, STATUS_INVALID, "%s: it needs `sources`, which each get a row",
                    is_pushed(parameters) ? "epsilon" : "keep_per_row");
    }
    if (parameters->personalization.kind != OPERAND_NONE) {
        return fail(error, STATUS_BAD_FIELD,
                    "sources: give `sources` for a row each, or `personalization` for one vector, "
                    "not both");
    }
    return check_has_sources(parameters->sources, error);
}

static Sharding pagerank_sharding(const void *parameters) {
    return is_pushed(parameters) ? SHARDING_NONE : SHARDING_SPLIT;
}

static bool is_iterated(const void *parameters) {
    return !is_pushed(parameters);
}

double kept_entries(const PagerankParameters *parameters, double reached) {
    double most = (double)parameters->keep_per_row.count;
    return fmin((double)parameters->sources.count, parameters->graph.graph->matrix->rows) *
           (most > 0 ? fmin(most, reached) : reached);
}

bool stack_rows(Run *run, const PagerankParameters *settings, RowStack *stack, Matrix *batch,
                uint32_t sources) {
    const double doubt = 4; /* The later sources may reach fewer vertices. */
    if (!row_stack_push(run, stack, batch)) {
        return false;
    }
    double to_come = (double)stack->entries / stack->rows * (sources - stack->rows);
    double least_bytes = ((double)stack->entries + to_come / doubt) * kept_entry_bytes(settings);
    return to_come == 0 || least_bytes <= (double)run->device->budget ||
           fail(run_oversized_error(run), STATUS_NO_MEMORY,
                "the rows would have about %.2g entries, which do not fit the budget of %" PRIu64
                " bytes; give `keep_per_row`, or fewer `sources`",
                (double)stack->entries + to_come, run->device->budget);
}

static bool is_weighted(const void *arguments) {
    const PagerankParameters *parameters = arguments;
    return parameters->weighted;
}

static const char *const SCORE_TYPES[TYPE_COUNT] = {[TYPE_FP32] = "fp32", [TYPE_FP64] = "fp64"};

static Foresight foresee_pagerank(const void *arguments) {
    const PagerankParameters *parameters = arguments;
    Foresight scores = foresee_by_vertex(&parameters->graph, parameters->type);
    if (parameters->sources.items) {
        double vertices = scores.extent.cols;
        scores.kind = RESULT_MATRIX;
        scores.extent = (Extent){FORMAT_SPARSE, (double)parameters->sources.count, vertices,
                                 kept_entries(parameters, vertices)};
    }
    return scores;
}

static Cost pagerank_cost(const void *arguments) {
    const PagerankParameters *parameters = arguments;
    const double typical_iterations = 50;
    double iterations =
        has_exact_iterations(parameters) ? (double)parameters->iterations : typical_iterations;
    if (parameters->sources.items) {
        return is_pushed(parameters) ? pushed_rows_cost(parameters)
                                     : iterated_rows_cost(parameters, iterations);
    }
    CostModel model = {
        .passes = 1, .steps = 2, .vertex_bytes = 64, .entry_bytes = 8, .repeats = iterations};
    Cost cost = algorithm_cost(&parameters->graph, model);
    /* Scores, what they receive, two rounds of shares, out-weights, and a personalization. */
    bool is_even = parameters->personalization.kind == OPERAND_NONE;
    double vertex_bytes =
        4 * (double)type_size(parameters->type) + (is_even ? 1 : 3) * VECTOR_SLOT_BYTES;
    cost.panels = in_row_panels(&parameters->graph, iterations, vertex_bytes);
    cost.panels.reuses_plan = true;
    return cost;
}

static const Parameter PARAMETERS[] = {
    GRAPH_PARAMETER("Read as directed.", .reads_values = is_weighted),
    PARAMETER(PagerankParameters, damping, PARAMETER_REAL, "The probability of following an edge.",
              DEFAULT(0.85), AT_LEAST(0), BELOW(1)),
    PARAMETER(PagerankParameters, tolerance, PARAMETER_REAL,
              "Stops once an iteration changes the scores by no more than this in all (L1). By "
              "default 1e-9, or 1e-6 in fp32, and at most (1 - `damping`) / 1000.",
              AT_LEAST(0)),
    PARAMETER(PagerankParameters, max_iterations, PARAMETER_INTEGER,
              "Stops here at the latest. By default enough for `damping` and `tolerance`.",
              AT_LEAST(1)),
    PARAMETER(PagerankParameters, iterations, PARAMETER_INTEGER,
              "Runs exactly this many, whatever `tolerance` and `max_iterations` say.",
              AT_LEAST(1)),
    PARAMETER(PagerankParameters, weighted, PARAMETER_FLAG,
              "Chooses edges in proportion to their weights."),
    PARAMETER(PagerankParameters, personalization, PARAMETER_VECTOR,
              "Where to jump: values that are not negative, scaled to sum to 1. Absent vertices "
              "get 0. By default even.",
              .reads_values = always),
    PARAMETER(PagerankParameters, sources, PARAMETER_VERTICES,
              "In place of `personalization`; the result is a matrix with a row for each distinct "
              "one, whose walker always jumps to it."),
    PARAMETER(PagerankParameters, epsilon, PARAMETER_REAL,
              "With `sources`, approximates each row from the edges near its source, whatever "
              "`tolerance` and the counts of iterations say.",
              AT_LEAST(1e-15)),
    PARAMETER(
        PagerankParameters, keep_per_row, PARAMETER_KEEP,
        "With `sources`, the result holds only each row's best entries by `order`, ties by id."),
    PARAMETER(PagerankParameters, type, PARAMETER_TYPE, "fp32 is faster.", DEFAULT(TYPE_FP64),
              CHOICES(SCORE_TYPES)),
    {0},
};

static const Output OUTPUTS[] = {
    {"iterations", OUTPUT_INTEGER, .help = "The iterations that ran."},
    {"converged", OUTPUT_FLAG,
     .help =
         "Whether `residual` is within the tolerance, or by default as low as rounding allows."},
    {"residual", OUTPUT_NUMBER,
     .help = "The last iteration's change to the scores, in all; with `sources`, the worst row's. "
             "Absent with `epsilon`."},
    {0},
};

const Operation OP_PAGERANK = {
    .name = "pagerank",
    .summary = "PageRank: scores that sum to 1.",
    .gives = "fp64 or fp32 by vertex, or by source and vertex",
    .complexity = "n + m an iteration and source; about 1 / `epsilon` a source with that",
    .gives_scores = true,
    .parameters = PARAMETERS,
    .size = sizeof(PagerankParameters),
    .outputs = OUTPUTS,
    .check = check_pagerank,
    .sharding = pagerank_sharding,
    .foresee = foresee_pagerank,
    .cost = pagerank_cost,
    .runs_on_parts = is_iterated,
    .run = run_pagerank,
};
