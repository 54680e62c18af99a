#include "engine/matrix/distribution.h"

#include "engine/device/memory.h"

Matrix *matrix_mark(Run *run, const Distribution *distribution) {
    SCOPED_MATRIX *mark = matrix_alias(run, distribution->part);
    Distribution *copy = mark ? memory_allocate(run, 1, sizeof *copy) : NULL;
    if (!copy) {
        return NULL;
    }
    *copy = *distribution;
    matrix_retain(copy->part);
    mark->distribution = copy;
    mark->entries = 0;
    for (int i = 0; i < copy->cuts.count; i++) {
        mark->entries += copy->part_entries[i];
    }
    return matrix_retain(mark);
}

bool matrix_require_whole(Run *run, const Matrix *matrix) {
    return !matrix_is_distributed(matrix) ||
           fail(&run->error, STATUS_INTERNAL,
                "a step that needs a whole graph was given a distributed one; load the graph with "
                "distributed=false");
}
