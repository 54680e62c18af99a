// What the back ends' histograms of labels share.
#pragma once

#include "engine/parallel/array.h"

struct LabelCounts {
    uint64_t distinct;
    uint64_t largest;
};

// Orders the labels in a vote: the greatest key wins, and every key is above zero.
PORTABLE uint64_t ballot_key(uint32_t label, uint32_t votes) {
    return uint64_t{votes} << 32 | ~label;
}

PORTABLE uint32_t ballot_label(uint64_t key) {
    return ~static_cast<uint32_t>(key);
}

PORTABLE uint32_t label_of(const uint32_t *labels, uint32_t vertex) {
    return labels ? labels[vertex] : vertex;
}

PORTABLE uint32_t votes_at(const View *votes, uint64_t slot) {
    return votes->values ? static_cast<const uint32_t *>(votes->values)[slot] : 1;
}

// The commonest label of a sample, if it has a majority. Vertices that are their own label do not
// count, since most of them are alone.
PORTABLE uint32_t likely_commonest_label(const uint32_t *labels, uint32_t vertices) {
    constexpr int SAMPLES = 32;
    uint32_t leader = 0;
    int lead = 0;
    UNROLL
    for (int i = 0; i < SAMPLES; i++) {
        auto vertex = static_cast<uint32_t>((scramble(i) >> 32) * vertices >> 32);
        uint32_t label = labels[vertex];
        bool counts = label != vertex;
        leader = counts && lead == 0 ? label : leader;
        lead += !counts ? 0 : label == leader ? 1 : -1;
    }
    return leader;
}
