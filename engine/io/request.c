/* Graphs whose edges are written in a request. */
#include "engine/io/request.h"

#include "engine/io/draft/draft.h"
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

static bool add_weight(Draft *draft, Part *part, const Edge *edge) {
    Error *error = &draft->run->error;
    if (edge->has_weight != draft->weighted && !draft_ignores_weights(draft)) {
        return fail(error, STATUS_INVALID,
                    "`edges[%zu]` has %s weight, unlike the first; give every edge one, or none",
                    (size_t)part->count, edge->has_weight ? "a" : "no");
    }
    if (!draft->weighted) {
        return true;
    }
    Scalar weight = draft->type == TYPE_BOOL ? scalar_cast(edge->weight, TYPE_BOOL) : edge->weight;
    if (draft->type != TYPE_AUTO && !weight_cast(&weight, draft->type)) {
        return fail(error, STATUS_INVALID,
                    "the weight of `edges[%zu]` does not fit %s; give a `type` that holds it",
                    (size_t)part->count, TYPE_NAMES[draft->type]);
    }
    part_set_weight(draft, part, weight);
    return true;
}

static bool add_edges(Draft *draft, EdgeList edges) {
    Run *run = draft->run;
    Part *part = draft_add_part(draft);
    if (!part || !part_open(draft, part, edges.count)) {
        return false;
    }
    for (; part->count < edges.count; part->count++) {
        Edge edge = edges.items[part->count];
        if (!request_id(run, "edges", part->count, &edge.from) ||
            !request_id(run, "edges", part->count, &edge.to) ||
            !part_set_id(draft, part, SIDE_ROWS, edge.from) ||
            !part_set_id(draft, part, SIDE_COLS, edge.to) || !add_weight(draft, part, &edge)) {
            return false;
        }
    }
    return part_close(draft, part);
}

static bool add_vertices(Draft *draft, IdList vertices) {
    if (vertices.count == 0) {
        return true;
    }
    if (draft->bipartite) {
        return fail(&draft->run->error, STATUS_INVALID,
                    "`vertices` cannot say which side of a `bipartite` graph they are on");
    }
    for (size_t i = 0; i < vertices.count; i++) {
        Id id = vertices.items[i];
        if (!request_id(draft->run, "vertices", i, &id)) {
            return false;
        }
    }
    draft->more_vertices = ids_from_list(draft->run, vertices);
    return draft->more_vertices != NULL;
}

Graph *graph_from_edges(Run *run, EdgeList edges, IdList vertices, const LoadOptions *options) {
    SCOPED_DRAFT draft;
    if (!draft_begin(&draft, run, options)) {
        return NULL;
    }
    draft.weighted = edges.count > 0 && edges.items[0].has_weight && !draft_ignores_weights(&draft);
    report_text(&draft.report, "format", "json");
    return add_edges(&draft, edges) && add_vertices(&draft, vertices) ? draft_finish(&draft) : NULL;
}
