#include "cuda/common/slots.cuh"

static Array<uint32_t> find_hints(Run *run, View view) {
    Array<uint32_t> hints(run, divide_up(view.slots, SlotView::HINT_SPACING) + 1);
    uint32_t *hint = hints.data();
    for_each(run, hints.size(), [=] __device__(uint64_t i) {
        hint[i] = view_position_holding(&view, min_u64(i * SlotView::HINT_SPACING, view.slots - 1));
    });
    return hints;
}

Slots::Slots(Run *run, Matrix *matrix, int reads) {
    static_cast<View &>(view) = view_of(run, matrix, reads);
    if (!format_is_dense(view.format) && view.stored_rows > 1 && view.slots > 0) {
        hints = find_hints(run, view);
        view.hints = hints.data();
    }
}
