/* The next version of a graph. Its counts are worked out at once, and its arrays where and when
 * they are read: see revision.h. */
#include "engine/graph/patch.h"

#include <stdlib.h>

#include "engine/graph/array_zeros.h"
#include "engine/graph/edits.h"
#include "engine/graph/revision.h"
#include "engine/ops/settle.h"

static int compare_edits(const void *left, const void *right) {
    const Edit *a = left;
    const Edit *b = right;
    uint64_t a_key = entry_key(a->row, a->col);
    uint64_t b_key = entry_key(b->row, b->col);
    return (a_key > b_key) - (a_key < b_key);
}

static bool edits_are_mirrored(const DeltaView *edits, Type type) {
    for (uint64_t i = 0; i < edits->count; i++) {
        const Edit *edit = &edits->edits[i];
        const Edit *mirror = bsearch(&(Edit){.row = edit->col, .col = edit->row}, edits->edits,
                                     edits->count, sizeof *mirror, compare_edits);
        if (!mirror || mirror->has_entry != edit->has_entry ||
            !scalar_same_bits(scalar_load(type, edits->values, mirror - edits->edits),
                              scalar_load(type, edits->values, i))) {
            return false;
        }
    }
    return true;
}

static bool needs_values(const Matrix *old, const DeltaView *edits) {
    bool needs = !matrix_is_iso(old);
    size_t size = type_size(old->type);
    const char *values = edits->values;
    /* Values that each equal the next are all the same, and one comparison tells. */
    bool are_alike =
        !needs && edits->count > 0 && memcmp(values, values + size, (edits->count - 1) * size) == 0;
    if (are_alike && scalar_same_bits(scalar_load(old->type, values, 0), old->iso_value)) {
        return false;
    }
    for (uint64_t i = 0; !needs && i < edits->count; i++) {
        needs = edits->edits[i].has_entry &&
                !scalar_same_bits(scalar_load(old->type, values, i), old->iso_value);
    }
    return needs;
}

static bool has_forced_width(const Matrix *matrix) {
    return matrix->wide_offsets && matrix->entries <= UINT32_MAX;
}

static DeltaOrigin origin_of(const Matrix *old) {
    DeltaOrigin origin = {old->rows, old->cols, old->entries, old->wide_offsets, old->iso_value};
    origin.iso_value.type = old->type;
    return origin;
}

/* With its components deferred. */
static Matrix *next_matrix(Run *run, const Graph *graph, const Matrix *old, const Edits *edits,
                           Revision *revision) {
    const DeltaView *view = &edits->delta->host;
    SCOPED_MATRIX *next = matrix_create(run, FORMAT_SPARSE, old->type, edits->rows.ids->count,
                                        edits->cols.ids->count);
    if (!next) {
        return NULL;
    }
    next->entries = old->entries + view->edits[view->count].shift;
    next->iso_value = old->iso_value;
    next->wide_offsets = has_forced_width(old) || next->entries > UINT32_MAX;
    next->symmetric = graph->matrix->symmetric && !graph_is_bipartite(graph) &&
                      !graph_is_part(graph) &&
                      (!graph->directed || edits_are_mirrored(view, old->type));
    return revision_finish(run, revision, edits->delta, needs_values(old, view), next)
               ? matrix_retain(next)
               : NULL;
}

/* Storage that was forced stays so, but for full, which a removal would make impossible. */
static Format next_format(const Matrix *before, const Matrix *next) {
    bool is_forced = before->format != matrix_best_format(before) && before->format != FORMAT_FULL;
    return is_forced ? before->format : matrix_best_format(next);
}

/* If the host is short of room, it is better to refuse the patch than the jobs that follow it. */
static bool may_stay_unmerged(const Engine *engine, const Matrix *before, const Matrix *next,
                              Revision *revision) {
    uint64_t used = __atomic_load_n(&engine->host.used, __ATOMIC_RELAXED);
    return before->format == FORMAT_SPARSE && next_format(before, next) == FORMAT_SPARSE &&
           !revision_is_due(revision) && !engine->unified_device &&
           used + matrix_bytes(next) <= engine->host.budget;
}

/* The edits mostly tell what graph_create would read the whole matrix for. */
static Graph *next_graph(Run *run, const Graph *before, const Edits *edits, Matrix *matrix) {
    Ids *rows = edits->rows.ids;
    Ids *cols = edits->cols.ids;
    bool has_diagonal = ids_equal(rows, cols);
    bool has_grown = rows != before->row_ids || cols != before->col_ids;
    if (has_diagonal && has_grown && graph_is_bipartite(before)) {
        return graph_create(run, matrix, rows, cols, before->directed);
    }
    uint64_t loops = has_diagonal ? before->self_loops + edits->loops_gained : 0;
    matrix->loop_free = has_diagonal && loops == 0;
    Graph *graph = graph_keep(run, matrix, rows, cols);
    if (graph) {
        graph->directed = before->directed;
        graph->self_loops = loops;
    }
    return graph;
}

static LoadReport next_report(const Graph *graph, const Change *change, const Edits *edits) {
    LoadReport report = graph->load;
    if (graph_is_bipartite(graph)) {
        report_flag(&report, "bipartite", true); /* The sides may now have the same ids. */
    }
    report_number(&report, ADDED_FACT, (int64_t)edits->added);
    report_number(&report, REMOVED_FACT, (int64_t)edits->removed);
    const LoadReport *file = change->added ? &change->added->load : NULL;
    if (file && report_find(file, "format")) {
        memcpy(report.warnings, file->warnings, sizeof report.warnings);
        report.warning_count = file->warning_count;
    }
    return report;
}

/* A part sees only its own edits, so it judges the whole's symmetry by the change. */
static bool place_part(Run *run, const Graph *before, const Change *change, const Edits *edits,
                       Graph *next) {
    next->place = before->place;
    next->place.rows = edits->own_rows;
    next->place.is_symmetric = before->place.is_symmetric && !graph_is_bipartite(before) &&
                               (!change->added || graph_is_mirrored(run, change->added)) &&
                               (!change->removed || graph_is_mirrored(run, change->removed));
    next->stored_set = before->stored_set;
    return !failed(&run->error);
}

Graph *graph_patch(Run *run, const Graph *graph, const Change *change) {
    SCOPED_PINS(run); /* A run that replays many changes must not keep every version. */
    Matrix *before = graph->matrix;
    SCOPED_MATRIX *old = format_is_dense(before->format)
                             ? matrix_settle(run, before, FORMAT_SPARSE, false)
                             : matrix_retain(before);
    SCOPED_REVISION *revision =
        old && matrix_share(run, old) ? revision_begin(run, old, graph->revision) : NULL;
    if (!revision) {
        return NULL;
    }
    CLEANUP(edits_free) Edits edits = {0};
    DeltaSearch search = revision_search(revision);
    SCOPED_MATRIX *matrix = edits_of_change(run, graph, change, origin_of(old), &search, &edits)
                                ? next_matrix(run, graph, old, &edits, revision)
                                : NULL;
    if (matrix && !may_stay_unmerged(run->engine, before, matrix, revision)) {
        matrix_replace(&matrix, matrix_settle(run, matrix, next_format(before, matrix),
                                              has_forced_width(before)));
    }
    SCOPED_GRAPH *next = matrix ? next_graph(run, graph, &edits, matrix) : NULL;
    if (!next) {
        return NULL;
    }
    next->revision = format_is_dense(matrix->format) ? NULL : revision_retain(revision);
    next->first_stamp = graph_first_stamp(graph);
    next->load = next_report(graph, change, &edits);
    bool is_done = graph_is_part(graph) ? place_part(run, graph, change, &edits, next)
                                        : graph_inherit_array_zeros(run, next, graph);
    return is_done ? graph_retain(next) : NULL;
}

void graph_merge_if_there_is_room(Engine *engine, const Graph *graph) {
    Run run;
    run_begin_on_host(&run, engine);
    matrix_view(&run, graph->matrix, READ_ENTRIES, &(View){0});
    run_end(&run);
}
