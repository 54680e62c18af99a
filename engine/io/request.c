/* Graphs whose edges are written in a request. */
#include "engine/io/request.h"

#include "engine/io/intake/intake.h"
#include "engine/runtime/memory.h"

bool request_id(Run *run, const char *field, size_t position, Id *id) {
    int64_t integer = 0;
    if (id_as_integer(*id, &integer)) {
        *id = (Id){.integer = integer};
        return true;
    }
    if (id->length > MAX_ID_BYTES) {
        return fail(&run->error, STATUS_TOO_LARGE,
                    "`%s[%zu]` has an id that is longer than the limit of %d bytes", field,
                    position, MAX_ID_BYTES);
    }
    return (id->length > 0 && !memchr(id->text, 0, id->length)) ||
           fail(&run->error, STATUS_BAD_FIELD,
                "`%s[%zu]` has an id that is empty or holds a null character", field, position);
}

static bool add_weight(Intake *intake, Batch *batch, const Edge *edge) {
    Error *error = &intake->run->error;
    if (edge->has_weight != intake->weighted && !intake_ignores_weights(intake)) {
        return fail(error, STATUS_INVALID,
                    "`edges[%zu]` has %s weight, unlike the first; give every edge one, or none",
                    (size_t)batch->count, edge->has_weight ? "a" : "no");
    }
    if (!intake->weighted) {
        return true;
    }
    Scalar weight = intake->type == TYPE_BOOL ? scalar_cast(edge->weight, TYPE_BOOL) : edge->weight;
    if (intake->type != TYPE_AUTO && !weight_cast(&weight, intake->type)) {
        return fail(error, STATUS_INVALID,
                    "the weight of `edges[%zu]` does not fit %s; give a `type` that holds it",
                    (size_t)batch->count, TYPE_NAMES[intake->type]);
    }
    batch_set_number(batch, WEIGHTS, weight);
    return true;
}

static bool add_edges(Intake *intake, EdgeList edges) {
    Run *run = intake->run;
    Batch *batch = intake_add_batch(intake);
    if (!batch || !batch_reserve(batch, edges.count)) {
        return false;
    }
    for (; batch->count < edges.count; batch->count++) {
        Edge edge = edges.items[batch->count];
        if (!request_id(run, "edges", batch->count, &edge.from) ||
            !request_id(run, "edges", batch->count, &edge.to) ||
            !batch_set_id(batch, SIDE_ROWS, edge.from) ||
            !batch_set_id(batch, SIDE_COLS, edge.to) || !add_weight(intake, batch, &edge)) {
            return false;
        }
    }
    return batch_close(batch);
}

static bool add_vertices(Intake *intake, IdList vertices) {
    if (vertices.count == 0) {
        return true;
    }
    if (intake->bipartite) {
        return fail(&intake->run->error, STATUS_INVALID,
                    "`vertices` cannot say which side of a `bipartite` graph they are on");
    }
    for (size_t i = 0; i < vertices.count; i++) {
        Id id = vertices.items[i];
        if (!request_id(intake->run, "vertices", i, &id)) {
            return false;
        }
    }
    intake->more_vertices = ids_from_list(intake->run, vertices);
    return intake->more_vertices != NULL;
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
    SCOPED_INTAKE intake;
    if (!intake_begin(&intake, run, options)) {
        return NULL;
    }
    intake.weighted =
        edges.count > 0 && edges.items[0].has_weight && !intake_ignores_weights(&intake);
    /* A batch widens its numbers in place, which it cannot to 16 bytes. */
    if (intake.weighted && intake.type == TYPE_AUTO && has_complex_weight(edges)) {
        intake.type = TYPE_FC64;
    }
    report_text(&intake.report, "format", "json");
    return add_edges(&intake, edges) && add_vertices(&intake, vertices) ? intake_finish(&intake)
                                                                        : NULL;
}
