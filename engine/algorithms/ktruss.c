/* The k-truss: the largest subgraph in which every edge lies in at least k - 2 triangles.
 *
 * Each round counts every edge's triangles with a masked product, and drops the edges that have
 * too few. No edge of the truss is ever dropped, since it keeps its triangles within the truss.
 * An edge in no triangle supports no other, so a round that drops only those is the last. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

static const Select LOWER = {.kind = SELECT_LOWER};

/* With k = 2 every edge stays, also one with no support. */
static Matrix *support_of_all(Run *run, Matrix *simple) {
    SCOPED_MATRIX *lower = matrix_select(run, simple, LOWER);
    SCOPED_MATRIX *support = common_neighbours(run, simple, lower);
    SCOPED_MATRIX *zeros = support ? matrix_with_iso(run, lower, scalar_zero(TYPE_INT32)) : NULL;
    return matrix_ewise(run, support, zeros, MULTIPLY_PLUS, true, TYPE_INT32);
}

/* The lower triangle of the truss, valued by support. */
static Matrix *peel(Run *run, Matrix *simple, int64_t least_support) {
    Filter is_supported = {.select = {SELECT_VALUE, COMPARE_GE, scalar_int64(least_support)}};
    SCOPED_MATRIX *edges = matrix_retain(simple);
    SCOPED_MATRIX *lower = matrix_select(run, simple, LOWER);
    for (int64_t round = 1; run_continues(run); round++) {
        SCOPED_MATRIX *support = common_neighbours(run, edges, lower);
        SCOPED_MATRIX *kept = matrix_filter(run, support, &is_supported);
        if (!kept || kept->entries == support->entries || kept->entries == 0) {
            return matrix_retain(kept);
        }
        matrix_replace(&lower, matrix_pattern(run, kept));
        matrix_replace(&edges, add_transpose(run, lower, TYPE_BOOL));
        /* The number of rounds is unknown, but the early ones are the longest. */
        run_progress_outer(run, (double)round / ((double)round + 4));
    }
    return NULL;
}

bool run_ktruss(Run *run, const Question *question, Result *result) {
    int64_t k = question->options->k;
    if (k == NOT_GIVEN) {
        return fail(&run->error, STATUS_BAD_FIELD,
                    "k: ktruss needs `k`, 2 or more; it keeps the edges in k-2 triangles or more");
    }
    if (!integer_option(run, "k", k, 2, &k)) {
        return false;
    }
    SCOPED_MATRIX *simple = simple_form(run, question->matrix);
    if (!simple) {
        return false;
    }
    SCOPED_MATRIX *lower = k == 2 ? support_of_all(run, simple) : peel(run, simple, k - 2);
    SCOPED_MATRIX *truss = add_transpose(run, lower, TYPE_INT32);
    if (!truss) {
        return false;
    }
    result_add_fact(result, "edges", scalar_int64((int64_t)lower->entries));
    return answer_by_pair(run, question, truss, result);
}
