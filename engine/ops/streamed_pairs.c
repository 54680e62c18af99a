/* The masked product by pairs of panels. A panel of A and the same rows of the mask wait on the
 * device while the panels of B' pass them. Each pair gives the dot products of one block of the
 * mask, so no sum is ever split. Several devices take the panels of A in turn. */
#include "engine/comm/comm.h"
#include "engine/device/memory.h"
#include "engine/matrix/draft.h"
#include "engine/ops/degree_order.h"
#include "engine/ops/operands.h"
#include "engine/ops/panel_steps.h"
#include "engine/ops/streamed.h"

enum { MASK, LEFT };

/* What planning and multiplying a block take for each of its entries. */
enum { BLOCK_ENTRY_BYTES = 56 };

typedef struct {
    Panels outer[2];
    Panels right;
    MxmOptions options; /* For a block. */
    Type output;
    Matrix *held[2];  /* The outer panels in hand. */
    PartialSums sums; /* Theirs: by row if the product is reduced, and else by slot of the mask. */
    /* This device takes the outer panels from the `first`, in steps of `devices`. */
    uint32_t first;
    uint32_t devices;
} PairedProduct;

static void paired_product_free(PairedProduct *product) {
    panels_close(&product->outer[MASK]);
    panels_close(&product->outer[LEFT]);
    panels_close(&product->right);
}

static bool multiply_block(Run *run, const PairedProduct *product, const Panel *right,
                           Matrix *block) {
    MxmOptions options = product->options;
    options.mask.pattern = block;
    SCOPED_MATRIX *piece = local_mxm(run, product->held[LEFT], right->matrix, &options);
    if (options.reduce == REDUCE_NONE) {
        SCOPED_MATRIX *entries = matrix_as_compressed(run, piece);
        return entries && RUN_STEP(place_block_entries, run, entries, right->first_row,
                                   product->held[MASK], product->sums);
    }
    SCOPED_MATRIX *by_row = matrix_as_dense(run, piece);
    return by_row && RUN_STEP(add_row_sums, run, by_row, options.semiring.monoid, product->sums);
}

/* A block may be all of its panel, so it goes in parts that there is room to plan. */
static bool multiply_pair(Run *run, const Panel *right, void *context) {
    const PairedProduct *product = context;
    uint64_t room = PAIR_PLANNING_PANELS * run->streaming->layout.panel_bytes;
    MaskWindow window = {.cols = {right->first_row, right->first_row + right->matrix->rows},
                         .most = divide_up(room, BLOCK_ENTRY_BYTES)};
    for (uint64_t total = 1; window.first < total; window.first += window.most) {
        SCOPED_MATRIX *block = NULL;
        if (!RUN_STEP(cut_mask_block, run, product->held[MASK], window, &block, &total) ||
            (block && !multiply_block(run, product, right, block))) {
            return false;
        }
        /* A block's plan is cached with whichever operand is private. */
        derived_forget(product->held[LEFT]);
        derived_forget(right->matrix);
    }
    return true;
}

static Span mask_slots(const PairedProduct *product, uint32_t number) {
    const Panels *mask = &product->outer[MASK];
    return (Span){view_offset(&mask->whole, mask->cuts[number]),
                  view_offset(&mask->whole, mask->cuts[number + 1])};
}

static bool multiply_outer_panel(Run *run, PairedProduct *product, uint32_t number) {
    Span slots = mask_slots(product, number);
    if (slots.begin == slots.end) {
        return true;
    }
    partition_note_work(run, slots.end - slots.begin);
    SCOPED_PINS(run);
    const Panels *outer = product->outer;
    SCOPED_MATRIX *left = panels_fetch(run, &outer[LEFT], number);
    SCOPED_MATRIX *mask = left && outer[MASK].source != outer[LEFT].source
                              ? panels_fetch(run, &outer[MASK], number)
                              : matrix_pattern(run, left);
    View view;
    if (!mask || !matrix_view(run, mask, READ_PATTERN, &view)) {
        return false;
    }
    product->held[MASK] = mask;
    product->held[LEFT] = left;
    run->progress_depth++;
    bool done = panels_sweep_holding(run, &product->right, (WantedRows){view.indices, view.slots},
                                     multiply_pair, product);
    run->progress_depth--;
    run_progress(run, (number + 1.0) / outer->count);
    return done;
}

static bool clear(Run *run, PartialSums sums, uint64_t count, Type type) {
    const Backend *backend = run->device->backend;
    return backend->fill(run, sums.present, 0, count) &&
           backend->fill(run, sums.values, 0, count * type_size(type));
}

static Span outer_rows(const PairedProduct *product, uint32_t number) {
    const Panels *mask = &product->outer[MASK];
    return number < mask->count ? (Span){mask->cuts[number], mask->cuts[number + 1]} : (Span){0};
}

static bool gather_sums(Run *run, const PairedProduct *product, PartialSums all) {
    bool is_well = true;
    for (uint32_t turn = 0; is_well && turn < product->outer[MASK].count;
         turn += product->devices) {
        Span rows = outer_rows(product, turn + product->first);
        Region regions[] = {region_of(all.values, rows, type_size(product->output)),
                            region_of(all.present, rows, 1)};
        is_well = comm_all_gather(run, regions, COUNT_OF(regions));
    }
    return is_well;
}

static Matrix *sum_by_row(Run *run, PairedProduct *product) {
    const Panels *mask = &product->outer[MASK];
    uint32_t rows = mask->whole.rows;
    SCOPED_DRAFT draft = {0};
    bool is_well =
        draft_dense(run, &draft, FORMAT_BITMAP, 1, rows, content_valued(product->output)) &&
        clear(run, (PartialSums){draft.values, draft.bitmap}, rows, product->output);
    for (uint32_t number = product->first; is_well && number < mask->count;
         number += product->devices) {
        uint64_t first = mask->cuts[number];
        product->sums = (PartialSums){(char *)draft.values + first * type_size(product->output),
                                      draft.bitmap + first};
        is_well = multiply_outer_panel(run, product, number);
    }
    if (is_well && product->devices > 1) {
        is_well = gather_sums(run, product, (PartialSums){draft.values, draft.bitmap});
    }
    uint64_t entries = 0;
    return is_well && RUN_STEP(count_flags, run, draft.bitmap, rows, &entries)
               ? draft_finish_bitmap(&draft, entries)
               : NULL;
}

/* `all` is on the host, and has a place for each slot of the mask. */
static bool download_outer_panel(Run *run, PairedProduct *product, uint32_t number,
                                 PartialSums all) {
    Span slots = mask_slots(product, number);
    uint64_t count = slots.end - slots.begin;
    size_t size = type_size(product->output);
    SCOPED_BUFFER *values = buffer_create(run, count, size);
    SCOPED_BUFFER *present = values ? buffer_create(run, count, 1) : NULL;
    if (!present) {
        return false;
    }
    PartialSums sums = product->sums = (PartialSums){buffer_data(values), buffer_data(present)};
    return clear(run, sums, count, product->output) && multiply_outer_panel(run, product, number) &&
           copy_to_host(run, (char *)all.values + slots.begin * size, sums.values, count * size) &&
           copy_to_host(run, all.present + slots.begin, sums.present, count);
}

/* Devices that stream are ranks of one process, so all write to the first one's arrays. That rank
 * keeps them until the others have stopped, even if it fails. */
static bool download_outer_panels(Run *run, PairedProduct *product, PartialSums all) {
    bool is_shared = product->devices > 1;
    bool is_well = !is_shared || comm_agree(run, &all, sizeof all);
    for (uint32_t number = product->first; is_well && number < product->outer[MASK].count;
         number += product->devices) {
        is_well = download_outer_panel(run, product, number, all);
    }
    return is_shared ? comm_exchange(run, NULL, NULL, 0) : is_well;
}

/* The result may be as large as the mask, so it is put together on the host. */
static Matrix *assemble_entries(Run *run, PairedProduct *product, KeepPerRow keep) {
    Run *host = run->host;
    Matrix *mask = product->outer[MASK].source;
    SCOPED_BUFFER *values = buffer_create(host, mask->entries, type_size(product->output));
    SCOPED_BUFFER *present = values ? buffer_create(host, mask->entries, 1) : NULL;
    if (!present || !download_outer_panels(
                        run, product, (PartialSums){buffer_data(values), buffer_data(present)})) {
        return NULL;
    }
    SCOPED_MATRIX *at_every_slot = matrix_with_values(host, mask, product->output, values);
    SCOPED_MATRIX *exists = matrix_with_values(host, mask, TYPE_BOOL, present);
    SCOPED_MATRIX *found = matrix_where(host, at_every_slot, exists);
    SCOPED_MATRIX *kept = matrix_keep_per_row(host, found, keep);
    if (!kept || !matrix_share(host, kept)) {
        return NULL;
    }
    kept->origin = run->split_origins[0];
    return matrix_retain(kept);
}

/* The first rank assembles the result, and holds it until each of the others has a reference. */
static Matrix *entries_on_host(Run *run, PairedProduct *product, KeepPerRow keep) {
    bool assembles = product->first == 0;
    SCOPED_MATRIX *assembled = assembles ? assemble_entries(run, product, keep) : NULL;
    if (product->devices == 1) {
        return matrix_retain(assembled);
    }
    Matrix *shown[] = {assembled};
    if ((!assembles && !download_outer_panels(run, product, (PartialSums){0})) ||
        !comm_agree(run, shown, sizeof shown)) {
        return NULL;
    }
    SCOPED_MATRIX *entries = matrix_retain(shown[0]);
    return comm_exchange(run, NULL, NULL, 0) ? matrix_retain(entries) : NULL;
}

static Matrix *sparse_operand(Run *run, Matrix *matrix, bool values_are_read, bool transpose,
                              Type type) {
    SCOPED_MATRIX *typed = typed_operand(run, matrix, values_are_read, transpose, type);
    return matrix_as_sparse(run, typed);
}

Matrix *streamed_masked_mxm(Run *run, Matrix *a, Matrix *b, const MxmOptions *options) {
    Semiring semiring = options->semiring;
    Signature signature = signature_for(semiring, options->type, options->estimate);
    SCOPED_MATRIX *mask = sparse_operand(run, options->mask.pattern, false, false, TYPE_BOOL);
    SCOPED_MATRIX *left =
        sparse_operand(run, a, semiring_reads_first(semiring), false, signature.first);
    SCOPED_MATRIX *right = sparse_operand(run, b, semiring_reads_second(semiring),
                                          !options->transpose_b, signature.second);
    bool reduces = options->reduce != REDUCE_NONE;
    CLEANUP(paired_product_free)
    PairedProduct product = {.options = *options, .output = signature.output, .devices = 1};
    if (run_divides(run)) {
        product.first = (uint32_t)run->comm->rank;
        product.devices = (uint32_t)run->comm->size;
    }
    product.options.reduce = reduces ? REDUCE_ROWS : REDUCE_NONE;
    product.options.transpose_b = true;
    product.options.method = METHOD_DOT;
    product.options.keep = (KeepPerRow){0};
    PanelScratch scratch[] = {[MASK] = VECTOR_SCRATCH, [LEFT] = VECTOR_SCRATCH};
    scratch[MASK].entry_bytes = reduces ? 0 : type_size(signature.output) + 1;
    if (!panels_open_alike(run, (Matrix *[]){[MASK] = mask, [LEFT] = left}, scratch,
                           product.outer) ||
        !panels_open(run, right, VECTOR_SCRATCH, &product.right)) {
        return NULL;
    }
    if (!reduces) {
        Matrix *entries = entries_on_host(run, &product, options->keep);
        run_take_error(run, &run->host->error);
        return entries;
    }
    SCOPED_MATRIX *by_row = sum_by_row(run, &product);
    return options->reduce == REDUCE_SCALAR ? matrix_sum_to_matrix(run, by_row, semiring)
                                            : matrix_retain(by_row);
}

static bool build_by_degree(Run *host, Matrix *pattern, const void *unused, Derived *derived) {
    (void)unused;
    SCOPED_MEMORY uint32_t *names = memory_allocate(host, pattern->rows, sizeof *names);
    SCOPED_MATRIX *lower = names ? lower_triangle_by_degree(host, pattern, names) : NULL;
    derived->matrix = matrix_as_sparse(host, lower);
    return derived->matrix != NULL;
}

/* For each row, the neighbours that it shares with each of its own. */
static Matrix *sum_shared_neighbours(Run *run, Matrix *pattern) {
    MxmOptions options = {.semiring = semiring_of(MONOID_PLUS, MULTIPLY_PAIR),
                          .type = TYPE_INT64,
                          .mask = {.pattern = pattern},
                          .reduce = REDUCE_ROWS,
                          .transpose_b = true};
    return pattern ? streamed_masked_mxm(run, pattern, pattern, &options) : NULL;
}

/* The triangle in degree order meets each triangle once, but at only one of its vertices. The whole
 * graph meets it twice at each. */
bool streamed_triangles(Run *run, Matrix *pattern, uint64_t *total, Matrix **by_vertex) {
    DerivedKey by_degree = {.name = "lower_by_degree"};
    SCOPED_MATRIX *edges = by_vertex
                               ? matrix_select(run, pattern, (Select){.kind = SELECT_OFFDIAG})
                               : derive_matrix(run, pattern, by_degree, build_by_degree, NULL);
    SCOPED_MATRIX *sums = sum_shared_neighbours(run, edges);
    return triangles_from_sums(run, sums, total, by_vertex);
}
