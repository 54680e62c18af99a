/* C<M> = A B' for two full matrices. Every entry of the mask is an entry of C, and costs the same.
 */
#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/parts.h"
#include "engine/cpu/support/slots.h"

/* A vector instruction takes several terms in one step. */
enum { TERMS_PER_STEP = 4 };

typedef struct {
    View a;
    View b;
    View mask;
    Arithmetic arithmetic;
    const DenseLoops *loops;
    char *sums;
} Sddmm;

static uint64_t multiply_part(void *context, Part part) {
    const Sddmm *job = context;
    size_t size = type_size(job->arithmetic.signature.output);
    Cursor cursor = cursor_on(&job->mask);
    for (uint64_t slot = part.begin; slot < part.end; slot = cursor.span.end) {
        cursor_move(&cursor, slot);
        DenseDots dots = {
            .row = cursor.row,
            .others = job->mask.indices + slot,
            .count = min_u64(cursor.span.end, part.end) - slot,
            .known = job->mask.slots - slot,
            .sums = job->sums + slot * size,
        };
        job->loops->dots(&job->arithmetic, &dots);
    }
    return 0;
}

Matrix *cpu_sddmm(Run *run, const Product *product) {
    Type type = product->signature.output;
    run_note_kernel(run, "sddmm");
    if (product->a->cols == 0) {
        return matrix_empty(run, type, product->a->rows, product->b->rows);
    }
    Sddmm job = {0};
    SCOPED_BUFFER *values = buffer_create(run, product->mask->entries, type_size(type));
    if (!values || !matrix_view(run, product->a, READ_ENTRIES, &job.a) ||
        !matrix_view(run, product->b, READ_ENTRIES, &job.b) ||
        !matrix_view(run, product->mask, READ_PATTERN, &job.mask)) {
        return NULL;
    }
    job.arithmetic = arithmetic_bind(product->signature, &job.a, &job.b);
    job.loops = dense_loops(&job.arithmetic);
    job.sums = buffer_data(values);
    uint64_t slots = job.mask.slots;
    Split split = split_steps(run, slots, slots * divide_up(job.a.cols, TERMS_PER_STEP));
    split.progress_to = 1;
    return parts_run(run, split, multiply_part, &job)
               ? matrix_with_values(run, product->mask, type, values)
               : NULL;
}
