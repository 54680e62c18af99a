/* Graphs whose edges are written in a request. */
#include "engine/io/loader/loader.h"

static bool add_weight(Loader *loader, Batch *batch, const Edge *edge) {
    Error *error = &loader->run->error;
    if (edge->has_weight != loader->weighted && !loader_ignores_weights(loader)) {
        return fail(error, STATUS_INVALID,
                    "`edges[%zu]` has %s weight, unlike the first; give every edge one, or none",
                    (size_t)batch->count, edge->has_weight ? "a" : "no");
    }
    if (!loader->weighted) {
        return true;
    }
    Scalar weight = edge->weight;
    if (loader->type == TYPE_BOOL || loader->type == TYPE_AUTO) {
        weight =
            scalar_cast(weight, loader->type == TYPE_BOOL ? TYPE_BOOL : type_as_written(weight));
    }
    if (loader->type != TYPE_AUTO && !weight_cast(&weight, loader->type)) {
        return fail(error, STATUS_INVALID,
                    "the weight of `edges[%zu]` does not fit %s; give a `type` that holds it",
                    (size_t)batch->count, TYPE_NAMES[loader->type]);
    }
    batch_set_number(batch, WEIGHTS, weight);
    return true;
}

static bool add_edges(Loader *loader, EdgeList edges) {
    Run *run = loader->run;
    Batch *batch = loader_add_batch(loader);
    if (!batch || !batch_reserve(batch, edges.count)) {
        return false;
    }
    for (; batch->count < edges.count; batch->count++) {
        Edge edge = edges.items[batch->count];
        if (!id_check_listed(run, "edges", batch->count, &edge.from) ||
            !id_check_listed(run, "edges", batch->count, &edge.to) ||
            !batch_set_id(batch, SIDE_ROWS, edge.from) ||
            !batch_set_id(batch, SIDE_COLS, edge.to) || !add_weight(loader, batch, &edge)) {
            return false;
        }
    }
    return batch_close(batch);
}

static bool add_vertices(Loader *loader, IdList vertices) {
    if (vertices.count == 0) {
        return true;
    }
    if (loader->bipartite) {
        return fail(&loader->run->error, STATUS_INVALID,
                    "`vertices` cannot say which side of a `bipartite` graph they are on");
    }
    for (size_t i = 0; i < vertices.count; i++) {
        Id id = vertices.items[i];
        if (!id_check_listed(loader->run, "vertices", i, &id)) {
            return false;
        }
    }
    loader->more_vertices = ids_from_list(loader->run, vertices);
    return loader->more_vertices != NULL;
}

static bool has_complex_weight(EdgeList edges) {
    for (size_t i = 0; i < edges.count; i++) {
        if (edges.items[i].has_weight && type_is_complex(edges.items[i].weight.type)) {
            return true;
        }
    }
    return false;
}

Graph *graph_from_edges(Run *run, EdgeList edges, IdList vertices, const LoadOptions *options) {
    SCOPED_LOADER loader;
    if (!loader_begin(&loader, run, options)) {
        return NULL;
    }
    loader.weighted =
        edges.count > 0 && edges.items[0].has_weight && !loader_ignores_weights(&loader);
    /* A batch widens its numbers in place, which it cannot to 16 bytes. */
    if (loader.weighted && loader.type == TYPE_AUTO && has_complex_weight(edges)) {
        loader.type = TYPE_FC64;
    }
    report_text(&loader.report, "format", "json");
    return add_edges(&loader, edges) && add_vertices(&loader, vertices) ? loader_finish(&loader)
                                                                        : NULL;
}
