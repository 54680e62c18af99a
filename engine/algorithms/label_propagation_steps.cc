#include <parallel/frontier.h>

extern "C" {
#include "engine/algorithms/label_propagation_steps.h"
}

bool STEP(vote_labels)(Run *run, Matrix *votes, const uint32_t *labels, uint32_t *next,
                       bool *changed) {
    run_note_kernel(run, "vote");
    if (!labels && matrix_is_iso(votes)) { // Each row's labels tie, so the first one wins.
        Adjacency rows = adjacency_of(run, votes);
        for_each(run, votes->rows, [=] DEVICE(uint64_t vertex) {
            Span row = rows.of(vertex);
            next[vertex] = row.begin < row.end ? rows.indices[row.begin] : vertex;
        });
    } else {
        elect_labels(run, votes, labels, next);
    }
    uint64_t changes = sum_each(run, votes->rows, [=] DEVICE(uint64_t vertex) {
        return next[vertex] != label_of(labels, vertex);
    });
    *changed = changes > 0;
    return ok(run);
}
