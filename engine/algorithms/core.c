/* Core numbers of the simple graph, by peeling.
 *
 * At level k, the vertices with at most k remaining neighbours are removed until none is left,
 * and their core number is k. What remains after level k is the (k + 1)-core. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"

bool run_core(Run *run, const Question *question, Result *result) {
    SCOPED_MATRIX *simple = simple_form(run, question->matrix);
    SCOPED_MATRIX *cores = simple ? vector_create(run, TYPE_INT32, simple->rows) : NULL;
    return cores &&
           (simple->rows == 0 || graph_kernels(run)->core_numbers(run, simple, values_of(cores))) &&
           answer_by_vertex(run, question, cores, result);
}
