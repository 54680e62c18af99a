#include "engine/linear/overflow.h"

#include <math.h>

#include "engine/matrix/derived.h"
#include "engine/ops/ops.h"

/* A little under 2^63, since the bounds are rounded. */
static const double SAFE_MAGNITUDE = 0x1.fffp62;
static const double UNSAFE_MAGNITUDE = 0x1.001p63;
static const double EXACT_IN_FP64 = 0x1p53;

/* Zero if it has no entries. */
static bool greatest_magnitude(Run *run, Matrix *matrix, double *magnitude) {
    Scalar least;
    Scalar greatest;
    if (!matrix_reduce(run, matrix, MONOID_MIN, &least) ||
        !matrix_reduce(run, matrix, MONOID_MAX, &greatest)) {
        return false;
    }
    *magnitude = fmax(fmax(-scalar_to_double(least), scalar_to_double(greatest)), 0);
    return true;
}

static bool build_magnitude(Run *run, Matrix *matrix, const void *unused, Derived *derived) {
    (void)unused;
    double magnitude = 0;
    bool is_known = greatest_magnitude(run, matrix, &magnitude);
    derived->numbers[0] = (uint64_t)magnitude;
    return is_known;
}

static double cached_magnitude(Run *run, Matrix *matrix) {
    const Derived *derived =
        derive(run, matrix, (DerivedKey){.name = "magnitude"}, build_magnitude, NULL);
    return derived ? (double)derived->numbers[0] : 0;
}

/* On the host, where a graph is whole whatever the job's devices. A local stays where it is. */
static double stored_magnitude(Run *run, Matrix *matrix) {
    if (type_is_inexact(matrix->type)) {
        return 0;
    }
    if (matrix_is_iso(matrix)) {
        return fabs(scalar_to_double(matrix->iso_value));
    }
    if (matrix->type == TYPE_BOOL) {
        return 1;
    }
    if (!matrix->shared) {
        return cached_magnitude(run, matrix);
    }
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    double magnitude = cached_magnitude(&host, matrix);
    run->plan_ms += host.plan_ms;
    run_end_part(&host, run);
    return magnitude;
}

static double written_magnitude(ScalarList numbers) {
    double magnitude = 0;
    for (size_t i = 0; i < numbers.count; i++) {
        bool is_integer = !type_is_inexact(numbers.items[i].type);
        magnitude = fmax(magnitude, is_integer ? fabs(scalar_to_double(numbers.items[i])) : 0);
    }
    return magnitude;
}

/* The greatest among the integers that the job reads of an operand, or takes in its place. */
static double magnitude_of(Run *run, const LinearJob *job, const Operand *operand) {
    if (!job_reads_values(job, operand)) {
        return 0;
    }
    ScalarList fill = {&job->fill.items[operand == &job->b], job->fill.is_given};
    return fmax(written_magnitude(fill), operand->kind == OPERAND_STORED
                                             ? stored_magnitude(run, operand->graph->matrix)
                                             : written_magnitude(operand_numbers(operand)));
}

static double largest_term(Multiply multiply, double a, double b) {
    if (multiply_traits(multiply).gives != GIVES_ARITHMETIC) {
        return fmax(a, b);
    }
    return multiply == MULTIPLY_TIMES ? a * b : a + b;
}

/* At most how many terms meet in one sum. */
static double most_terms(const LinearJob *job) {
    const Matrix *a = job->a.graph->matrix;
    double a_entries = (double)a->entries;
    if (job->reduce == REDUCE_NONE) {
        return fmin(a_entries, job->a.transpose ? a->rows : a->cols);
    }
    if (job->operation == &OP_SPMV) {
        return a_entries;
    }
    const Matrix *b = job->b.graph->matrix;
    double b_entries = (double)b->entries;
    if (job->reduce == REDUCE_ROWS) {
        return b_entries;
    }
    if (job->mask.kind == OPERAND_STORED && !job->mask.complement) {
        /* Each term is a triangle with a side in each of the three. */
        return sqrt(a_entries * b_entries * (double)job->mask.graph->matrix->entries);
    }
    return a_entries * fmin(b_entries, job->b.transpose ? b->rows : b->cols);
}

bool overflow_risk(Run *run, const LinearJob *job, const Typing *typing, OverflowRisk *risk) {
    *risk = (OverflowRisk){0};
    if (!typing->is_checked && !typing->may_round) {
        return true;
    }
    double a = magnitude_of(run, job, &job->a);
    double b = magnitude_of(run, job, &job->b);
    if (typing->may_round && fmax(a, b) >= EXACT_IN_FP64) {
        return fail(&run->error, STATUS_OVERFLOW,
                    "an integer of 2^53 or more would be rounded to meet a float; give the `type` "
                    "to compare them in");
    }
    if (typing->is_checked) {
        Semiring semiring = typing->semiring;
        double term = largest_term(semiring.multiply, a, b);
        risk->in_terms =
            term > SAFE_MAGNITUDE && multiply_traits(semiring.multiply).gives == GIVES_ARITHMETIC;
        risk->in_sums =
            term > 1 && monoid_is_arithmetic(semiring.monoid) &&
            (semiring.monoid == MONOID_TIMES || term * most_terms(job) > SAFE_MAGNITUDE);
    }
    return !failed(&run->error);
}

static bool refuse(Run *run, const char *what) {
    return fail(&run->error, STATUS_OVERFLOW,
                "%s does not fit int64; give `type`: \"fp64\" to round it, or \"int64\" to let it "
                "wrap",
                what);
}

static bool check_terms(Run *run, const MatchedJob *operands) {
    Multiply multiply = operands->typing.semiring.multiply;
    Multiply wraps = multiply == MULTIPLY_TIMES  ? MULTIPLY_TIMES_WRAPS
                     : multiply == MULTIPLY_PLUS ? MULTIPLY_PLUS_WRAPS
                                                 : MULTIPLY_MINUS_WRAPS;
    SCOPED_MATRIX *wrapped =
        operands->evaluate(run, operands, semiring_of(MONOID_LOR, wraps), false);
    Scalar any;
    return matrix_reduce(run, wrapped, MONOID_LOR, &any) &&
           (scalar_is_zero(any) || refuse(run, "the product, sum or difference of two values"));
}

/* A sum that wrapped is out by a multiple of 2^64, which dwarfs the estimate's rounding. An
 * estimate that is NaN met a zero after infinity, and zero is exact. */
static bool check_sums(Run *run, const MatchedJob *operands, Matrix *result) {
    SCOPED_MATRIX *estimate = operands->evaluate(run, operands, operands->typing.semiring, true);
    SCOPED_MATRIX *gaps = matrix_ewise(run, estimate, result, MULTIPLY_MINUS, false, TYPE_FP64);
    double gap = 0;
    return greatest_magnitude(run, gaps, &gap) &&
           (gap <= SAFE_MAGNITUDE || refuse(run, "a value of the result"));
}

bool overflow_check(Run *run, OverflowRisk risk, const MatchedJob *operands, Matrix *result) {
    run->progress_depth++;
    bool is_exact = result && (!risk.in_terms || check_terms(run, operands)) &&
                    (!risk.in_sums || check_sums(run, operands, result));
    run->progress_depth--;
    return is_exact;
}

bool overflow_check_estimate(Run *run, const MatchedJob *operands, bool *is_near_limit) {
    run->progress_depth++;
    SCOPED_MATRIX *estimate = operands->evaluate(run, operands, operands->typing.semiring, true);
    run->progress_depth--;
    double magnitude = 0;
    if (!greatest_magnitude(run, estimate, &magnitude)) {
        return false;
    }
    *is_near_limit |= magnitude > SAFE_MAGNITUDE;
    return magnitude <= UNSAFE_MAGNITUDE || refuse(run, "a value of the result");
}
