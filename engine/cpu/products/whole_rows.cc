#include "engine/cpu/passes.h"

extern "C" {
#include "engine/cpu/products/whole_rows.h"
}

Matrix *entries_on_whole_rows(Run *run, Matrix *a, Matrix *b) {
    const uint8_t *bitmap = view_of(run, b, READ_ROWS).bitmap;
    const uint32_t *indices = view_of(run, a, READ_INDICES).indices;
    uint64_t cols = b->cols;
    SCOPED_MEMORY uint8_t *is_whole = allocate<uint8_t>(run, b->rows);
    uint64_t whole_rows =
        sum_in_parts(run, split_steps(run, b->rows, matrix_slots(b)), [=](uint64_t row) {
            return is_whole[row] = count_set(bitmap, row * cols, (row + 1) * cols) == cols;
        });
    if (!ok(run) || whole_rows * cols != b->entries) {
        return nullptr;
    }
    SCOPED_MEMORY uint8_t *keep = allocate<uint8_t>(run, a->entries);
    uint64_t kept = sum_each(run, a->entries,
                             [=](uint64_t slot) { return keep[slot] = is_whole[indices[slot]]; });
    return ok(run) && kept == a->entries ? matrix_retain(a) : assemble_kept(run, a, keep);
}
