#include "engine/linear/overflow.h"

#include <math.h>

#include "engine/linear/magnitude.h"

static const double UNSAFE_MAGNITUDE = 0x1.001p63;

/* Finds the greatest among the integers that the job reads of an operand, or takes in its place. */
static bool check_operand(Run *run, const LinearJob *job, const Typing *typing,
                          const Operand *operand, double *magnitude) {
    *magnitude = 0;
    if (!job_reads_values(job, operand)) {
        return true;
    }
    bool is_b = operand == &job->b;
    Matrix *stored = operand->graph ? operand->graph->matrix : NULL;
    uint64_t own = written_magnitude(operand_numbers(operand));
    if (stored && !integer_magnitude(run, stored, &own)) {
        return false;
    }
    const Scalar *fill = &job->fill.items[is_b];
    uint64_t of_fill = written_magnitude((ScalarList){fill, job->fill.is_given});
    *magnitude = (double)max_u64(own, of_fill);
    return check_cast_is_exact(run, typing, stored ? stored->type : typing->written[is_b], own) &&
           check_cast_is_exact(run, typing, fill->type, of_fill);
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
    if (!typing_needs_magnitudes(typing)) {
        return true;
    }
    double a = 0;
    double b = 0;
    if (!check_operand(run, job, typing, &job->a, &a) ||
        !check_operand(run, job, typing, &job->b, &b)) {
        return false;
    }
    if (typing->is_checked) {
        Semiring semiring = typing->semiring;
        double term = semiring.multiply == MULTIPLY_OWN
                          ? largest_result(semiring.own_multiply, a, b)
                          : largest_term(semiring.multiply, a, b);
        risk->in_terms =
            term > SAFE_MAGNITUDE && multiply_traits(semiring.multiply).gives == GIVES_ARITHMETIC;
        risk->in_sums =
            job_is_product(job) && sums_may_wrap(semiring.monoid, term, most_terms(job));
    }
    return true;
}

static bool check_terms(Run *run, const MatchedJob *operands) {
    Semiring test = semiring_of(MONOID_LOR, wrap_test_of(operands->typing->semiring.multiply));
    SCOPED_MATRIX *wrapped = operands->evaluate(run, operands, test, false);
    return check_none_wrapped(run, wrapped);
}

static Matrix *estimate_sums(Run *run, const MatchedJob *operands) {
    Semiring semiring = operands->typing->semiring;
    bool is_own = semiring.multiply == MULTIPLY_OWN;
    semiring.own_multiply = is_own ? &operands->typing->own_estimate : NULL;
    return operands->evaluate(run, operands, semiring, !is_own);
}

static bool check_sums(Run *run, const MatchedJob *operands, Matrix *result) {
    SCOPED_MATRIX *estimate = estimate_sums(run, operands);
    return check_sums_agree(run, estimate, result);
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
    SCOPED_MATRIX *estimate = estimate_sums(run, operands);
    run->progress_depth--;
    double magnitude = 0;
    if (!greatest_magnitude(run, estimate, &magnitude)) {
        return false;
    }
    *is_near_limit |= magnitude > SAFE_MAGNITUDE;
    return magnitude <= UNSAFE_MAGNITUDE || refuse_large_result(run);
}
