#include "engine/project/rows.h"

#include "engine/device/memory.h"
#include "engine/matrix/view.h"
#include "engine/project/text_order.h"

static double place_in(const Ids *dictionary, Id text) {
    uint32_t begin = 0;
    uint32_t end = dictionary->count;
    while (begin < end) {
        uint32_t middle = begin + (end - begin) / 2;
        int order = id_compare(ids_get(dictionary, middle), text);
        if (order == 0) {
            return middle;
        }
        begin = order < 0 ? middle + 1 : begin;
        end = order < 0 ? end : middle;
    }
    return begin - 0.5;
}

/* `sources` has the input's place in the first segment. */
static bool bind_input(Run *run, Graph *graph, const RowFunction *function, RowInput input,
                       RowSource *sources) {
    const Table *table = graph->table;
    char bytes[MAX_EXPRESSION_BYTES];
    Id text = {.text = bytes};
    SCOPED_TEXT_ORDER order = {0};
    if (input.kind == ROW_INPUT_PLACE) {
        text.length = excerpt_unquote(function->expression, input.text, bytes);
    } else if (input.kind == ROW_INPUT_RANK &&
               !text_order_open(run, graph, input.column, input.other, &order)) {
        return false;
    }
    for (int segment = 0; segment < table->segment_count; segment++) {
        RowSource *source = &sources[(size_t)segment * function->input_count];
        const TableColumn *column = &table->segments[segment].columns[input.column];
        View view;
        if (input.kind == ROW_INPUT_NUMBER) {
            source->is_row_number = true;
        } else if (input.kind == ROW_INPUT_PLACE) {
            source->constant = scalar_fp64(place_in(column->dictionary, text));
        } else if (!matrix_view(run, column->values, READ_ENTRIES, &view)) {
            return false;
        } else if (input.kind == ROW_INPUT_PRESENCE) {
            *source = (RowSource){.values = view.bitmap, .constant = scalar_bool(true)};
        } else {
            *source = (RowSource){.values = view.values, .present = view.bitmap};
            source->ranks = order.ranks ? text_order_ranks(&order, segment, input.column) : NULL;
        }
    }
    return true;
}

typedef struct {
    BoundFunction bound;
    uint64_t *segment_starts;
    RowSource *sources;
} RowBinding;

static void binding_free(RowBinding *binding) {
    memory_free(binding->segment_starts);
    memory_free(binding->sources);
}

static bool bind_function(Run *run, Graph *graph, const RowFunction *function,
                          RowBinding *binding) {
    const Table *table = graph->table;
    uint64_t segments = (uint64_t)table->segment_count;
    uint64_t *starts = binding->segment_starts = memory_zeroed(run, segments + 1, sizeof *starts);
    binding->sources = memory_zeroed(run, segments * function->input_count, sizeof(RowSource));
    if (!starts || !binding->sources) {
        return false;
    }
    for (uint64_t segment = 0; segment < segments; segment++) {
        starts[segment + 1] = starts[segment] + table->segments[segment].rows;
    }
    for (int i = 0; i < function->input_count; i++) {
        if (!bind_input(run, graph, function, function->inputs[i], binding->sources + i)) {
            return false;
        }
    }
    binding->bound = (BoundFunction){&function->function, function->input_count,
                                     table->segment_count, starts, binding->sources};
    return run_continues(run);
}

bool rows_evaluate(Run *run, Graph *graph, const RowFunction *function, RowList rows,
                   uint64_t *words) {
    CLEANUP(binding_free) RowBinding binding = {0};
    return rows.count == 0 || (bind_function(run, graph, function, &binding) &&
                               RUN_STEP(evaluate_rows, run, &binding.bound, rows, words));
}

bool rows_keep(Run *run, Graph *graph, const RowFunction *function, RowList *rows) {
    CLEANUP(binding_free) RowBinding binding = {0};
    return rows->count == 0 || row_function_is_true(function) ||
           (bind_function(run, graph, function, &binding) &&
            RUN_STEP(keep_rows, run, &binding.bound, rows));
}
