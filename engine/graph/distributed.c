#include "engine/graph/distributed.h"

#include "engine/ops/settle.h"

bool graph_copy_description(Run *run, Graph *to, const Graph *from) {
    to->labels = ids_retain(from->labels);
    to->directed = from->directed;
    to->self_loops = from->self_loops;
    to->load = from->load;
    memcpy(to->name, from->name, sizeof to->name);
    to->version = from->version;
    to->stamp = from->stamp;
    to->first_stamp = from->first_stamp;
    return graph_set_record(run, to, from->record);
}

Graph *graph_distribute(Run *run, Graph *part, const RowCuts *cuts, bool symmetric) {
    SCOPED_MATRIX *mark = part ? matrix_distribute(run, part->matrix, cuts, symmetric) : NULL;
    SCOPED_GRAPH *graph = mark ? graph_wrap(run, mark, part->row_ids, part->col_ids) : NULL;
    if (!graph || !graph_copy_description(run, graph, part) ||
        !comm_sum(run, part->self_loops, &graph->self_loops, NULL) ||
        !comm_sum(run, matrix_bytes(part->matrix), &graph->parts_bytes, NULL)) {
        return NULL;
    }
    part->place = (PartPlace){cuts->count, run->comm->rank, matrix_own_rows(mark), symmetric};
    graph->part = graph_retain(part);
    return graph_retain(graph);
}

static Graph *settle_whole(Run *run, const Graph *distributed, Matrix *entries) {
    const Matrix *mark = distributed->matrix;
    SCOPED_MATRIX *matrix = matrix_settle(run, entries, mark->format, mark->wide_offsets);
    if (!matrix) {
        return NULL;
    }
    matrix->symmetric = mark->symmetric;
    matrix->loop_free = mark->loop_free;
    SCOPED_GRAPH *whole = graph_keep(run, matrix, distributed->row_ids, distributed->col_ids);
    return whole && graph_copy_description(run, whole, distributed) ? graph_retain(whole) : NULL;
}

bool graph_gather(Run *run, Graph *distributed, Graph **whole) {
    Span wanted[MAX_DEVICES] = {{0, distributed->matrix->rows}};
    SCOPED_MATRIX *entries = matrix_exchange_rows(run, matrix_part(distributed->matrix), wanted);
    *whole = run_leads(run) ? settle_whole(run, distributed, entries) : NULL;
    return !failed(&run->error);
}
