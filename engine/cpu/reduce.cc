// The sum of a whole matrix.
#include "engine/cpu/passes.h"

bool cpu_reduce(Run *run, Matrix *matrix, Semiring semiring, Scalar *sum) {
    if (matrix_is_iso(matrix)) {
        *sum = sum_of_copies(&semiring, matrix->iso_value, matrix->entries);
        return true;
    }
    // A part with no entries gives the identity, which `any` must not stop at.
    semiring.monoid = semiring.monoid == MONOID_ANY ? MONOID_MAX : semiring.monoid;
    int reads = matrix->format == FORMAT_BITMAP ? READ_ROWS | READ_VALUES : READ_VALUES;
    View view = view_of(run, matrix, reads);
    Split split = split_items(run, view.slots);
    SCOPED_MEMORY void *sums = memory_allocate(run, split.parts, type_size(view.type));
    bool done = each_part(run, split, [=](Part part) {
        Span slots = {part.begin, part.end};
        scalar_store(values_fold(&semiring, view.type, view.values, view.bitmap, slots), sums,
                     part.index);
    });
    if (done) {
        *sum = values_fold(&semiring, view.type, sums, nullptr, {0, split.parts});
    }
    return done;
}
