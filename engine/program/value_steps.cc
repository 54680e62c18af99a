#include <parallel/loops.h>

extern "C" {
#include "engine/program/value_steps.h"
}

bool STEP(spell_positions)(Run *run, Matrix *positions, const int64_t *table, int64_t first,
                           int64_t *ids) {
    View view = view_of(run, positions, READ_ROWS | READ_VALUES);
    const int32_t *values = static_cast<const int32_t *>(view.values);
    return for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        int32_t position = view_present(&view, slot) ? values[slot] : 0;
        ids[slot] = table ? table[position] : first + position;
    });
}
