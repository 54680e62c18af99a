#include "daemon/service/part_counts.h"

#include "daemon/cluster/graphs.h"
#include "engine/comm/exchange.h"
#include "engine/device/memory.h"
#include "engine/matrix/distribution.h"
#include "engine/ops/ops.h"

static void profile_parts(Run *run, const TaskInput *input) {
    Profile *whole = input->context;
    SCOPED_GRAPH *graph = cluster_find(run, *(const uint64_t *)input->message);
    SCOPED_MEMORY Profile *own = graph ? matrix_profile(run, matrix_part(graph->matrix)) : NULL;
    SCOPED_RECEIVED all = {0};
    if (!own || !exchange_gather(run, LEADER, (Bytes){own, sizeof *own}, &all) || !whole) {
        return;
    }
    *whole = *own;
    for (int process = 1; process < cluster_size(); process++) {
        profile_add_part(whole, received_from(&all, process).data);
    }
}

const ClusterTask PROFILE_TASK = {"profile", profile_parts};

Profile *graph_profile(Run *run, const Graph *graph) {
    if (!matrix_is_distributed(graph->matrix)) {
        return matrix_profile(run, graph->matrix);
    }
    Profile *profile = memory_allocate(run, 1, sizeof *profile);
    if (profile &&
        !cluster_run(run, &PROFILE_TASK, &graph->cluster_key, sizeof graph->cluster_key, profile)) {
        memory_free(profile);
        return NULL;
    }
    return profile;
}

typedef struct {
    uint64_t graph_key;
    bool by_col;
} LengthsOrder;

static uint32_t line_count(const Matrix *matrix, bool by_col) {
    return by_col ? matrix->cols : matrix->rows;
}

/* In a part, whose format is compressed. No line has 2^32 entries. */
static uint32_t *count_in_lines(Run *run, Matrix *part, bool by_col) {
    View view;
    uint32_t *counts = matrix_view(run, part, by_col ? READ_PATTERN : READ_ROWS, &view)
                           ? memory_zeroed(run, line_count(part, by_col), sizeof *counts)
                           : NULL;
    for (uint64_t slot = 0; counts && by_col && slot < view.slots; slot++) {
        counts[view.indices[slot]]++;
    }
    for (uint32_t position = 0; counts && !by_col && position < view.stored_rows; position++) {
        counts[view_row_at(&view, position)] = view_row_length(&view, position);
    }
    return counts;
}

static void add_line_lengths(Run *run, const TaskInput *input) {
    const LengthsOrder *order = input->message;
    int64_t *lengths = input->context;
    SCOPED_GRAPH *graph = cluster_find(run, order->graph_key);
    SCOPED_MEMORY uint32_t *counts =
        graph ? count_in_lines(run, matrix_part(graph->matrix), order->by_col) : NULL;
    uint32_t lines = counts ? line_count(graph->matrix, order->by_col) : 0;
    for (int process = 0; counts && process < cluster_size(); process++) {
        Bytes sends[MAX_PROCESSES] = {0};
        Bytes receives[MAX_PROCESSES] = {0};
        Bytes all = {counts, lines * sizeof *counts};
        sends[LEADER] = process == cluster_rank() ? all : (Bytes){0};
        receives[process] = lengths ? all : (Bytes){0};
        if (process != LEADER && !exchange_in_place(run, sends, receives)) {
            return;
        }
        for (uint32_t line = 0; lengths && line < lines; line++) {
            lengths[line] = counts[line] + (process == LEADER ? 0 : lengths[line]);
        }
    }
}

const ClusterTask LINE_LENGTHS_TASK = {"line lengths", add_line_lengths};

Matrix *graph_line_lengths(Run *run, const Graph *graph, bool by_col) {
    if (!matrix_is_distributed(graph->matrix)) {
        SCOPED_MATRIX *pattern = matrix_pattern(run, graph->matrix);
        SCOPED_MATRIX *lines = by_col ? matrix_transpose(run, pattern) : matrix_retain(pattern);
        return matrix_row_lengths(run, lines);
    }
    LengthsOrder order = {graph->cluster_key, by_col};
    SCOPED_MATRIX *lengths = vector_create(run, TYPE_INT64, line_count(graph->matrix, by_col));
    return lengths && cluster_run(run, &LINE_LENGTHS_TASK, &order, sizeof order, values_of(lengths))
               ? matrix_retain(lengths)
               : NULL;
}
