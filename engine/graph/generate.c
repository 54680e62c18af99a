#include "engine/graph/generate.h"

#include "engine/backend/backend.h"
#include "engine/ops/settle.h"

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

Graph *graph_generate(Run *run, const Generator *generator, Format storage, bool wide_offsets) {
    uint64_t draws = 0;
    if (!generator_check(generator, &draws, &run->error)) {
        return NULL;
    }
    Generator resolved = *generator;
    if (resolved.type == TYPE_AUTO) {
        resolved.type = resolved.weighted ? TYPE_FP64 : TYPE_BOOL;
    }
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
        report_text(&graph->load, "format", "generated");
        report_text(&graph->load, "kind", GENERATOR_NAMES[resolved.kind]);
        report_text(&graph->load, "backend", run->device->backend->name);
    }
    return graph;
}
