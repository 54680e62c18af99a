/* From a loader that holds a whole array to a graph. It has no batches to resolve or to sort. */
#include <inttypes.h>

#include "engine/graph/array_zeros.h"
#include "engine/io/loader/loader.h"
#include "engine/ops/ops.h"
#include "engine/ops/settle.h"

bool loader_check_array_options(const Loader *loader) {
    const LoadOptions *options = loader->options;
    const struct {
        const char *name;
        bool is_given;
    } unusable[] = {
        {"`source`", options->source != NULL},
        {"`target`", options->target != NULL},
        {"`weight`", options->weight != NULL},
        {"first_id=1", options->first_id == 1},
        {"id_type=text", options->id_type == ID_TYPE_TEXT},
        {"distributed=true", options->distributed == CHOICE_YES},
        {"directed=false", options->directed == CHOICE_NO},
    };
    for (size_t i = 0; i < COUNT_OF(unusable); i++) {
        if (unusable[i].is_given) {
            return fail(&loader->run->error, STATUS_INVALID,
                        "the file is a plain array, which loads as a full matrix and takes no %s; "
                        "save a graph with scipy.sparse.save_npz, or as records of row and col",
                        unusable[i].name);
        }
    }
    return true;
}

/* An array is mostly a right operand, so it takes the other graph's columns if they fit. */
static Ids *ids_of_rows(const Loader *loader) {
    const Graph *other = loader->options->ids_from;
    uint32_t rows = loader->array->rows;
    if (!other) {
        return ids_by_position(loader->run, rows);
    }
    if (other->col_ids->count == rows) {
        return ids_retain(other->col_ids);
    }
    if (other->row_ids && other->row_ids->count == rows) {
        return ids_retain(other->row_ids);
    }
    fail(&loader->run->error, STATUS_MISMATCH,
         "the array has %" PRIu32 " rows, but the graph in `ids_from` has %" PRIu32 " vertices",
         rows, other->col_ids->count);
    return NULL;
}

static void fill_preview(Preview *preview, const View *array) {
    preview->weighted = true;
    for (uint64_t slot = 0; slot < array->slots && preview->edge_count < PREVIEW_EDGES; slot++) {
        if (view_present(array, slot)) {
            preview->edges[preview->edge_count++] =
                (PreviewEdge){view_position_holding(array, slot), view_column(array, slot),
                              view_value(array, slot)};
        }
    }
}

static void write_report(Loader *loader, const Ids *row_ids, const Ids *col_ids) {
    const Matrix *array = loader->array;
    LoadReport *report = &loader->report;
    report_text(report, "id_type", row_ids->kind == IDS_TEXT ? "text" : "integer");
    report_flag(report, "bipartite",
                loader->options->bipartite == CHOICE_YES || !ids_equal(row_ids, col_ids));
    if (type_kind(array->type) == TYPE_KIND_INTEGER && array->cols == 2 && array->rows > 2 &&
        !loader->options->ids_from && !type_is_given(loader->options->type)) {
        report_warning(report, "the array was loaded as a matrix of two columns; if its rows are "
                               "edges, send them as records of row and col, or as CSV");
    }
}

Graph *loader_finish_array(Loader *loader) {
    Run *run = loader->run;
    const LoadOptions *options = loader->options;
    SCOPED_IDS *row_ids = ids_of_rows(loader);
    SCOPED_IDS *col_ids = row_ids ? ids_range(run, 0, loader->array->cols, true) : NULL;
    if (!col_ids) {
        return NULL;
    }
    Filter nonzero = {.select = {SELECT_VALUE, COMPARE_NE, scalar_int64(0)}};
    SCOPED_MATRIX *entries = options->zeros == CHOICE_NO
                                 ? matrix_filter(run, loader->array, &nonzero)
                                 : matrix_retain(loader->array);
    View view;
    if (!entries || !matrix_view(run, entries, READ_ENTRIES, &view)) {
        return NULL;
    }
    write_report(loader, row_ids, col_ids);
    if (options->zeros == CHOICE_AUTO && view_has_zero(&view)) {
        report_flag(&loader->report, ARRAY_ZEROS_FACT, true);
    }
    if (options->preview) {
        fill_preview(options->preview, &view);
    }
    SCOPED_MATRIX *settled = matrix_settle(run, entries, options->storage, options->wide_offsets);
    Graph *graph = graph_create(run, settled, row_ids, col_ids, true);
    if (graph) {
        graph->load = loader->report;
    }
    return graph;
}
