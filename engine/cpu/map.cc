// A function of each entry. The slots are taken a batch at a time, and values are read in place.
#include "engine/cpu/passes.h"
#include "engine/cpu/semiring/batch.h"

extern "C" {
#include "engine/algebra/expression/expression.h"
}

// The rows and columns of the cursor's next `count` slots.
static void list_coordinates(Cursor *cursor, uint64_t slot, uint32_t count, uint32_t *rows,
                             uint32_t *cols) {
    bool is_dense = format_is_dense(cursor->view->format);
    for (uint32_t done = 0; done < count;) {
        cursor_move(cursor, slot + done);
        auto length = static_cast<uint32_t>(min_u64(cursor->span.end - slot, count) - done);
        position_repeated(cursor->row, length, rows + done);
        if (is_dense) {
            positions_from(cursor_column(cursor, slot + done), length, cols + done);
        }
        done += length;
    }
    if (!is_dense) {
        memcpy(cols, cursor->view->indices + slot, count * sizeof *cols);
    }
}

static void map_part(const Mapping *mapping, const View *a, const View *b, Part part, void *out) {
    const Function *function = mapping->function;
    ValueBatch xs;
    ValueBatch ys;
    uint32_t rows[BATCH];
    uint32_t cols[BATCH];
    static const uint32_t ZEROS[BATCH] = {};
    FunctionInputs inputs = {};
    inputs.arrays[INPUT_I] = mapping->is_vector ? cols : rows;
    inputs.arrays[INPUT_K] = ZEROS;
    inputs.arrays[INPUT_J] = mapping->is_vector ? ZEROS : cols;
    Cursor cursor = cursor_on(a);
    for (uint64_t slot = part.begin; slot < part.end; slot += BATCH) {
        auto count = static_cast<uint32_t>(min_u64(BATCH, part.end - slot));
        // An iso operand's batch serves the whole part.
        if ((function->reads & READS_X) && (a->values || slot == part.begin)) {
            inputs.arrays[INPUT_X] = values_from(a, slot, count, &xs);
        }
        if ((function->reads & READS_Y) && (b->values || slot == part.begin)) {
            inputs.arrays[INPUT_Y] = values_from(b, slot, count, &ys);
        }
        if (function->reads & READS_POSITION) {
            list_coordinates(&cursor, slot, count, rows, cols);
        }
        function_run(function, &inputs, count,
                     value_at(out, slot, type_size(function->output.type)));
    }
}

Matrix *cpu_map(Run *run, const Mapping *mapping) {
    const Function *function = mapping->function;
    int reads = (function->reads & READS_X ? READ_VALUES : 0) |
                (function->reads & READS_POSITION ? READ_PATTERN : 0);
    View a = view_of(run, mapping->a, reads);
    View b = view_of(run, mapping->b, READ_VALUES);
    if (!ok(run)) {
        return nullptr;
    }
    run_note_kernel(run, "map");
    if (!a.values && !b.values && !(function->reads & READS_POSITION)) {
        return matrix_with_iso(run, mapping->a,
                               function_evaluate(function, a.iso_value, b.iso_value, nullptr));
    }
    Type type = function->output.type;
    SCOPED_BUFFER *values = buffer_create(run, a.slots, type_size(type));
    // A vector instruction takes several values in one step.
    constexpr uint64_t INSTRUCTIONS_PER_STEP = 4;
    Split split =
        split_steps(run, a.slots, a.slots * divide_up(function->length, INSTRUCTIONS_PER_STEP));
    bool done = values && each_part(run, split, [&](Part part) {
                    map_part(mapping, &a, &b, part, buffer_data(values));
                });
    return done ? matrix_with_values(run, mapping->a, type, values) : nullptr;
}
