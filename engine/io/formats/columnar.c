#include "engine/io/formats/columnar.h"

#include <stdlib.h>

#include "engine/io/loader/shares.h"

enum { IMAGINARY = WEIGHTS + 1 }; /* A scan lists the columns as a batch does, and then this. */

typedef struct {
    Loader *loader;
    int sides;
    bool is_complex;
    pthread_mutex_t lock; /* Guards the loader's list of batches. */
} EdgeScan;

/* The usual case, in one pass. False if some id needs the dictionary. */
static bool set_small_ids(Column *column, const int64_t *integers, uint64_t count) {
    uint32_t *codes = column->codes;
    uint64_t largest = 0;
    for (uint64_t row = 0; row < count; row++) {
        codes[row] = (uint32_t)integers[row];
        largest = max_u64(largest, (uint64_t)integers[row]);
    }
    column->largest = largest <= UINT32_MAX ? largest : 0;
    return largest <= UINT32_MAX;
}

static bool set_ids(const Loader *loader, const RowSlice *slice, Side side, Batch *batch) {
    const ColumnCells *cells = &slice->columns[side];
    Column *column = &batch->columns[side];
    const int64_t *integers = NULL;
    if (!slice_integer_ids(slice, cells, &integers)) {
        return false;
    }
    if (integers && set_small_ids(column, integers, slice->count)) {
        return true;
    }
    const Id *ids = slice_ids(slice, cells, loader->options->id_type == ID_TYPE_INTEGER);
    column->encoded =
        ids && dictionary_encode(column->schema.dictionary, ids, slice->count, column->codes);
    return column->encoded;
}

static bool check_weights_present(const RowSlice *slice, const ColumnCells *cells) {
    uint64_t row = cells_first_null(cells);
    return row == cells->count ||
           slice_refuse(slice, row, cells, STATUS_BAD_FILE,
                        "is null; give every edge a weight, or give weight=none");
}

static bool set_weights(const EdgeScan *scan, const RowSlice *slice, Batch *batch) {
    const ColumnCells *real = &slice->columns[WEIGHTS];
    const ColumnCells *imaginary = scan->is_complex ? &slice->columns[IMAGINARY] : NULL;
    return check_weights_present(slice, real) &&
           (!imaginary || check_weights_present(slice, imaginary)) &&
           slice_numbers(slice, real, imaginary, scan->loader->type,
                         batch->columns[WEIGHTS].numbers);
}

static bool take_edges(void *context, const RowSlice *slice) {
    EdgeScan *scan = context;
    pthread_mutex_lock(&scan->lock);
    Batch *batch = loader_add_batch(scan->loader);
    pthread_mutex_unlock(&scan->lock);
    if (!batch || !batch_reserve(batch, slice->count)) {
        return false;
    }
    for (int side = 0; side < scan->sides; side++) {
        if (!set_ids(scan->loader, slice, side, batch)) {
            return false;
        }
    }
    batch->position = slice->position;
    batch->count = slice->count;
    return (!scan->loader->weighted || set_weights(scan, slice, batch)) && batch_close(batch);
}

static int compare_positions(const void *a, const void *b) {
    uint64_t left = (*(Batch *const *)a)->position;
    uint64_t right = (*(Batch *const *)b)->position;
    return (left > right) - (left < right);
}

/* A column of text stays text even if it is all digits. */
static void believe_types(Loader *loader, const Dataset *dataset, const Layout *layout, int sides) {
    for (int side = 0; side < sides; side++) {
        const DatasetColumn *column = &dataset->columns[layout->ids[side]];
        loader->text_ids[loader->bipartite ? side : SIDE_ROWS] |=
            column->schema.content == HOLDS_TEXT &&
            column->stored.layout.encoding != ENCODING_NULLS;
    }
    if (loader->weighted) {
        loader->type = loaded_type(&dataset->columns[layout->weight].schema,
                                   layout->imaginary != NO_COLUMN, loader->options->type);
    }
}

typedef struct {
    const Dataset *dataset;
    DatasetScan scan;
    uint64_t rows; /* 0 if some part does not say. */
    uint64_t longest_piece;
} SharedScan;

static SharedScan measure_pieces(const Dataset *dataset, const DatasetScan *scan) {
    SharedScan shared = {.dataset = dataset, .scan = *scan};
    for (const DatasetPart *part = dataset->parts; part < dataset->parts + dataset->part_count;
         part++) {
        if (part->rows < 0) {
            return (SharedScan){.dataset = dataset, .scan = *scan};
        }
        for (int piece = 0; piece < part->piece_count; piece++) {
            uint64_t rows = dataset->module->piece_rows(part->file, piece);
            shared.rows += rows;
            shared.longest_piece = max_u64(shared.longest_piece, rows);
        }
    }
    return shared;
}

/* A process reads the pieces that start within its even part of the rows. */
static bool read_share(void *context, const FileShare *share) {
    const SharedScan *shared = context;
    const Dataset *dataset = shared->dataset;
    uint64_t rows_each = shared->rows / share->processes + 1;
    uint64_t passed = 0;
    Span pieces = {0, 0};
    for (const DatasetPart *part = dataset->parts; part < dataset->parts + dataset->part_count;
         part++) {
        for (int piece = 0; piece < part->piece_count; piece++) {
            pieces.begin += passed / rows_each < (uint64_t)share->process;
            pieces.end += passed / rows_each <= (uint64_t)share->process;
            passed += dataset->module->piece_rows(part->file, piece);
        }
    }
    DatasetScan scan = shared->scan;
    scan.pieces = &pieces;
    return dataset_scan(dataset, &scan);
}

/* Pieces that are too long to divide evenly are read by the leader, which deals out their rows. */
static bool scan_rows(Loader *loader, const Dataset *dataset, const DatasetScan *scan) {
    const Dealer *dealer = loader->options->dealer;
    SharedScan shared = measure_pieces(dataset, scan);
    if (loader->options->share) {
        return loader_read_own_share(loader, read_share, &shared);
    }
    if (loader_may_share(loader) && !loader->vertices_only && shared.rows > 0 &&
        shared.rows >= dealer->least_entries &&
        shared.longest_piece <= shared.rows / dealer->processes / 2 &&
        loader_read_shares(loader, 0, read_share, &shared)) {
        return true;
    }
    return dataset_scan(dataset, scan) && deal_closed_batches(loader->deal);
}

static bool read_rows(Loader *loader, const Dataset *dataset, const Layout *layout) {
    EdgeScan edges = {loader, loader->vertices_only ? 1 : SIDE_COUNT,
                      layout->imaginary != NO_COLUMN, PTHREAD_MUTEX_INITIALIZER};
    int columns[] = {layout->ids[SIDE_ROWS], layout->ids[SIDE_COLS], layout->weight,
                     layout->imaginary};
    DatasetScan scan = {columns, edges.sides + loader->weighted + edges.is_complex, take_edges,
                        &edges, .first_rows = loader->options->preview ? SLICE_ROWS : 0};
    believe_types(loader, dataset, layout, edges.sides);
    bool is_read = scan_rows(loader, dataset, &scan);
    pthread_mutex_destroy(&edges.lock);
    if (!is_read) {
        return false;
    }
    if (loader->batches.count == 0) {
        Batch *empty = loader_add_batch(loader);
        return empty && batch_reserve(empty, 0) && batch_close(empty);
    }
    qsort(loader->batches.items, loader->batches.count, sizeof(Batch *), compare_positions);
    loader->is_partial = loader->options->preview &&
                         (dataset->part_count > 1 ||
                          dataset->parts[0].rows != (int64_t)loader->batches.items[0]->count);
    return true;
}

bool format_may_be_columnar(FileFormat format) {
    return format == FILE_AUTO || format == FILE_EDGES || format == FILE_VERTICES ||
           format == FILE_PARQUET || format == FILE_ARROW;
}

bool read_columnar_parts(Loader *loader, FileParts *parts) {
    Run *run = loader->run;
    SCOPED_DATASET dataset;
    if (!dataset_open(run, parts, &dataset)) {
        return false;
    }
    dataset_report(&dataset, &loader->report);
    Layout layout;
    bool has_layout =
        loader->options->format == FILE_VERTICES
            ? begin_vertices(loader) && choose_vertex_column(loader, &dataset, &layout)
            : choose_columnar_layout(loader, &dataset, &layout);
    return has_layout && read_rows(loader, &dataset, &layout);
}

static bool read_columnar(Loader *loader, InputStream *stream) {
    SCOPED_PARTS parts = {.dealer = loader->options->dealer};
    return parts_add(&parts, stream, "") && read_columnar_parts(loader, &parts);
}

/* The first bytes tell the two apart. */
const Reader PARQUET_READER = {.read_bytes = read_columnar, .repeats = DUPLICATES_AUTO};
const Reader ARROW_READER = {.read_bytes = read_columnar, .repeats = DUPLICATES_AUTO};
