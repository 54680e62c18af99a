/* The sum of a whole matrix. */
#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

typedef struct {
    View view;
    Monoid monoid;
    void *results;
} Reduction;

static uint64_t sum_part(void *context, Part part) {
    const Reduction *reduction = context;
    const View *view = &reduction->view;
    Scalar sum = values_fold(reduction->monoid, view->type, view->values, view->bitmap,
                             (Span){part.begin, part.end});
    scalar_store(sum, reduction->results, part.index);
    return 0;
}

bool cpu_reduce(Run *run, Matrix *matrix, Monoid monoid, Scalar *sum) {
    if (matrix_is_iso(matrix)) {
        *sum = scalar_repeat(monoid, matrix->iso_value, matrix->entries);
        return true;
    }
    /* A part with no entries gives the identity, which `any` must not stop at. */
    Reduction reduction = {.monoid = monoid == MONOID_ANY ? MONOID_MAX : monoid};
    int reads = matrix->format == FORMAT_BITMAP ? READ_ROWS | READ_VALUES : READ_VALUES;
    Split split = split_items(run, matrix_slots(matrix));
    SCOPED_MEMORY void *sums = memory_allocate(run, split.parts, type_size(matrix->type));
    reduction.results = sums;
    if (!sums || !matrix_view(run, matrix, reads, &reduction.view) ||
        !parts_run(run, split, sum_part, &reduction)) {
        return false;
    }
    *sum = values_fold(reduction.monoid, matrix->type, sums, NULL, (Span){0, split.parts});
    return true;
}
