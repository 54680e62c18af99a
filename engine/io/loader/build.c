#include "engine/io/loader/build.h"

#include "engine/backend/backend.h"
#include "engine/device/memory.h"
#include "engine/graph/part_build.h"
#include "engine/ops/settle.h"

typedef struct {
    Loader *loader;
    BuildPlan plan;
    Ids *row_ids;
    Ids *col_ids;

    /* If the batches are dealt out: where each of them is, in the order of the file. */
    const BatchPlace *places;
    size_t batch_count;
    RowCuts cuts;
    Graph *distributed;
} Building;

/* Takes over a batch's entries, with weights of the plan's type or none. */
static Triples take_entries(Run *run, const BuildPlan *plan, Batch *batch) {
    Type type = plan->shape.type;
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
    if (plan->counts_repeats) {
        Scalar one = scalar_cast(scalar_bool(true), type);
        piece.values = memory_allocate(run, piece.count, type_size(type));
        for (uint64_t entry = 0; piece.values && entry < piece.count; entry++) {
            scalar_store(one, piece.values, entry);
        }
    }
    return piece;
}

/* NULL if another process holds it. */
static Batch *batch_at(const Building *building, size_t number) {
    const Loader *loader = building->loader;
    const BatchPlace *place = building->places ? &building->places[number] : NULL;
    if (place && place->holder != loader->run->comm->rank) {
        return NULL;
    }
    return loader->batches.items[place && place->holder != DEALING_RANK ? place->slot : number];
}

/* If the run has failed, this only frees the pieces. */
static Matrix *build_pieces(Building *building, const BuildShape *shape, Triples *pieces,
                            size_t count, BuildReport *built) {
    Run *run = building->loader->run;
    return building->places ? part_build(run, shape, pieces, count, &building->cuts, built)
                            : matrix_build(run, shape, pieces, count, built);
}

static Matrix *build_from_batches(Building *building, BuildReport *built) {
    Run *run = building->loader->run;
    size_t count = building->batch_count;
    SCOPED_MEMORY Triples *pieces = memory_zeroed(run, count, sizeof *pieces);
    if (!pieces) {
        return NULL;
    }
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(run_threads(run, loader_entries(building->loader)))
    for (size_t i = 0; i < count; i++) {
        Batch *batch = batch_at(building, i);
        if (batch && batch_has_entries(batch)) {
            pieces[i] = take_entries(run, &building->plan, batch);
        }
    }
    return build_pieces(building, &building->plan.shape, pieces, count, built);
}

/* Makes u-v and v-u one edge. They must be of equal weight. */
static Matrix *build_undirected(Building *building, Matrix *directed, BuildReport *built) {
    Run *run = building->loader->run;
    Entries entries = {0};
    if (directed->entries > 0 &&
        !run->device->backend->entries(run, directed, 0, directed->entries, &entries)) {
        entries_free(&entries);
        return NULL;
    }
    BuildShape shape = {directed->rows, directed->cols, directed->type, .mirror = true,
                        DUPLICATES_AUTO};
    Triples pieces[MAX_DEVICES] = {0};
    pieces[building->places ? run->comm->rank : 0] =
        (Triples){entries.count, entries.rows, entries.cols, entries.values};
    uint64_t merged_before = built->merged;
    Matrix *matrix = build_pieces(building, &shape, pieces, COUNT_OF(pieces), built);
    built->merged += merged_before;
    return matrix;
}

/* Says again, by ids, why matrix_build refused an entry's repeats. */
static void name_conflict(Error *error, const BuildShape *shape, Id from, Id to, bool directed,
                          bool are_equal) {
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

static Matrix *build_matrix(Building *building) {
    Run *run = building->loader->run;
    const BuildPlan *plan = &building->plan;
    LoadReport *report = &building->loader->report;
    BuildReport built = {0};
    SCOPED_MATRIX *matrix = build_from_batches(building, &built);
    if (built.merged > 0 && plan->warns_of_sums) {
        report_warning(report, "repeated entries were summed; `duplicates` chooses another rule");
    }
    if (matrix && plan->in_two_steps) {
        matrix_replace(&matrix, build_undirected(building, matrix, &built));
    }
    if (run->error.status == STATUS_AMBIGUOUS || run->error.status == STATUS_INVALID) {
        name_conflict(&run->error, &plan->shape, ids_get(building->row_ids, built.conflict_row),
                      ids_get(building->col_ids, built.conflict_col), plan->directed,
                      built.conflict_is_equal);
    }
    uint64_t entries = matrix ? matrix->entries : 0;
    if (!matrix || (building->places && !comm_sum(run, entries, &entries, NULL))) {
        return NULL;
    }
    if (entries > plan->most_entries) {
        fail(&run->error, STATUS_BAD_FILE,
             "the format lists each edge from both of its ends, but the file has some from one "
             "alone; give directed=true to load them as they are");
        return NULL;
    }
    report_number(report, "duplicates", (int64_t)built.merged);
    return matrix_retain(matrix);
}

static Graph *build_whole(Building *building) {
    Run *run = building->loader->run;
    const BuildPlan *plan = &building->plan;
    SCOPED_MATRIX *matrix = build_matrix(building);
    matrix_replace(&matrix, matrix_settle(run, matrix, plan->storage, plan->wide_offsets));
    Graph *graph = graph_create(run, matrix, building->row_ids, building->col_ids, plan->directed);
    if (graph) {
        graph->load = building->loader->report;
    }
    return graph;
}

/* All that the leader tells the followers. */
typedef struct {
    BuildPlan plan;
    LoadReport report;
    size_t batch_count;
    BatchPlace places[];
} BuildOrder;

static Graph *build_part(Building *building, const BuildOrder *order) {
    Loader *loader = building->loader;
    Run *run = loader->run;
    const BuildPlan *plan = &order->plan;
    building->plan = *plan;
    building->places = order->places;
    building->batch_count = order->batch_count;
    loader->report = order->report;
    if (!plan->weighted) {
        loader_free_weights(loader);
    }
    SCOPED_MATRIX *matrix = build_matrix(building);
    SCOPED_GRAPH *part = part_settle(run, matrix, building->row_ids, building->col_ids,
                                     plan->directed, plan->storage, plan->wide_offsets);
    bool symmetric = plan->shape.mirror || plan->in_two_steps;
    if (!part || (!symmetric && ids_equal(part->row_ids, part->col_ids) &&
                  !parts_are_symmetric(run, part->matrix, &symmetric))) {
        return NULL;
    }
    part->load = loader->report;
    SCOPED_GRAPH *graph = graph_distribute(run, part, &building->cuts, symmetric);
    return graph && loader->options->dealer->adopt(run, graph) ? graph_retain(graph) : NULL;
}

void loader_follow_build(Loader *loader, Ids *row_ids, Ids *col_ids) {
    Bytes bytes = {0};
    if (exchange_broadcast(loader->run, DEALING_RANK, &bytes)) {
        SCOPED_MEMORY BuildOrder *order = bytes.data;
        Building building = {.loader = loader, .row_ids = row_ids, .col_ids = col_ids};
        graph_release(build_part(&building, order));
    }
}

static void lead_build(Run *run, const DealRequest *request, void *context) {
    (void)request;
    Building *building = context;
    const Loader *loader = building->loader;
    size_t count = loader->batches.count;
    size_t bytes = sizeof(BuildOrder) + count * sizeof(BatchPlace);
    SCOPED_MEMORY BuildOrder *order = memory_zeroed(run, 1, bytes);
    deal_note_end(loader->deal);
    if (!order) {
        return;
    }
    *order = (BuildOrder){building->plan, loader->report, count};
    for (size_t i = 0; i < count; i++) {
        order->places[i] = loader->batches.items[i]->place;
    }
    if (exchange_broadcast(run, DEALING_RANK, &(Bytes){order, bytes})) {
        building->distributed = build_part(building, order);
    }
}

Graph *loader_build(Loader *loader, const BuildPlan *plan, Ids *row_ids, Ids *col_ids) {
    Building building = {loader, *plan, row_ids, col_ids, .batch_count = loader->batches.count};
    if (!deal_has_begun(loader->deal)) {
        return run_continues(loader->run) ? build_whole(&building) : NULL;
    }
    if (!deal_step(loader->deal, DEAL_BUILD, lead_build, &building)) {
        graph_release(building.distributed);
        return NULL;
    }
    return building.distributed;
}
