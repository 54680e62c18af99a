/* Weak components, by union-find with sampling.
 *
 * A root is only ever hung under a smaller vertex, so each tree's root is its smallest member. The
 * first edges of each row usually join most of the largest component. In a symmetric graph its
 * members then skip their other edges, since any that leaves it is also seen from the far end. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

bool run_components(Run *run, const Question *question, Result *result) {
    SCOPED_MATRIX *pattern = directed_form(run, question->matrix);
    SCOPED_MATRIX *labels = pattern ? vector_create(run, TYPE_INT32, pattern->rows) : NULL;
    ComponentSizes sizes = {0};
    if (!labels || (pattern->rows > 0 && !graph_kernels(run)->label_components(
                                             run, pattern, values_of(labels), &sizes))) {
        return false;
    }
    result_add_fact(result, "components", scalar_int64((int64_t)sizes.count));
    result_add_fact(result, "largest", scalar_int64((int64_t)sizes.largest));
    return answer_with_labels(run, question, labels, result);
}
