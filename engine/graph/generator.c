#include "engine/graph/generator.h"

#include <inttypes.h>

#include "engine/device/backend.h"
#include "engine/device/memory.h"
#include "engine/matrix/build.h"

#define GENERATOR_NAME(constant, name) name,
const char *const GENERATOR_NAMES[GENERATOR_COUNT] = {GENERATOR_LIST(GENERATOR_NAME)};

/* The largest that keep the vertices within MAX_DIMENSION. */
enum { MAX_WIDTH_2D = 46340, MAX_WIDTH_3D = 1290, MAX_SCALE = 30, MAX_EDGE_FACTOR = 1 << 20 };

static bool check_range(const char *field, int64_t value, int64_t low, int64_t high, Error *error) {
    if (value >= low && value <= high) {
        return true;
    }
    return fail(error, STATUS_INVALID,
                "`generate.%s` is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, field,
                value, low, high);
}

static bool check_size(const Generator *generator, Error *error) {
    switch (generator->kind) {
    case GENERATOR_WHEEL:
        return check_range("spokes", generator->spokes, 3, MAX_DIMENSION - 1, error);
    case GENERATOR_GRID2D:
        return check_range("width", generator->width, 1, MAX_WIDTH_2D, error);
    case GENERATOR_GRID3D:
        return check_range("width", generator->width, 1, MAX_WIDTH_3D, error);
    default:
        return check_range("scale", generator->scale, 1, MAX_SCALE, error) &&
               check_range("edge_factor", generator->edge_factor, 1, MAX_EDGE_FACTOR, error);
    }
}

bool generator_check(const Generator *generator, uint64_t *draws, Error *error) {
    if (!check_size(generator, error)) {
        return false;
    }
    if (generator->weighted && generator->type != TYPE_AUTO && !type_is_float(generator->type)) {
        return fail(
            error, STATUS_INVALID,
            "uniform weights lie in (0, 1], which %s cannot hold; set `type` to fp32 or fp64",
            TYPE_NAMES[generator->type]);
    }
    *draws = generator_draws(generator);
    return true;
}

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
