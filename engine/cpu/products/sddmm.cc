// C<M> = A B' for two full matrices. Every entry of the mask is an entry of C, and costs the same.
#include "engine/cpu/passes.h"

// A vector instruction takes several terms in one step.
constexpr uint64_t TERMS_PER_STEP = 4;

Matrix *cpu_sddmm(Run *run, const Product *product) {
    Type type = product->signature.output;
    run_note_kernel(run, "sddmm");
    if (product->a->cols == 0) {
        return matrix_empty(run, type, product->a->rows, product->b->rows);
    }
    Array<char> sums(run, product->mask->entries * type_size(type));
    View a = view_of(run, product->a, READ_ENTRIES);
    View b = view_of(run, product->b, READ_ENTRIES);
    View mask = view_of(run, product->mask, READ_PATTERN);
    if (!ok(run)) {
        return nullptr;
    }
    Arithmetic arithmetic = arithmetic_bind(product->signature, &a, &b);
    const DenseLoops *loops = dense_loops(&arithmetic);
    Split split = split_steps(run, mask.slots, mask.slots * divide_up(a.cols, TERMS_PER_STEP));
    split.progress_to = 1;
    each_part(run, split, [&, out = sums.data(), size = type_size(type)](Part part) {
        Cursor cursor = cursor_on(&mask);
        for (uint64_t slot = part.begin; slot < part.end; slot = cursor.span.end) {
            cursor_move(&cursor, slot);
            uint64_t count = min_u64(cursor.span.end, part.end) - slot;
            DenseDots dots = {cursor.row, mask.indices + slot, count, mask.slots - slot,
                              out + slot * size};
            loops->dots(&arithmetic, &dots);
        }
    });
    return ok(run) ? matrix_with_values(run, product->mask, type, sums.buffer()) : nullptr;
}
