#include "engine/graph/generate.h"

#include "engine/backend/backend.h"
#include "engine/device/memory.h"
#include "engine/graph/part_build.h"
#include "engine/ops/settle.h"

enum { DRAWS_IN_PIECE = 1 << 16 };

/* A copy on the host alone, so that the device holds only what jobs go on to read. */
static Matrix *copy_out(Run *run, Run *host, Matrix *matrix) {
    SCOPED_MATRIX *copy = matrix_alias(host, matrix);
    for (int i = 0; copy && i < COMPONENT_COUNT; i++) {
        Buffer *component = matrix->components[i];
        if (!component) {
            continue;
        }
        void *data = matrix_allocate(host, copy, (Component)i, buffer_bytes(component), 1);
        const void *source = data ? buffer_read(run, component) : NULL;
        if (!source || !copy_to_host(run, data, source, buffer_bytes(component))) {
            return NULL;
        }
    }
    return matrix_retain(copy);
}

static Graph *keep_on_host(Run *run, Run *host, Matrix *made, Format storage, bool wide_offsets) {
    SCOPED_MATRIX *copy = run_on_host(run) ? matrix_retain(made) : copy_out(run, host, made);
    SCOPED_MATRIX *settled = copy ? matrix_settle(host, copy, storage, wide_offsets) : NULL;
    SCOPED_IDS *ids = settled ? ids_range(host, 1, made->rows, false) : NULL;
    return ids ? graph_create(host, settled, ids, ids, false) : NULL;
}

static Generator with_type(const Generator *generator) {
    Generator resolved = *generator;
    if (resolved.type == TYPE_AUTO) {
        resolved.type = resolved.weighted ? TYPE_FP64 : TYPE_BOOL;
    }
    return resolved;
}

static void write_report(const Run *run, const Generator *generator, LoadReport *report) {
    report_text(report, "format", "generated");
    report_text(report, "kind", GENERATOR_NAMES[generator->kind]);
    report_text(report, "backend", run->device->backend->name);
}

Graph *graph_generate(Run *run, const Generator *generator, Format storage, bool wide_offsets) {
    uint64_t draws = 0;
    if (!generator_check(generator, &draws, &run->error)) {
        return NULL;
    }
    Generator resolved = with_type(generator);
    SCOPED_MATRIX *made = run->device->backend->generate(run, &resolved);
    if (!made) {
        return NULL;
    }
    made->symmetric = true;
    made->loop_free = !resolved.self_loops;

    Run host;
    run_begin_part(&host, run, &run->engine->host_stream);
    Graph *graph = keep_on_host(run, &host, made, storage, wide_offsets);
    run_end_part(&host, run);
    if (graph) {
        write_report(run, generator, &graph->load);
    }
    return graph;
}

static void draw_piece(Run *run, const Generator *generator, uint64_t first, Triples *piece) {
    uint64_t count = min_u64(DRAWS_IN_PIECE, generator_draws(generator) - first);
    piece->row_of = memory_allocate(run, count, sizeof *piece->row_of);
    piece->col_of = memory_allocate(run, count, sizeof *piece->col_of);
    for (uint64_t i = 0; piece->row_of && piece->col_of && i < count; i++) {
        Draw draw = generator_draw(generator, first + i);
        piece->row_of[piece->count] = draw.from;
        piece->col_of[piece->count] = draw.to;
        piece->count += draw.from != NO_INDEX;
    }
}

static Matrix *draw_part(Run *run, const Generator *generator, RowCuts *cuts) {
    uint64_t draws = generator_draws(generator);
    uint64_t count = divide_up(draws, DRAWS_IN_PIECE);
    SCOPED_MEMORY Triples *pieces = memory_zeroed(run, count, sizeof *pieces);
    if (!pieces) {
        return NULL;
    }
    Span own = comm_part_of(run->comm, count);
#pragma omp parallel for schedule(dynamic) num_threads(run_threads(run, draws))
    for (uint64_t i = own.begin; i < own.end; i++) {
        if (run_continues(run)) {
            draw_piece(run, generator, i * DRAWS_IN_PIECE, &pieces[i]);
        }
    }
    uint32_t vertices = generator_vertices(generator);
    BuildShape shape = {vertices, vertices, generator->type, .mirror = true, DUPLICATES_FIRST};
    BuildReport built;
    return part_build(run, &shape, pieces, count, cuts, &built);
}

static bool add_weights(Run *run, const Generator *generator, Matrix *part) {
    View view;
    void *values = matrix_view(run, part, READ_PATTERN, &view)
                       ? matrix_allocate(run, part, COMPONENT_VALUES, part->entries,
                                         type_size(generator->type))
                       : NULL;
    if (!values) {
        return false;
    }
#pragma omp parallel for schedule(dynamic, 1024) num_threads(run_threads(run, view.slots))
    for (uint32_t position = 0; position < view.stored_rows; position++) {
        uint32_t row = view_row_at(&view, position);
        Span slots = view_stored_row(&view, position);
        for (uint64_t slot = slots.begin; slot < slots.end; slot++) {
            scalar_store(generator_weight(generator, row, view.indices[slot]), values, slot);
        }
    }
    return true;
}

Graph *graph_generate_parts(Run *run, const Generator *generator, Format storage,
                            bool wide_offsets) {
    Generator resolved = with_type(generator);
    RowCuts cuts;
    SCOPED_MATRIX *made = draw_part(run, &resolved, &cuts);
    if (!made || (resolved.weighted && !add_weights(run, &resolved, made))) {
        return NULL;
    }
    SCOPED_IDS *ids = ids_range(run, 1, made->rows, false);
    SCOPED_GRAPH *part =
        ids ? part_settle(run, made, ids, ids, false, storage, wide_offsets) : NULL;
    if (part) {
        write_report(run, generator, &part->load);
    }
    return graph_distribute(run, part, &cuts, true);
}
