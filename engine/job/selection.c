#include "engine/job/selection.h"

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/indices.h"
#include "engine/ops/ops.h"
#include "engine/ops/pick.h"

/* Fails if the first id that is not a row is a column, to say more than that it is unknown. */
static bool check_names_no_column(Run *run, const Graph *whole, IdList vertices) {
    uint64_t steps = ids_search_steps(whole->row_ids);
    Pacer pacer = {run, 0};
    for (size_t i = 0; i < vertices.count && pacer_continues(&pacer, steps); i++) {
        Id id = vertices.items[i];
        if (ids_find(whole->row_ids, id) == NO_INDEX) {
            return ids_find(whole->col_ids, id) == NO_INDEX ||
                   fail(&run->error, STATUS_UNKNOWN_ID,
                        "`vertices` names %s, which is a column here but not a row; it chooses a "
                        "matrix's rows, and those of a search are its `sources`",
                        id_quote(id).text);
        }
    }
    return !failed(&run->error);
}

static Matrix *keep_vertices(Run *run, const Graph *whole, const Selection *selection) {
    bool by_row = !graph_is_vector(whole);
    bool may_name_column =
        by_row && graph_is_bipartite(whole) && selection->missing == MISSING_ERROR;
    Ids *own = by_row ? whole->row_ids : whole->col_ids;
    SCOPED_IDS *ids = own ? ids_retain(own) : ids_range(run, 0, whole->matrix->cols, false);
    if (!ids || (may_name_column && !check_names_no_column(run, whole, selection->vertices))) {
        return NULL;
    }
    uint32_t count = 0;
    SCOPED_MEMORY uint32_t *indices =
        find_vertices(run, ids, selection->vertices, "vertices", selection->missing, &count);
    if (!indices) {
        return NULL;
    }
    if (run_on_host(run)) {
        IndexSet chosen = {indices, count};
        return (by_row ? pick_rows : pick_entries_of_vector)(run, whole->matrix, chosen);
    }
    /* A device tests every entry, which is quicker than bringing its result over. */
    SCOPED_MATRIX *pattern = pattern_of_indices(run, ids->count, indices, count);
    if (!pattern) {
        return NULL;
    }
    return matrix_filter(run, whole->matrix, &(Filter){.pattern = pattern, .by_row = by_row});
}

static void drop_first(Entries *entries, uint64_t dropped) {
    size_t size = type_size(entries->type);
    entries->count -= dropped;
    memmove(entries->rows, entries->rows + dropped, entries->count * sizeof *entries->rows);
    memmove(entries->cols, entries->cols + dropped, entries->count * sizeof *entries->cols);
    memmove(entries->values, (char *)entries->values + dropped * size, entries->count * size);
}

static bool take_entries(Run *run, Matrix *matrix, const Selection *selection, Entries *entries) {
    const Backend *backend = run->device->backend;
    uint64_t available = min_u64(matrix->entries, selection->top);
    uint64_t first = min_u64(selection->offset, available);
    uint64_t count = min_u64(selection->limit, available - first);
    if (count == 0) {
        return entries_allocate(run, entries, 0, matrix->type);
    }
    /* All of an iso matrix's entries tie, and ties go by id. */
    if (selection->top == NO_LIMIT || matrix_is_iso(matrix)) {
        return backend->entries(run, matrix, first, count, entries);
    }
    if (!backend->top(run, matrix, first + count, selection->ascending, entries)) {
        return false;
    }
    drop_first(entries, first);
    return true;
}

static void *look_up_column(Run *host, Matrix *column, const Entries *entries) {
    View view;
    void *values = matrix_view(host, column, READ_ENTRIES | READ_LOOKUP, &view)
                       ? memory_allocate(host, entries->count, type_size(column->type))
                       : NULL;
    for (uint64_t i = 0; values && i < entries->count; i++) {
        uint64_t slot = view_find(&view, entries->rows[i], entries->cols[i]);
        scalar_store(view_value(&view, slot), values, i);
    }
    return values;
}

static bool look_up_columns(Run *run, const Result *result, Entries *entries) {
    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    for (int i = 0; i < result->column_count; i++) {
        entries->extras[i] = look_up_column(&host, result->columns[i].matrix, entries);
    }
    return run_end_part(&host, run);
}

bool result_select(Run *run, const Result *result, const Selection *selection, Entries *entries) {
    *entries = (Entries){0};
    bool sorts = selection->top != NO_LIMIT || selection->top_per_row != NO_LIMIT;
    if (sorts && result->whole->record) {
        return fail(&run->error, STATUS_INVALID,
                    "records have no order, so `top`, `top_per_row` and `order` cannot rank them; "
                    "take one field with an `apply` job, such as {\"expr\": \"x.%s\"}",
                    result->whole->record->fields[0].name);
    }
    if (sorts && type_is_complex(result->whole->matrix->type)) {
        return fail(
            &run->error, STATUS_INVALID,
            "complex numbers have no order, so `top`, `top_per_row` and `order` cannot rank them");
    }
    SCOPED_MATRIX *matrix = selection->has_vertices ? keep_vertices(run, result->whole, selection)
                                                    : matrix_retain(result->whole->matrix);
    if (selection->top_per_row != NO_LIMIT) {
        matrix_replace(
            &matrix, matrix_top_per_row(run, matrix, selection->top_per_row, selection->ascending));
    }
    bool selected = matrix && take_entries(run, matrix, selection, entries) &&
                    (result->column_count == 0 || look_up_columns(run, result, entries));
    if (!selected) {
        entries_free(entries);
    }
    return selected;
}
