#include "engine/algorithms/shared/forms.h"

#include <math.h>

#include "engine/matrix/derived.h"
#include "engine/ops/convert.h"

Matrix *directed_form(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *pattern = matrix_pattern(run, matrix);
    return matrix_as_sparse(run, pattern);
}

Matrix *without_loops(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *selected = matrix_select(run, matrix, (Select){.kind = SELECT_OFFDIAG});
    return matrix_as_sparse(run, selected);
}

Matrix *entries_above_zero(Run *run, Matrix *matrix) {
    return matrix_filter(run, matrix,
                         &(Filter){.select = {SELECT_VALUE, COMPARE_GT, scalar_fp64(0)}});
}

Matrix *marked_entries(Run *run, Matrix *matrix, Buffer *marks) {
    SCOPED_MATRIX *flags = matrix_with_values(run, matrix, TYPE_BOOL, marks);
    Filter is_marked = {.select = {SELECT_VALUE, COMPARE_NE, scalar_bool(false)}};
    return matrix_filter(run, flags, &is_marked);
}

Matrix *add_transpose(Run *run, Matrix *matrix, Type type) {
    SCOPED_MATRIX *transpose = matrix_transpose(run, matrix);
    SCOPED_MATRIX *sum = matrix_ewise(run, matrix, transpose, MULTIPLY_PLUS, true, type);
    return sum ? alias_as_symmetric(run, sum) : NULL;
}

static bool build_undirected(Run *run, Matrix *pattern, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_PINS(run); /* Neither the pattern nor its transpose is read again. */
    SCOPED_MATRIX *both = add_transpose(run, pattern, TYPE_BOOL);
    derived->matrix = directed_form(run, both);
    return derived->matrix != NULL;
}

Matrix *undirected_form(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *pattern = directed_form(run, matrix);
    if (!pattern || pattern->symmetric) {
        return matrix_retain(pattern);
    }
    return derive_matrix(run, pattern, (DerivedKey){.name = "undirected"}, build_undirected, NULL);
}

Matrix *simple_form(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *undirected = undirected_form(run, matrix);
    return without_loops(run, undirected);
}

static bool build_weight_summary(Run *run, Matrix *matrix, const void *argument, Derived *derived) {
    (void)argument;
    /* Integers would wrap. The conversion is not cached, so the copy is soon gone. */
    bool is_exact = !type_is_float(matrix->type) && !matrix_is_iso(matrix);
    SCOPED_MATRIX *reals = is_exact ? convert_type(run, matrix, TYPE_FP64) : matrix_retain(matrix);
    Scalar least = matrix->iso_value;
    Scalar sum = scalar_fp64(scalar_to_double(least) * (double)matrix->entries);
    if (!matrix_is_iso(matrix) && !(reals && matrix_reduce(run, reals, MONOID_MIN, &least) &&
                                    matrix_reduce(run, reals, MONOID_PLUS, &sum))) {
        return false;
    }
    WeightSummary summary = {scalar_to_double(least), scalar_to_double(sum)};
    memcpy(derived->numbers, &summary, sizeof summary);
    return true;
}

bool summarise_weights(Run *run, Matrix *matrix, WeightSummary *summary) {
    *summary = (WeightSummary){0};
    if (matrix->entries == 0) {
        return true;
    }
    const Derived *derived =
        derive(run, matrix, (DerivedKey){.name = "weight_summary"}, build_weight_summary, NULL);
    if (derived) {
        memcpy(summary, derived->numbers, sizeof *summary);
    }
    return derived != NULL;
}

static bool find_heaviest(Run *run, Matrix *matrix, const void *argument, Derived *derived) {
    (void)argument;
    Scalar greatest = scalar_fp64(0);
    bool is_found = matrix->entries == 0 || matrix_reduce(run, matrix, MONOID_MAX, &greatest);
    double heaviest = scalar_to_double(greatest);
    memcpy(derived->numbers, &heaviest, sizeof heaviest);
    return is_found;
}

bool heaviest_weight(Run *run, Matrix *matrix, double *heaviest) {
    const Derived *derived =
        derive(run, matrix, (DerivedKey){.name = "heaviest_weight"}, find_heaviest, NULL);
    if (derived) {
        memcpy(heaviest, derived->numbers, sizeof *heaviest);
    }
    return derived != NULL;
}

bool check_weights_are_numbers(Run *run, Matrix *matrix) {
    WeightSummary summary = {0};
    if (!type_is_float(matrix->type) || !summarise_weights(run, matrix, &summary) ||
        !isnan(summary.sum)) {
        return !failed(&run->error);
    }
    /* Two infinities can also add up to NaN. */
    Filter is_number = {.select = {SELECT_VALUE, COMPARE_GE, scalar_fp64(-INFINITY)}};
    SCOPED_MATRIX *numbers = matrix_filter(run, matrix, &is_number);
    return numbers && (numbers->entries == matrix->entries ||
                       fail(&run->error, STATUS_INVALID,
                            "graph: a weight is not a number; leave such entries out with "
                            "\"select\": {\"expr\": \"x == x\"}"));
}

bool check_weights(Run *run, Matrix *matrix, const char *field, double *mean) {
    *mean = 1;
    if (matrix->entries == 0) {
        return true;
    }
    WeightSummary summary;
    if (!summarise_weights(run, matrix, &summary)) {
        return false;
    }
    if (summary.least < 0 || isnan(summary.sum)) {
        return fail(&run->error, STATUS_INVALID,
                    "%s: a weight is %s (%g), and every weight must be zero or more; leave such "
                    "entries out with \"select\": {\"ge\": 0}",
                    field, summary.least < 0 ? "negative" : "not a number",
                    summary.least < 0 ? summary.least : NAN);
    }
    *mean = summary.sum / (double)matrix->entries;
    return true;
}

static Type type_of_lengths(Type type) {
    if (type == TYPE_UINT32 || type == TYPE_UINT64) {
        return TYPE_INT64;
    }
    return type_size(type) < sizeof(int32_t) ? TYPE_INT32 : type;
}

Matrix *lengths_form(Run *run, Matrix *matrix) {
    if (!matrix) {
        return NULL;
    }
    SCOPED_MATRIX *numbers = matrix_cast(run, matrix, type_of_lengths(matrix->type));
    SCOPED_MATRIX *weights = matrix_as_sparse(run, numbers);
    double mean = 0;
    if (weights && check_weights(run, weights, "graph", &mean)) {
        return matrix_retain(weights);
    }
    /* One past int64 has wrapped to a negative. */
    if (weights && matrix->type == TYPE_UINT64 && run->error.status == STATUS_INVALID) {
        error_clear(&run->error);
        fail(&run->error, STATUS_INVALID,
             "graph: a weight is past int64, in which distances are added up; load the graph with "
             "type=fp64");
    }
    return NULL;
}

Matrix *common_neighbours(Run *run, Matrix *simple, Matrix *pairs) {
    MxmOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_PAIR),
                          .type = TYPE_INT32,
                          .mask = {.pattern = pairs},
                          .transpose_b = true};
    return pairs ? matrix_mxm(run, simple, simple, &options) : NULL;
}
