/* From a loader to a graph: direction, repeats, type and storage. */

#include "engine/backend/backend.h"
#include "engine/device/memory.h"
#include "engine/io/loader/loader.h"
#include "engine/matrix/view.h"
#include "engine/ops/settle.h"

static bool choose_direction(Loader *loader, bool *directed) {
    Choice given = loader->options->directed;
    *directed = given == CHOICE_AUTO ? !loader->undirected : given == CHOICE_YES;
    if (loader->bipartite && loader->mirrored) {
        return fail(&loader->run->error, STATUS_INVALID,
                    "a symmetric matrix cannot be `bipartite`: its rows are its columns");
    }
    if (loader->bipartite && !*directed) {
        report_warning(&loader->report,
                       "a bipartite or rectangular graph keeps each edge once, from "
                       "row to column; use `transpose` to go the other way");
        *directed = true;
    }
    return true;
}

static bool counts_repeats(const Loader *loader) {
    return !loader->weighted && loader->options->duplicates == DUPLICATES_SUM;
}

static Type type_of_graph(const Loader *loader) {
    if (loader->type != TYPE_AUTO) {
        return loader->type;
    }
    Type type = counts_repeats(loader) ? TYPE_INT64 : TYPE_BOOL;
    for (size_t i = 0; i < loader->batches.count; i++) {
        const Batch *batch = loader->batches.items[i];
        if (batch->column_count > WEIGHTS && batch->columns[WEIGHTS].type > type) {
            type = batch->columns[WEIGHTS].type;
        }
    }
    return type;
}

/* Takes over a batch's entries, with weights of `type` or none. */
static Triples take_entries(const Loader *loader, Batch *batch, Type type) {
    Column *columns = batch->columns;
    Triples piece = {batch->count, columns[SIDE_ROWS].codes, columns[SIDE_COLS].codes, NULL};
    columns[SIDE_ROWS].codes = columns[SIDE_COLS].codes = NULL;
    if (batch->column_count > WEIGHTS) {
        if (columns[WEIGHTS].schema.type == TYPE_AUTO) {
            batch_settle_numbers(batch, WEIGHTS, type);
        }
        piece.values = columns[WEIGHTS].numbers;
        columns[WEIGHTS].numbers = NULL;
    }
    if (counts_repeats(loader)) {
        Scalar one = scalar_cast(scalar_bool(true), type);
        piece.values = memory_allocate(loader->run, piece.count, type_size(type));
        for (uint64_t entry = 0; piece.values && entry < piece.count; entry++) {
            scalar_store(one, piece.values, entry);
        }
    }
    return piece;
}

static Matrix *build_from_batches(Loader *loader, const BuildShape *shape, BuildReport *built) {
    Run *run = loader->run;
    size_t count = loader->batches.count;
    SCOPED_MEMORY Triples *pieces = memory_zeroed(run, count, sizeof *pieces);
    if (!pieces) {
        return NULL;
    }
#pragma omp parallel for schedule(dynamic) num_threads(run_threads(run, loader_entries(loader)))
    for (size_t i = 0; i < count; i++) {
        if (batch_has_entries(loader->batches.items[i])) {
            pieces[i] = take_entries(loader, loader->batches.items[i], shape->type);
        }
    }
    /* If the run has failed, this only frees the pieces. */
    return matrix_build(run, shape, pieces, count, built);
}

/* Makes u-v and v-u one edge. They must be of equal weight. */
static Matrix *build_undirected(Run *run, Matrix *directed, BuildReport *built) {
    Entries entries = {0};
    if (directed->entries == 0) {
        return matrix_retain(directed);
    }
    if (!run->device->backend->entries(run, directed, 0, directed->entries, &entries)) {
        entries_free(&entries);
        return NULL;
    }
    BuildShape shape = {directed->rows, directed->cols, entries.type, .mirror = true,
                        DUPLICATES_AUTO};
    Triples piece = {entries.count, entries.rows, entries.cols, entries.values};
    uint64_t merged_before = built->merged;
    Matrix *matrix = matrix_build(run, &shape, &piece, 1, built);
    built->merged += merged_before;
    return matrix;
}

/* Says again, by ids, why matrix_build refused an entry's repeats. */
static void name_conflict(const Loader *loader, const BuildShape *shape, Id from, Id to,
                          bool directed, bool are_equal) {
    Error *error = &loader->run->error;
    Status status = error->status;
    const char *arrow = directed ? "->" : "-";
    error_clear(error);
    if (status == STATUS_INVALID) {
        fail(error, status,
             "the weights of the edge %s %s %s add up to more than %s holds; give a "
             "wider `type`",
             id_quote(from).text, arrow, id_quote(to).text, TYPE_NAMES[shape->type]);
    } else if (shape->duplicates == DUPLICATES_ERROR) {
        fail(error, STATUS_INVALID,
             "the edge %s %s %s is given more than once, and `duplicates` is error",
             id_quote(from).text, arrow, id_quote(to).text);
    } else if (are_equal) {
        fail(error, status,
             "the edge %s %s %s is given more than once, with the same weight; set `duplicates` to "
             "sum if each counts, or to first if they are copies",
             id_quote(from).text, arrow, id_quote(to).text);
    } else {
        fail(error, status,
             "the edge %s %s %s is given more than once, with differing weights; set `duplicates` "
             "to sum, %sfirst or last, or give weight=none",
             id_quote(from).text, arrow, id_quote(to).text,
             type_is_complex(shape->type) ? "" : "min, max, ");
    }
}

static Matrix *build_matrix(Loader *loader, const Ids *row_ids, const Ids *col_ids, bool directed) {
    Run *run = loader->run;
    bool by_default = loader->options->duplicates == DUPLICATES_AUTO;
    Duplicates format_rule = loader->weighted ? loader->repeats : DUPLICATES_AUTO;
    /* A format's rule is for repeats of one entry, and must not add u-v to v-u. */
    bool in_two_steps =
        !directed && !loader->mirrored && by_default && format_rule != DUPLICATES_AUTO;
    BuildShape shape = {.rows = row_ids->count,
                        .cols = col_ids->count,
                        .type = type_of_graph(loader),
                        .mirror = loader->mirrored || (!directed && !in_two_steps),
                        .duplicates = by_default ? format_rule : loader->options->duplicates,
                        .repeats_may_count = true,
                        .sums_are_checked = loader->options->is_for_patch};
    if (type_is_complex(shape.type) &&
        (shape.duplicates == DUPLICATES_MIN || shape.duplicates == DUPLICATES_MAX)) {
        fail(&run->error, STATUS_INVALID,
             "complex weights have no %s to keep of an edge's repeats; set `duplicates` to sum, "
             "first, last or error",
             DUPLICATES_NAMES[shape.duplicates]);
        return NULL;
    }
    BuildReport built = {0};
    uint64_t given = loader_entries(loader);
    SCOPED_MATRIX *matrix = build_from_batches(loader, &shape, &built);
    if (built.merged > 0 && by_default && format_rule == DUPLICATES_SUM) {
        report_warning(&loader->report, "repeated entries were summed; `duplicates` chooses "
                                        "another rule");
    }
    if (matrix && in_two_steps) {
        matrix_replace(&matrix, build_undirected(run, matrix, &built));
    }
    if (run->error.status == STATUS_AMBIGUOUS || run->error.status == STATUS_INVALID) {
        name_conflict(loader, &shape, ids_get(row_ids, built.conflict_row),
                      ids_get(col_ids, built.conflict_col), directed, built.conflict_is_equal);
    }
    if (matrix && loader->lists_both_ways && !loader->is_partial && shape.mirror &&
        matrix->entries > given) {
        fail(&run->error, STATUS_BAD_FILE,
             "the format lists each edge from both of its ends, but the file has some from one "
             "alone; give directed=true to load them as they are");
        return NULL;
    }
    report_number(&loader->report, "duplicates", (int64_t)built.merged);
    return matrix
               ? matrix_settle(run, matrix, loader->options->storage, loader->options->wide_offsets)
               : NULL;
}

Graph *loader_finish(Loader *loader) {
    SCOPED_IDS *row_ids = NULL;
    SCOPED_IDS *col_ids = NULL;
    bool directed = true;
    if (!choose_direction(loader, &directed) || !loader_resolve_ids(loader, &row_ids, &col_ids) ||
        !loader_check_ambiguities(loader, row_ids, col_ids) || !loader_settle_zeros(loader)) {
        return NULL;
    }
    if (loader->options->preview) {
        loader_fill_preview(loader, type_of_graph(loader));
    }
    bool has_text = row_ids->kind == IDS_TEXT || col_ids->kind == IDS_TEXT;
    report_text(&loader->report, "id_type", has_text ? "text" : "integer");
    report_flag(&loader->report, "bipartite", loader->bipartite);
    SCOPED_MATRIX *matrix = build_matrix(loader, row_ids, col_ids, directed);
    Graph *graph = graph_create(loader->run, matrix, row_ids, col_ids, directed);
    if (graph) {
        graph->load = loader->report;
    }
    return graph;
}
