/* Communities by label propagation, as Graphalytics defines it (CDLP).
 *
 * Each vertex starts as its own label. In each iteration all vertices at once take the label that
 * is commonest among their neighbours, the smallest on a tie. An edge votes at both of its ends,
 * so a neighbour that is joined in both directions votes twice. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/matrix/derived.h"

static bool build_votes(Run *run, Matrix *pattern, const void *argument, Derived *derived) {
    (void)argument;
    SCOPED_MATRIX *votes = add_transpose(run, pattern, TYPE_INT32);
    derived->matrix = matrix_as_sparse(run, votes);
    return derived->matrix != NULL;
}

static Matrix *voting_form(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *pattern = directed_form(run, matrix);
    if (!pattern || pattern->symmetric) {
        return matrix_retain(pattern);
    }
    return derive_matrix(run, pattern, (DerivedKey){.name = "votes"}, build_votes, NULL);
}

bool run_label_propagation(Run *run, const Question *question, Result *result) {
    int64_t iterations = DEFAULT_LABEL_ITERATIONS;
    if (!integer_option(run, "iterations", question->options->iterations, 1, &iterations)) {
        return false;
    }
    SCOPED_MATRIX *votes = voting_form(run, question->matrix);
    SCOPED_MATRIX *labels = votes ? vector_create(run, TYPE_INT32, votes->rows) : NULL;
    SCOPED_MATRIX *next = labels ? vector_create(run, TYPE_INT32, votes->rows) : NULL;
    if (!next) {
        return false;
    }
    bool changed = votes->rows > 0;
    for (int64_t done = 0; changed && done < iterations; done++) {
        if (!run_continues(run) ||
            !graph_kernels(run)->vote_labels(run, votes, done == 0 ? NULL : values_of(labels),
                                             values_of(next), &changed)) {
            return false;
        }
        Matrix *spare = labels;
        labels = next;
        next = spare;
        run_progress_outer(run, (double)(done + 1) / (double)iterations);
    }
    return answer_with_labels(run, question, labels, result);
}
