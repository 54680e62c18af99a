#include <parallel/sorting.h>

#include "engine/algebra/ring.h"

extern "C" {
#include "engine/matrix/draft.h"
#include "engine/ops/panel_steps.h"
}

bool STEP(flag_panels)(Run *run, WantedRows list, const uint32_t *cuts, uint32_t count,
                       uint8_t *flags) {
    auto marks = Array<uint32_t>::zeroed(run, count);
    uint32_t *marked = marks.data();
    for_each(run, list.count, [=] DEVICE(uint64_t i) {
        uint32_t *own = marked + lower_bound_u32(cuts, 0, count, list.rows[i] + 1) - 1;
        if (!Atomics::peek(own)) {
            Atomics::store(own, uint32_t{1});
        }
    });
    return for_each(run, count, [=] DEVICE(uint64_t panel) { flags[panel] = marked[panel]; });
}

bool STEP(cut_mask_block)(Run *run, Matrix *mask, MaskWindow window, Matrix **block,
                          uint64_t *total) {
    View view = view_of(run, mask, READ_PATTERN);
    Span cols = window.cols;
    Marks marks = mark(run, view.slots, [=] DEVICE(uint64_t slot) {
        return view.indices[slot] >= cols.begin && view.indices[slot] < cols.end;
    });
    *total = marks.total;
    Span taken = {window.first, min_u64(window.first + window.most, marks.total)};
    SCOPED_DRAFT draft = {};
    if (!ok(run) || taken.begin >= taken.end ||
        !draft_entries(run, &draft, mask->rows, static_cast<uint32_t>(cols.end - cols.begin),
                       taken.end - taken.begin, content_of(mask)) ||
        !draft_offsets(run, &draft, nullptr)) {
        return ok(run);
    }
    MarkView marked = marks.view();
    void *offsets = draft.offsets;
    uint32_t *indices = draft.indices;
    bool is_wide = draft.matrix->wide_offsets;
    for_each(run, view.rows + uint64_t{1}, [=] DEVICE(uint64_t row) {
        uint64_t before = max_u64(marked.before(view_offset(&view, row)), taken.begin);
        offset_store(offsets, is_wide, row, min_u64(before, taken.end) - taken.begin);
    });
    for_each_marked(run, marks, [=] DEVICE(uint64_t slot, uint64_t place) {
        if (place >= taken.begin && place < taken.end) {
            indices[place - taken.begin] = view.indices[slot] - static_cast<uint32_t>(cols.begin);
        }
    });
    *block = ok(run) ? draft_finish(&draft) : nullptr;
    return ok(run);
}

bool STEP(add_row_sums)(Run *run, Matrix *dense, Monoid monoid, PartialSums sums) {
    View view = view_of(run, dense, READ_ENTRIES);
    return for_each(run, view.slots, [=] DEVICE(uint64_t row) {
        if (!view_present(&view, row)) {
            return;
        }
        Scalar sum = view_value(&view, row);
        if (sums.present[row]) {
            sum = combine_scalars(monoid, scalar_load(view.type, sums.values, row), sum);
        }
        scalar_store(sum, sums.values, row);
        sums.present[row] = 1;
    });
}

bool STEP(place_block_entries)(Run *run, Matrix *product, uint32_t first_col, Matrix *mask,
                               PartialSums sums) {
    View entries = view_of(run, product, READ_VALUES);
    View places = view_of(run, mask, READ_PATTERN);
    return for_each_entry(run, product, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        uint64_t place = view_find(&places, row, first_col + col);
        scalar_store(view_value(&entries, slot), sums.values, place);
        sums.present[place] = 1;
    });
}

bool STEP(count_flags)(Run *run, const uint8_t *flags, uint64_t length, uint64_t *count) {
    *count = sum_each(run, length, [=] DEVICE(uint64_t i) { return flags[i]; });
    return ok(run);
}
