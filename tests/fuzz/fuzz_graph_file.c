/* An upload: a line of load options, and then a file in any text format, packed or not. */
#include "proto/request/graph.h"
#include "tests/fuzz/harness.h"

enum { MOST_UNPACKED_BYTES = 1 << 15 };

void fuzz(Run *run, FuzzBytes input) {
    json_t *query = take_query(&input);
    CLEANUP(request_free) Request request = request_on(run);
    GraphRequest parsed;
    Graph *graph = NULL;
    if (read_upload_query(&request, query, &parsed)) {
        parsed.options.max_unpacked_bytes = MOST_UNPACKED_BYTES;
        graph = graph_load(run, source_of(&input), &parsed.options);
    }
    if (graph) {
        require_round_trip(run, graph);
    }
    examine(run, graph);
    json_decref(query);
}
