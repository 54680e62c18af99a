#include "cuda/common/nonempty.cuh"

#include "cuda/common/warp.cuh"

static bool build_bitmap(Run *run, Matrix *pattern, const void *argument, Derived *derived) {
    uint32_t width = *static_cast<const uint32_t *>(argument);
    View a = view_of(run, pattern, READ_ROWS);
    uint64_t rows = sum_each(run, a.rows,
                             [=] __device__(uint64_t row) { return view_row_length(&a, row) > 0; });
    derived->numbers[0] = rows * width;
    if (rows < a.rows) {
        Array<uint8_t> bitmap(run, uint64_t{a.rows} * width);
        uint8_t *present = bitmap.data();
        for_each(run, bitmap.size(), [=] __device__(uint64_t slot) {
            present[slot] = view_row_length(&a, slot / width) > 0;
        });
        derived->parts[0] = bitmap.release();
    }
    return ok(run);
}

void take_nonempty_rows(Run *run, Matrix *a, uint32_t width, Matrix *result) {
    OwnedMatrix pattern(ok(run) ? matrix_pattern(run, a) : nullptr);
    DerivedKey key = {"nonempty_rows", {width}};
    const Derived *rows = pattern ? derive(run, pattern.get(), key, build_bitmap, &width) : nullptr;
    if (rows) {
        result->entries = rows->numbers[0];
        result->components[COMPONENT_BITMAP] = buffer_retain(rows->parts[0]);
        result->format = rows->parts[0] ? FORMAT_BITMAP : FORMAT_FULL;
    }
}

Array<Counter> count_present(Run *run, const uint8_t *bitmap, uint64_t slots) {
    constexpr uint64_t WORD_SLOTS = sizeof(uint64_t);
    uint64_t words = slots / WORD_SLOTS;
    return sum_on_device(run, words + slots % WORD_SLOTS, [=] __device__(uint64_t i) {
        return i < words ? __popcll(reinterpret_cast<const uint64_t *>(bitmap)[i])
                         : bitmap[words * WORD_SLOTS + i - words];
    });
}
