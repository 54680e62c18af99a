#include "engine/algorithms/spectral.h"

#include <inttypes.h>
#include <math.h>

#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

/* So many iterations must divide the residual by so much. */
enum { STRETCH = 1000, LEAST_GAIN = 4 };

/* A smaller residual is only rounding, and points nowhere. */
static const double LEAST_RESIDUAL = 1e-15;

bool spectral_is_weighted(const void *arguments) {
    const SpectralParameters *parameters = arguments;
    return parameters->weighted;
}

Cost spectral_cost(const SpectralParameters *parameters, double products_per_iteration) {
    const double typical_iterations = 50;
    double bound =
        parameters->max_iterations == NOT_GIVEN ? INFINITY : (double)parameters->max_iterations;
    CostModel model = {.passes = products_per_iteration,
                       .steps = 5 + products_per_iteration,
                       .vertex_bytes = 80,
                       .entry_bytes = parameters->weighted ? 16 : 8,
                       .repeats = fmin(typical_iterations, bound)};
    Cost cost = algorithm_cost(&parameters->graph, model);
    cost.panels =
        in_row_panels(&parameters->graph, model.repeats * model.passes, model.vertex_bytes);
    cost.panels.reuses_plan = true;
    return cost;
}

bool blend_terms(Run *run, Blend *blend, const BlendTerm terms[BLEND_TERMS]) {
    Matrix *first = terms[0].vector;
    SCOPED_MATRIX *sum = first ? vector_create(run, TYPE_FP64, first->cols) : NULL;
    SCOPED_BUFFER *sums = sum ? buffer_create(run, 1, sizeof(BlendSums)) : NULL;
    return sums && RUN_STEP(blend_vectors, run, terms, values_of(sum), buffer_data(sums)) &&
           read_agreed(run, &blend->sums, buffer_data(sums), sizeof(BlendSums)) &&
           matrix_replace(&blend->vector, matrix_retain(sum));
}

static bool fail_out_of_range(Run *run) {
    return fail(&run->error, STATUS_INVALID,
                "weighted: the weights overflow fp64 when they are summed or divided by; scale "
                "them closer to 1");
}

bool spectral_begin(Run *run, const OperationInput *input, SpectralSearch *search) {
    const SpectralParameters *parameters = input->parameters;
    *search = (SpectralSearch){
        .parameters = parameters, .mean_weight = 1, .least_residual = 1, .residual_to_beat = 1};
    if (!parameters->weighted) {
        return matrix_replace(&search->edges, directed_form(run, input->matrix));
    }
    double mean = 0;
    if (!check_weights(run, input->matrix, "weighted", &mean)) {
        return false;
    }
    search->mean_weight = mean == 0 ? 1 : mean;
    return (isnormal(search->mean_weight) || fail_out_of_range(run)) &&
           matrix_replace(&search->edges, matrix_cast(run, input->matrix, TYPE_FP64));
}

void spectral_free(SpectralSearch *search) {
    matrix_release(search->edges);
}

bool sum_over_edges(Run *run, const SpectralSearch *search, Matrix *x, bool incoming, double factor,
                    Blend *sums) {
    Multiply multiply = search->parameters->weighted ? MULTIPLY_TIMES : MULTIPLY_SECOND;
    SpmvOptions options = {.semiring = semiring_of(MONOID_PLUS, multiply),
                           .type = TYPE_FP64,
                           .transpose_a = incoming,
                           .reused = true};
    SCOPED_MATRIX *product = matrix_spmv(run, search->edges, x, &options);
    SCOPED_MATRIX *dense = matrix_as_dense(run, product);
    return BLEND(run, sums, {factor, dense});
}

/* Without a bound, the search goes on for as long as it gains ground. */
static bool is_at_bound(SpectralSearch *search) {
    int64_t bound = search->parameters->max_iterations;
    search->least_residual = fmin(search->least_residual, search->residual);
    if (bound != NOT_GIVEN || search->iterations == 0 || search->iterations % STRETCH != 0) {
        return search->iterations == bound;
    }
    bool has_stalled = search->least_residual * LEAST_GAIN > search->residual_to_beat;
    search->residual_to_beat = search->least_residual;
    return has_stalled;
}

bool spectral_goes_on(Run *run, SpectralSearch *search, double residual) {
    double goal = fmax(search->parameters->tolerance, LEAST_RESIDUAL);
    search->residual = residual;
    if (!isfinite(residual) || residual <= goal || is_at_bound(search)) {
        return false;
    }
    int64_t bound = search->parameters->max_iterations;
    double by_count = bound == NOT_GIVEN ? 0 : (double)search->iterations / (double)bound;
    search->iterations++;
    run_progress_outer(run, fmin(fmax(by_count, log(search->least_residual) / log(goal)), 1));
    return run_continues(run);
}

bool spectral_report(Run *run, const SpectralSearch *search, Result *result) {
    const SpectralParameters *parameters = search->parameters;
    bool has_converged = search->residual <= parameters->tolerance;
    if (!isfinite(search->residual)) {
        return fail_out_of_range(run);
    }
    if (!has_converged && parameters->max_iterations == NOT_GIVEN) {
        return fail(&run->error, STATUS_INVALID,
                    "tolerance: the scores have not converged after %" PRId64 " iterations, where "
                    "the residual is %.3g, above %g; raise `tolerance`, or give `max_iterations` "
                    "to go on longer or to take the scores as they are",
                    search->iterations, search->residual, parameters->tolerance);
    }
    result_add_scalar(result, "iterations", scalar_int64(search->iterations));
    result_add_scalar(result, "converged", scalar_bool(has_converged));
    result_add_scalar(result, "residual", scalar_fp64(search->residual));
    return !failed(&run->error);
}

Matrix *equal_scores(Run *run, uint32_t vertices) {
    return matrix_constant(run, 1, vertices, scalar_fp64(1 / sqrt(fmax(vertices, 1))));
}

/* Conjugate gradients on the sphere, towards the greatest x' M x. On a mesh that takes about the
 * square root of the products that a power iteration would. */
typedef struct {
    Blend x;         /* Of length 1. */
    double value;    /* x' M x */
    Blend gradient;  /* M x - value x */
    Blend direction; /* At right angles to x. Its first dot is with the gradient. */
} Ascent;

static void ascent_free(Ascent *ascent) {
    blend_free(&ascent->x);
    blend_free(&ascent->gradient);
    blend_free(&ascent->direction);
}

/* Moves the gradient's part along x, which is its second dot, into the value. Rounding leaves some,
 * which matters if little else is left. The third dot is then with `other`. */
static bool straighten_gradient(Run *run, Ascent *ascent, Matrix *other) {
    const double harmless_share = 1e-6;
    Blend *gradient = &ascent->gradient;
    for (int pass = 0; pass < 2; pass++) {
        double along = gradient->sums.dots[1];
        ascent->value += along;
        if (!BLEND(run, gradient, {1, gradient->vector}, {-along, ascent->x.vector}, {0, other})) {
            return false;
        }
        if (fabs(gradient->sums.dots[1]) <= harmless_share * sqrt(gradient->sums.squares)) {
            break;
        }
    }
    return true;
}

/* Turns x to the best point of the circle through it and the direction. `product` is M times the
 * direction. The next direction is Polak and Ribiere's. */
static bool ascend(Run *run, Ascent *ascent, Matrix *product) {
    Blend *direction = &ascent->direction;
    Blend *gradient = &ascent->gradient;
    double length = sqrt(direction->sums.squares);
    SCOPED_BLEND shifted = {0};
    if (!BLEND(run, &shifted, {1 / length, product},
               {-ascent->value / length, direction->vector})) {
        return false;
    }
    double angle = atan2(2 * direction->sums.dots[0], -shifted.sums.dots[1]) / 2;
    double cosine = cos(angle);
    double sine = sin(angle);
    SCOPED_MATRIX *last_x = matrix_retain(ascent->x.vector);
    SCOPED_MATRIX *last_gradient = matrix_retain(gradient->vector);
    double last_squares = gradient->sums.squares;
    if (!BLEND(run, &ascent->x, {cosine, last_x}, {sine / length, direction->vector}) ||
        !BLEND(run, gradient, {cosine, last_gradient}, {0, ascent->x.vector},
               {sine, shifted.vector}) ||
        !straighten_gradient(run, ascent, last_gradient)) {
        return false;
    }
    double kept = fmax((gradient->sums.squares - gradient->sums.dots[2]) / last_squares, 0);
    return BLEND(run, direction, {1, gradient->vector}, {kept * cosine, direction->vector},
                 {-kept * sine * length, last_x});
}

static double residual_of(const Ascent *ascent) {
    double squares = ascent->gradient.sums.squares;
    return squares == 0 ? 0 : sqrt(squares) / ascent->value;
}

Matrix *leading_eigenvector(Run *run, SpectralSearch *search, SymmetricProduct *multiply) {
    SCOPED_MATRIX *start = equal_scores(run, search->edges->rows);
    if (!start || search->edges->entries == 0) {
        return matrix_retain(start);
    }
    CLEANUP(ascent_free) Ascent ascent = {0};
    SCOPED_BLEND product = {0};
    bool is_well = BLEND(run, &ascent.x, {1, start}) && multiply(run, search, start, &product) &&
                   BLEND(run, &ascent.gradient, {1, product.vector}, {0, start}) &&
                   straighten_gradient(run, &ascent, NULL) &&
                   BLEND(run, &ascent.direction, {1, ascent.gradient.vector});
    while (is_well && spectral_goes_on(run, search, residual_of(&ascent))) {
        is_well = multiply(run, search, ascent.direction.vector, &product) &&
                  ascend(run, &ascent, product.vector);
    }
    if (failed(&run->error)) {
        return NULL;
    }
    /* A score that should be zero may have ended just below. */
    SCOPED_MATRIX *scores = matrix_apply(run, ascent.x.vector, UNARY_ABS);
    return vector_scale(run, scores, scalar_fp64(1 / sqrt(ascent.x.sums.squares)));
}
