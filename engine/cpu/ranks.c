/* The steps that let CPU ranks divide a job: engine/comm/steps.h says what each one does. */
#include "engine/comm/steps.h"
#include "engine/cpu/support/slots.h"

static bool copy(Run *run, void *destination, Device *from, const void *source, uint64_t bytes) {
    (void)run;
    (void)from;
    memcpy(destination, source, bytes);
    return true;
}

static bool weigh(Run *run, const Weighing *weighing) {
    View mask;
    if (!matrix_view(run, weighing->mask, READ_PATTERN, &mask)) {
        return false;
    }
#pragma omp parallel for num_threads(run_threads(run, mask.slots))
    for (uint64_t number = 0; number < weighing->block_count; number++) {
        MaskBlock block = {.start = cut_at(&mask, number * weighing->block_slots)};
        uint64_t end = min_u64(block.start.slot + weighing->block_slots, mask.slots);
        Cursor cursor = cursor_on(&mask);
        for (uint64_t slot = block.start.slot; slot < end; slot++) {
            cursor_move(&cursor, slot);
            block.work += dot_product_work(weighing, cursor.row, mask.indices[slot]);
        }
        weighing->blocks[number] = block;
    }
    return true;
}

static bool narrow_offsets(Run *run, const View *whole, Span slots, void *offsets) {
#pragma omp parallel for num_threads(run_threads(run, whole->stored_rows))
    for (uint64_t position = 0; position <= whole->stored_rows; position++) {
        offset_store(offsets, whole->wide_offsets, position, shard_offset(whole, slots, position));
    }
    return true;
}

static bool place(Run *run, const Placing *placing) {
    Span owned = placing->shard.owned;
#pragma omp parallel for num_threads(run_threads(run, span_length(owned)))
    for (uint64_t position = owned.begin; position < owned.end; position++) {
        place_owned(placing, position);
    }
    if (placing->carry) {
        place_head(placing);
    }
    return true;
}

static bool add_carries(Run *run, const Carrying *carrying, uint64_t *entries) {
    (void)run;
    *entries = add_carries_in_order(carrying, scalar_combine);
    return true;
}

static bool append(Run *run, const Appending *appending) {
    Span positions = appending->positions;
#pragma omp parallel num_threads(run_threads(run, appending->piece.slots + span_length(positions)))
    {
#pragma omp for nowait
        for (uint64_t slot = 0; slot < appending->piece.slots; slot++) {
            append_entry(appending, slot);
        }
#pragma omp for nowait
        for (uint64_t position = positions.begin; position < positions.end; position++) {
            append_offset(appending, position);
        }
    }
    return true;
}

const RankSteps CPU_RANK_STEPS = {
    .copy = copy,
    .weigh = weigh,
    .narrow_offsets = narrow_offsets,
    .place = place,
    .add_carries = add_carries,
    .append = append,
};
