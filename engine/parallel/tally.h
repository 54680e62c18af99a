// What the back ends' tallies share. A tally adds up the weights of a row's entries by label, and
// finds the best label: README.md.
#pragma once

#include "engine/parallel/queue.h"

// The greatest keys of a row's own label and of its others. Zero where there is none.
struct Verdict {
    uint64_t own;
    uint64_t other;
};

// A sparse matrix of uint64, or iso for 1 on each entry.
struct WeightedRows {
    Adjacency rows;
    const uint64_t *weights;
    uint32_t hash_secret;

    HOST_DEVICE uint64_t weight(uint64_t slot) const {
        return weights ? read_only(weights + slot) : 1;
    }
};

inline WeightedRows weighted_rows_of(Run *run, Matrix *sparse) {
    View view = view_of(run, sparse, READ_ENTRIES);
    return {adjacency_of(run, sparse), static_cast<const uint64_t *>(view.values), hash_secret()};
}
