/* Sending rows between ranks. They go through the hosts, as a list of the rows that have entries,
 * their lengths, and the entries, which arrive straight in the result's arrays. */
#include "engine/comm/exchange.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/build.h"
#include "engine/ops/distributed.h"
#include "engine/ops/distributed_content.h"
#include "engine/ops/ops.h"

static Run *host_of(Run *run) {
    return run_on_host(run) ? run : run->host;
}

static Matrix *copy_on_host(Run *run, Matrix *matrix) {
    if (!matrix || run_on_host(run) || matrix_is_on_host(matrix)) {
        return matrix_retain(matrix);
    }
    SCOPED_MATRIX *copy = matrix_alias(run->host, matrix);
    for (int i = 0; copy && i < COMPONENT_COUNT; i++) {
        Buffer *component = matrix->components[i];
        if (component) {
            void *bytes = buffer_copy_out(run, component);
            SCOPED_BUFFER *adopted =
                bytes ? buffer_adopt(run->host, bytes, buffer_bytes(component), 1) : NULL;
            if (!adopted) {
                return NULL;
            }
            matrix_set_component(copy, i, adopted);
        }
    }
    return matrix_retain(copy);
}

/* Of a matrix that is private to the host. */
static Matrix *copy_on_device(Run *run, Matrix *matrix) {
    if (!matrix || run_on_host(run)) {
        return matrix_retain(matrix);
    }
    SCOPED_MATRIX *copy = matrix_alias(run, matrix);
    for (int i = 0; copy && i < COMPONENT_COUNT; i++) {
        Buffer *component = matrix->components[i];
        if (component) {
            SCOPED_BUFFER *uploaded =
                buffer_from_host(run, buffer_data(component), buffer_bytes(component), 1);
            matrix_set_component(copy, i, uploaded);
        }
    }
    return run_wait(run) && !failed(&run->error) ? matrix_retain(copy) : NULL;
}

/* Rows with entries. Those of one rank ascend. */
typedef struct {
    uint64_t count;
    uint32_t *rows;
    uint32_t *lengths;
} RowRuns;

static bool row_runs_allocate(Run *host, RowRuns *runs, uint64_t count) {
    runs->count = count;
    runs->rows = memory_allocate(host, count, sizeof *runs->rows);
    runs->lengths = memory_allocate(host, count, sizeof *runs->lengths);
    return runs->rows && runs->lengths;
}

static void row_runs_free(RowRuns *runs) {
    memory_free(runs->rows);
    memory_free(runs->lengths);
}

#define SCOPED_ROW_RUNS CLEANUP(row_runs_free) RowRuns

static bool list_runs(Run *host, const View *view, RowRuns *runs) {
    uint64_t count = 0;
    for (uint32_t position = 0; position < view->stored_rows; position++) {
        count += view_row_length(view, position) > 0;
    }
    if (!row_runs_allocate(host, runs, count)) {
        return false;
    }
    for (uint32_t position = 0, next = 0; next < count; position++) {
        uint64_t length = view_row_length(view, position);
        if (length > 0) {
            runs->rows[next] = view_row_at(view, position);
            runs->lengths[next++] = (uint32_t)length;
        }
    }
    return true;
}

static uint64_t first_slot_from(const View *view, uint32_t row) {
    bool is_listed = view->format == FORMAT_HYPERSPARSE;
    return view_offset(view, is_listed ? lower_bound_u32(view->row_list, 0, view->stored_rows, row)
                                       : row);
}

/* Which items of an array go to each rank, and where each rank's arrive. */
typedef struct {
    Span sent[MAX_DEVICES];
    uint64_t starts[MAX_DEVICES + 1];
} Routes;

static bool agree_on_routes(Run *run, Routes *routes) {
    Span all[MAX_DEVICES][MAX_DEVICES];
    if (!comm_exchange(run, routes->sent, all, sizeof routes->sent)) {
        return false;
    }
    for (int other = 0; other < run->comm->size; other++) {
        Span items = all[other][run->comm->rank];
        routes->starts[other + 1] = routes->starts[other] + items.end - items.begin;
    }
    return true;
}

static Bytes bytes_of(const void *array, Span items, size_t size) {
    uint64_t length = (items.end - items.begin) * size;
    return (Bytes){length > 0 ? (char *)array + items.begin * size : NULL, length};
}

static bool send_items(Run *run, const Routes *routes, const void *from, void *to, size_t size) {
    Bytes sends[MAX_DEVICES] = {0};
    Bytes receives[MAX_DEVICES] = {0};
    for (int other = 0; other < run->comm->size; other++) {
        sends[other] = bytes_of(from, routes->sent[other], size);
        receives[other] =
            bytes_of(to, (Span){routes->starts[other], routes->starts[other + 1]}, size);
    }
    return exchange_in_place(run, sends, receives);
}

static bool send_values(Run *run, const Routes *routes, const View *view, void *to) {
    size_t size = type_size(view->type);
    if (view->values) {
        return send_items(run, routes, view->values, to, size);
    }
    SCOPED_MEMORY void *repeated = memory_allocate(run, view->slots, size);
    Pacer pacer = {run, 0};
    for (uint64_t slot = 0; repeated && slot < view->slots && pacer_continues(&pacer, 1); slot++) {
        value_copy(repeated, slot, &view->iso_value.as, 0, size);
    }
    return !failed(&run->error) && send_items(run, routes, repeated, to, size);
}

/* Lists the distinct rows in order, and finds each run's first slot in that order. Returns whether
 * any run has to move. */
static bool merge_runs(Run *host, const RowRuns *runs, const Routes *routes, int ranks,
                       RowIndex *index, uint64_t *places) {
    uint64_t next[MAX_DEVICES];
    memcpy(next, routes->starts, sizeof next);
    bool moves = false;
    uint64_t slot = 0;
    index->count = 0;
    Pacer pacer = {host, 0};
    for (uint64_t merged = 0; merged < runs->count && pacer_continues(&pacer, (uint64_t)ranks);
         merged++) {
        int least = -1;
        for (int rank = 0; rank < ranks; rank++) {
            if (next[rank] < routes->starts[rank + 1] &&
                (least < 0 || runs->rows[next[rank]] < runs->rows[next[least]])) {
                least = rank;
            }
        }
        uint64_t chosen = least < 0 ? merged : next[least]++;
        if (index->count == 0 || index->rows[index->count - 1] != runs->rows[chosen]) {
            index->rows[index->count] = runs->rows[chosen];
            index->starts[index->count++] = slot;
        }
        moves |= chosen != merged;
        places[chosen] = slot;
        slot += runs->lengths[chosen];
    }
    return moves;
}

static bool move_runs(Run *host, Matrix *matrix, Component component, size_t size,
                      const RowRuns *runs, const uint64_t *places) {
    SCOPED_BUFFER *arrived = buffer_retain(matrix->components[component]);
    if (!arrived) {
        return true;
    }
    const char *from = buffer_data(arrived);
    char *to = matrix_allocate(host, matrix, component, matrix->entries, size);
    Pacer pacer = {host, 0};
    for (uint64_t i = 0; to && i < runs->count && pacer_continues(&pacer, runs->lengths[i]); i++) {
        memcpy(to + places[i] * size, from, runs->lengths[i] * size);
        from += runs->lengths[i] * size;
    }
    return !failed(&host->error);
}

static bool arrange_rows(Run *host, Matrix *matrix, const RowRuns *runs, const Routes *routes,
                         int ranks) {
    SCOPED_ROW_INDEX index = {0};
    SCOPED_MEMORY uint64_t *places = memory_allocate(host, runs->count, sizeof *places);
    if (!places ||
        !row_index_allocate(host, &index, (uint32_t)min_u64(runs->count, matrix->rows))) {
        return false;
    }
    bool moves = merge_runs(host, runs, routes, ranks, &index, places);
    if (failed(&host->error)) {
        return false;
    }
    if (moves &&
        !(move_runs(host, matrix, COMPONENT_INDICES, sizeof(uint32_t), runs, places) &&
          move_runs(host, matrix, COMPONENT_VALUES, type_size(matrix->type), runs, places))) {
        return false;
    }
    if (prefers_hypersparse(matrix->rows, matrix->entries)) {
        matrix->format = FORMAT_HYPERSPARSE;
    }
    return matrix_set_rows(host, matrix, &index, false);
}

static Matrix *exchange_on_host(Run *run, Matrix *own, const Span *wanted) {
    Run *host = host_of(run);
    int ranks = run->comm->size;
    View view;
    SCOPED_ROW_RUNS runs = {0};
    if (!own || !matrix_view(host, own, READ_ENTRIES, &view) || !list_runs(host, &view, &runs)) {
        return NULL;
    }
    Routes by_row = {0};
    Routes by_slot = {0};
    for (int other = 0; other < ranks; other++) {
        uint32_t begin = (uint32_t)wanted[other].begin;
        uint32_t end = (uint32_t)wanted[other].end;
        by_row.sent[other] = (Span){lower_bound_u32(runs.rows, 0, runs.count, begin),
                                    lower_bound_u32(runs.rows, 0, runs.count, end)};
        by_slot.sent[other] = (Span){first_slot_from(&view, begin), first_slot_from(&view, end)};
    }
    Holding holding = holding_of(own);
    Holding holdings[MAX_DEVICES];
    Content content;
    SCOPED_ROW_RUNS arrived = {0};
    SCOPED_DRAFT draft = {0};
    bool done = comm_exchange(run, &holding, holdings, sizeof holding) &&
                joint_content(run, holdings, ranks, &content) && agree_on_routes(run, &by_row) &&
                agree_on_routes(run, &by_slot) &&
                draft_entries(host, &draft, own->rows, own->cols, by_slot.starts[ranks], content) &&
                row_runs_allocate(host, &arrived, by_row.starts[ranks]) &&
                send_items(run, &by_row, runs.rows, arrived.rows, sizeof(uint32_t)) &&
                send_items(run, &by_row, runs.lengths, arrived.lengths, sizeof(uint32_t)) &&
                send_items(run, &by_slot, view.indices, draft.indices, sizeof(uint32_t)) &&
                (!content.valued || send_values(run, &by_slot, &view, draft.values)) &&
                arrange_rows(host, draft.matrix, &arrived, &by_row, ranks);
    return done ? draft_finish(&draft) : NULL;
}

static Matrix *compressed_on_host(Run *run, Matrix *matrix) {
    SCOPED_MATRIX *compressed = matrix_as_compressed(run, matrix);
    return copy_on_host(run, compressed);
}

static Matrix *exchange_to_device(Run *run, Matrix *on_host, const Span *wanted) {
    SCOPED_MATRIX *arrived = exchange_on_host(run, on_host, wanted);
    return run_take_error(run, &run->host->error) ? copy_on_device(run, arrived) : NULL;
}

Matrix *matrix_exchange_rows(Run *run, Matrix *own, const Span *wanted) {
    SCOPED_MATRIX *on_host = compressed_on_host(run, own);
    return exchange_to_device(run, on_host, wanted);
}

Matrix *matrix_all_gather(Run *run, Matrix *own) {
    Span wanted[MAX_DEVICES] = {0};
    for (int rank = 0; own && rank < run->comm->size; rank++) {
        wanted[rank].end = own->rows;
    }
    return matrix_exchange_rows(run, own, wanted);
}

static void list_parts(const RowCuts *cuts, Span *rows) {
    for (int i = 0; i < cuts->count; i++) {
        rows[i] = cuts_rows(cuts, i);
    }
}

Matrix *matrix_deal_rows(Run *run, Matrix *own, const RowCuts *cuts) {
    Span wanted[MAX_DEVICES] = {0};
    list_parts(cuts, wanted);
    return matrix_exchange_rows(run, own, wanted);
}

enum { CUT_PLACES = 4096 };

static uint32_t row_at_place(uint32_t rows, uint64_t place) {
    return (uint32_t)(rows * place / CUT_PLACES);
}

/* Each rank counts its entries above some evenly spaced rows, and the cuts are among those. */
static bool choose_even_cuts(Run *run, Matrix *on_host, RowCuts *cuts) {
    int ranks = run->comm->size;
    View view;
    SCOPED_MEMORY uint64_t *above = memory_allocate(run, CUT_PLACES + 1, sizeof *above);
    if (!on_host || !above || !matrix_view(host_of(run), on_host, READ_ROWS, &view)) {
        return false;
    }
    for (uint64_t place = 0; place <= CUT_PLACES; place++) {
        above[place] = first_slot_from(&view, row_at_place(view.rows, place));
    }
    SCOPED_RECEIVED all = {0};
    if (!exchange_all_gather(run, (Bytes){above, (CUT_PLACES + 1) * sizeof *above}, &all)) {
        return false;
    }
    memset(above, 0, (CUT_PLACES + 1) * sizeof *above);
    for (int rank = 0; rank < ranks; rank++) {
        const uint64_t *theirs = received_from(&all, rank).data;
        for (uint64_t place = 0; place <= CUT_PLACES; place++) {
            above[place] += theirs[place];
        }
    }
    *cuts = (RowCuts){.count = ranks};
    for (int rank = 1; rank < ranks; rank++) {
        uint64_t place = lower_bound_u64(above, 0, CUT_PLACES, above[CUT_PLACES] * rank / ranks);
        cuts->first_rows[rank] = row_at_place(view.rows, place);
    }
    cuts->first_rows[ranks] = view.rows;
    return true;
}

Matrix *matrix_distribute_evenly(Run *run, Matrix *own) {
    SCOPED_MATRIX *on_host = compressed_on_host(run, own);
    RowCuts cuts = {0};
    Span wanted[MAX_DEVICES] = {0};
    if (!choose_even_cuts(run, on_host, &cuts)) {
        run_take_error(run, &run->host->error);
        return NULL;
    }
    list_parts(&cuts, wanted);
    SCOPED_MATRIX *part = exchange_to_device(run, on_host, wanted);
    return matrix_distribute(run, part, &cuts, false);
}
