#include "engine/linear/exact.h"

#include <math.h>

#include "engine/algebra/arithmetic.h"
#include "engine/linear/magnitude.h"

/* Leaves `magnitude` at 0 if the typing has no use for it. */
static bool check_operand(Run *run, Matrix *matrix, bool is_read, const Typing *typing,
                          double *magnitude) {
    uint64_t greatest = 0;
    bool is_exact = matrix && (!is_read || !typing_needs_magnitudes(typing) ||
                               (integer_magnitude(run, matrix, &greatest) &&
                                check_cast_is_exact(run, typing, matrix->type, greatest)));
    *magnitude = (double)greatest;
    return is_exact;
}

bool check_values_survive(Run *run, Matrix *matrix, const Typing *typing) {
    double magnitude = 0;
    return check_operand(run, matrix, true, typing, &magnitude);
}

static bool terms_may_wrap(const Typing *typing, const double magnitudes[2]) {
    return typing->is_checked &&
           largest_term(typing->semiring.multiply, magnitudes[0], magnitudes[1]) > SAFE_MAGNITUDE;
}

Matrix *exact_pair_up(Run *run, Matrix *a, Matrix *b, Pairing pairing, const Typing *typing) {
    Matrix *operands[] = {a, b};
    double magnitudes[2];
    for (int side = 0; side < 2; side++) {
        bool is_read =
            pairing.is_union || semiring_reads(typing->semiring) & (side ? READS_Y : READS_X);
        uint64_t fill = written_magnitude((ScalarList){&pairing.fill[side], pairing.fills});
        if (!check_operand(run, operands[side], is_read, typing, &magnitudes[side]) ||
            !check_cast_is_exact(run, typing, pairing.fill[side].type, fill)) {
            return NULL;
        }
        magnitudes[side] = fmax(magnitudes[side], (double)fill);
    }
    pairing.multiply = typing->semiring.multiply;
    if (terms_may_wrap(typing, magnitudes)) {
        Pairing test = pairing;
        test.multiply = wrap_test_of(pairing.multiply);
        test.is_union = pairing.fills; /* A value that is only passed through cannot wrap. */
        SCOPED_MATRIX *wrapped = matrix_pair_up(run, a, b, test, typing->input);
        if (!check_none_wrapped(run, wrapped)) {
            return NULL;
        }
    }
    return matrix_pair_up(run, a, b, pairing, typing->input);
}

/* A product, sum or difference is furthest from zero at an extreme of each operand. */
bool check_all_pairs_exact(Run *run, Matrix *a, Matrix *b, const Typing *typing) {
    double magnitudes[2];
    if (!check_operand(run, a, semiring_reads_first(typing->semiring), typing, &magnitudes[0]) ||
        !check_operand(run, b, semiring_reads_second(typing->semiring), typing, &magnitudes[1])) {
        return false;
    }
    if (!terms_may_wrap(typing, magnitudes) || a->entries == 0 || b->entries == 0) {
        return true;
    }
    Multiply test = wrap_test_of(typing->semiring.multiply);
    for (int corner = 0; corner < 4; corner++) {
        Scalar x;
        Scalar y;
        if (!matrix_reduce(run, a, corner / 2 ? MONOID_MAX : MONOID_MIN, &x) ||
            !matrix_reduce(run, b, corner % 2 ? MONOID_MAX : MONOID_MIN, &y)) {
            return false;
        }
        Scalar wraps =
            scalar_multiply(test, scalar_cast(x, TYPE_INT64), scalar_cast(y, TYPE_INT64));
        if (!scalar_is_zero(wraps)) {
            return refuse_large_result(run);
        }
    }
    return true;
}

typedef Matrix *SumsOfMatrix(Run *run, Matrix *matrix, Semiring semiring);

static Matrix *sum_exactly(Run *run, Matrix *matrix, const Typing *typing, SumsOfMatrix *summing) {
    double term = 0;
    if (!check_operand(run, matrix, true, typing, &term)) {
        return NULL;
    }
    SCOPED_MATRIX *terms = matrix_cast(run, matrix, typing->output);
    SCOPED_MATRIX *sums = summing(run, terms, typing->semiring);
    if (sums && typing->is_checked &&
        sums_may_wrap(typing->semiring.monoid, term, (double)matrix->entries)) {
        SCOPED_MATRIX *rounded = matrix_cast(run, matrix, TYPE_FP64);
        SCOPED_MATRIX *estimate = summing(run, rounded, typing->semiring);
        if (!check_sums_agree(run, estimate, sums)) {
            return NULL;
        }
    }
    return matrix_retain(sums);
}

bool exact_sum(Run *run, Matrix *matrix, const Typing *typing, Scalar *sum) {
    SCOPED_MATRIX *total = sum_exactly(run, matrix, typing, matrix_sum_to_matrix);
    if (total && total->entries > 0) {
        *sum = total->iso_value;
        return true;
    }
    return matrix_sum(run, total, typing->semiring, sum);
}

Matrix *exact_sum_rows(Run *run, Matrix *matrix, const Typing *typing) {
    return sum_exactly(run, matrix, typing, matrix_sum_rows);
}
