#include "engine/graph/parts.h"

#include "engine/graph/change.h"
#include "engine/graph/distributed.h"
#include "engine/ops/distributed_content.h"
#include "engine/ops/ops.h"
#include "engine/ops/settle.h"

static EditCounts edits_in(const LoadReport *report) {
    const LoadFact *added = report_find(report, ADDED_FACT);
    const LoadFact *removed = report_find(report, REMOVED_FACT);
    return (EditCounts){added ? added->number : 0, removed ? removed->number : 0};
}

void report_set_edits(LoadReport *report, EditCounts counts) {
    if (report_find(report, ADDED_FACT)) {
        report_number(report, ADDED_FACT, (int64_t)counts.added);
    }
    if (report_find(report, REMOVED_FACT)) {
        report_number(report, REMOVED_FACT, (int64_t)counts.removed);
    }
}

Graph *graph_of_own_parts(Run *run, Graph *part) {
    typedef struct {
        uint32_t end_row;
        EditCounts edits;
    } Share;

    Share all[MAX_DEVICES];
    if (!part || !comm_exchange(run, &(Share){part->place.rows.end, edits_in(&part->load)}, all,
                                sizeof *all)) {
        return NULL;
    }
    RowCuts cuts = {.count = run->comm->size};
    EditCounts edits = {0};
    for (int i = 0; i < cuts.count; i++) {
        cuts.first_rows[i + 1] = all[i].end_row;
        edits.added += all[i].edits.added;
        edits.removed += all[i].edits.removed;
    }
    Graph *graph = graph_distribute(run, part, &cuts, part->place.is_symmetric);
    if (graph) {
        report_set_edits(&graph->load, edits);
    }
    return graph;
}

void held_parts_release(HeldParts *held) {
    while (held->count > 0) {
        graph_release(held->parts[--held->count]);
    }
}

static Graph *described_as(Run *run, Matrix *matrix, const Graph *outline) {
    SCOPED_GRAPH *graph = graph_keep(run, matrix, outline->row_ids, outline->col_ids);
    return graph && graph_copy_description(run, graph, outline) ? graph_retain(graph) : NULL;
}

Graph *graph_outline(Run *run, const Graph *first) {
    const Matrix *like = first->matrix;
    SCOPED_MATRIX *empty = matrix_empty(run, like->type, like->rows, like->cols);
    if (empty) {
        empty->symmetric = first->place.is_symmetric;
    }
    Graph *outline = described_as(run, empty, first);
    if (outline) {
        outline->self_loops = 0;
    }
    return outline;
}

/* Some parts as one. */
typedef struct {
    Matrix *matrix; /* Private. */
    uint64_t self_loops;
    EditCounts edits;
} Union;

static void union_release(Union *joined) {
    matrix_release(joined->matrix);
}

static bool copy_part(Run *run, Matrix *part, Draft *draft, RowIndex *index, uint64_t *filled) {
    SCOPED_PINS(run);
    SCOPED_MATRIX *compressed = matrix_as_compressed(run, part);
    View view;
    if (!compressed || !matrix_view(run, compressed, READ_ENTRIES, &view)) {
        return false;
    }
    for (uint32_t position = 0; position < view.stored_rows; position++) {
        if (view_row_length(&view, position) > 0) {
            index->rows[index->count] = view_row_at(&view, position);
            index->starts[index->count++] = *filled + view_offset(&view, position);
        }
    }
    size_t size = type_size(view.type);
    for (uint64_t slot = 0; slot < view.slots; slot++, ++*filled) {
        draft->indices[*filled] = view.indices[slot];
        if (draft->values) {
            value_copy(draft->values, *filled, view.values ? view.values : &view.iso_value.as,
                       view.values ? slot : 0, size);
        }
    }
    return run_continues(run);
}

static bool unite(Run *run, const Matrix *shape, HeldParts *held, Union *joined) {
    Holding holdings[MAX_DEVICES + 1] = {holding_of(shape)};
    uint64_t entries = 0;
    uint64_t rows = 0;
    for (int i = 0; i < held->count; i++) {
        const Graph *part = held->parts[i];
        holdings[i + 1] = holding_of(part->matrix);
        entries += part->matrix->entries;
        rows += min_u64(part->place.rows.end - part->place.rows.begin, part->matrix->entries);
        joined->self_loops += part->self_loops;
        joined->edits.added += edits_in(&part->load).added;
        joined->edits.removed += edits_in(&part->load).removed;
    }
    Content content;
    SCOPED_DRAFT draft = {0};
    SCOPED_ROW_INDEX index = {0};
    bool done = joint_content(run, holdings, held->count + 1, &content) &&
                draft_entries(run, &draft, shape->rows, shape->cols, entries, content) &&
                row_index_allocate(run, &index, (uint32_t)rows);
    index.count = 0;
    uint64_t filled = 0;
    for (int i = 0; done && i < held->count; i++) {
        done = copy_part(run, held->parts[i]->matrix, &draft, &index, &filled);
    }
    held_parts_release(held);
    if (!done) {
        return false;
    }
    if (prefers_hypersparse(shape->rows, entries)) {
        draft.matrix->format = FORMAT_HYPERSPARSE;
    }
    return matrix_set_rows(run, draft.matrix, &index, false) &&
           (joined->matrix = draft_finish(&draft));
}

static bool has_diagonal(const Graph *graph) {
    return ids_equal(graph->row_ids, graph->col_ids);
}

Graph *graph_of_all_parts(Run *run, const Graph *outline, HeldParts *held) {
    CLEANUP(union_release) Union joined = {0};
    if (!unite(run, outline->matrix, held, &joined)) {
        return NULL;
    }
    joined.matrix->symmetric = outline->matrix->symmetric;
    joined.matrix->loop_free = has_diagonal(outline) && joined.self_loops == 0;
    Graph *graph = described_as(run, joined.matrix, outline);
    if (graph) {
        graph->self_loops = joined.self_loops;
        report_set_edits(&graph->load, joined.edits);
    }
    return graph;
}

static uint64_t entries_before(const View *view, uint32_t row) {
    bool is_listed = view->format == FORMAT_HYPERSPARSE;
    return view_offset(view, is_listed ? lower_bound_u32(view->row_list, 0, view->stored_rows, row)
                                       : row);
}

/* Bisects the rows for all the cuts at once, in at most 32 meetings. */
static bool cut_evenly(Run *run, Matrix *own, RowCuts *cuts) {
    View view;
    uint64_t entries = 0;
    if (!matrix_view(run, own, READ_ROWS, &view) || !comm_sum(run, own->entries, &entries, NULL)) {
        return false;
    }
    *cuts = (RowCuts){.count = run->comm->size};
    for (uint32_t step = 1U << 30; step > 0; step /= 2) {
        if (step > view.rows) {
            continue;
        }
        uint64_t before[MAX_DEVICES] = {0};
        uint64_t all[MAX_DEVICES][MAX_DEVICES];
        for (int cut = 1; cut < cuts->count; cut++) {
            before[cut] = entries_before(&view, min_u64(cuts->first_rows[cut] + step, view.rows));
        }
        if (!comm_exchange(run, before, all, sizeof before)) {
            return false;
        }
        for (int cut = 1; cut < cuts->count; cut++) {
            uint64_t total = 0;
            for (int rank = 0; rank < cuts->count; rank++) {
                total += all[rank][cut];
            }
            if (total <= entries * cut / cuts->count) {
                cuts->first_rows[cut] = min_u64(cuts->first_rows[cut] + step, view.rows);
            }
        }
    }
    cuts->first_rows[cuts->count] = view.rows;
    return true;
}

Graph *graph_regroup(Run *run, const Graph *outline, HeldParts *held) {
    CLEANUP(union_release) Union joined = {0};
    RowCuts cuts;
    if (!unite(run, outline->matrix, held, &joined) || !cut_evenly(run, joined.matrix, &cuts) ||
        !matrix_replace(&joined.matrix, matrix_deal_rows(run, joined.matrix, &cuts))) {
        return NULL;
    }
    SCOPED_GRAPH *part =
        graph_create(run, joined.matrix, outline->row_ids, outline->col_ids, outline->directed);
    if (!part) {
        return NULL;
    }
    uint64_t self_loops = part->self_loops;
    if (!graph_copy_description(run, part, outline)) {
        return NULL;
    }
    part->self_loops = self_loops;
    part->place = (PartPlace){cuts.count, run->comm->rank, cuts_rows(&cuts, run->comm->rank),
                              outline->matrix->symmetric};
    report_set_edits(&part->load, joined.edits);
    return graph_of_own_parts(run, part);
}
