/* Triangles of the simple graph: the masked product of its degree-ordered triangle with itself,
 * which meets each triangle exactly once. */
#include "engine/algorithms/shared/answer.h"
#include "engine/algorithms/shared/forms.h"
#include "engine/comm/sharded.h"

bool run_triangles(Run *run, const Question *question, Result *result) {
    bool per_vertex = question->options->per_vertex;
    SCOPED_MATRIX *undirected = undirected_form(run, question->matrix);
    SCOPED_MATRIX *by_vertex = NULL;
    uint64_t total = 0;
    if (!undirected ||
        !sharded_count_triangles(run, undirected, &total, per_vertex ? &by_vertex : NULL)) {
        return false;
    }
    result->has_value = true;
    result->value = scalar_int64((int64_t)total);
    return !per_vertex || answer_by_vertex(run, question, by_vertex, result);
}
