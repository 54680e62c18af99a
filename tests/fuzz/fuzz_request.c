/* A request: a letter for its route, a line of parameters, and then a JSON body. */
#include "engine/graph/change_list.h"
#include "proto/request/graph.h"
#include "proto/request/job.h"
#include "proto/request/selection.h"
#include "tests/fuzz/harness.h"

static void create_graph(Run *run, Request *request, json_t *query) {
    GraphRequest parsed;
    if (read_graph_request(request, query, &parsed) && parsed.origin == ORIGIN_EDGES) {
        examine(run, graph_from_edges(run, parsed.edges, parsed.vertices, &parsed.options));
    }
}

static void patch_graph(Run *run, Request *request, const char *name) {
    PatchRequest parsed;
    SCOPED_CHANGE change = {0};
    if (!read_patch_request(request, &parsed)) {
        return;
    }
    const Graph *graph = request_find(request, name);
    if (change_from_lists(run, graph, parsed.add, parsed.remove, parsed.duplicates, &change)) {
        examine(run, change_apply(run, graph, &change));
    }
}

static void put_vector(Run *run, Request *request, json_t *query) {
    VectorRequest parsed;
    Literal literal = {0};
    if (read_vector_query(request, query, &parsed) &&
        read_vector_json(request, &parsed.type, &literal)) {
        Ids *ids = parsed.ids_from ? parsed.ids_from->col_ids : NULL;
        examine(run, vector_from_literal(run, &literal, ids, parsed.type.type));
    }
}

static void follow_route(Run *run, Request *request, json_t *query, char route) {
    bool succeeded = false;
    switch (route) {
    case 'c':
        create_graph(run, request, query);
        return;
    case 'g':
    case 't':
        patch_graph(run, request, (char[]){route, '\0'});
        return;
    case 'v':
        put_vector(run, request, query);
        return;
    case 'e':
        succeeded = read_vertices_query(request, query, &(Selection){0}, &(ExportOptions){0},
                                        &(bool){false});
        break;
    case 'p':
        succeeded = read_prefetch_request(request, &(PrefetchRequest){0});
        break;
    default:
        succeeded = read_job_request(request, NULL, &(JobRequest){0});
    }
    REQUIRE(succeeded != failed(&run->error));
}

void fuzz(Run *run, FuzzBytes input) {
    if (input.size == 0) {
        return;
    }
    FuzzBytes rest = {input.data + 1, input.size - 1};
    json_t *query = take_query(&rest);
    CLEANUP(request_free) Request request = request_on(run);
    if (request_read_body(&request, source_of(&rest))) {
        follow_route(run, &request, query, (char)input.data[0]);
    }
    json_decref(query);
}
