/* A vector's upload: a line of options, and then a .npy file. */
#include "proto/request/graph.h"
#include "tests/fuzz/harness.h"

void fuzz(Run *run, FuzzBytes input) {
    json_t *query = take_query(&input);
    CLEANUP(request_free) Request request = request_on(run);
    VectorRequest parsed;
    if (read_vector_query(&request, query, &parsed)) {
        Ids *ids = parsed.ids_from ? parsed.ids_from->col_ids : NULL;
        examine(run, vector_from_npy(run, source_of(&input), ids, parsed.type));
    }
    json_decref(query);
}
