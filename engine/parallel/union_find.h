// A forest that threads join concurrently. A root is only ever hung under a smaller vertex, so each
// tree's root is its smallest member.
//
// Parents are peeked at, so that on a GPU a large tree's root stays in L1. A stale parent is still
// an ancestor, and a stale root is found out by the compare-and-swap that would hang it.
#pragma once

#include "engine/base/portable.h"

template <class Atomics> struct BasicForest {
    uint32_t *parents;

    // Halves the path on the way.
    DEVICE uint32_t find_root(uint32_t vertex) const {
        uint32_t parent = parent_of(vertex);
        for (uint32_t above = parent_of(parent); above != parent; above = parent_of(parent)) {
            Atomics::store(parents + vertex, above);
            vertex = parent;
            parent = above;
        }
        return parent;
    }

    DEVICE void join(uint32_t a, uint32_t b) const {
        a = find_root(a);
        b = find_root(b);
        while (a != b) {
            uint32_t high = a > b ? a : b;
            b = a > b ? b : a;
            uint32_t parent = Atomics::compare_and_swap(parents + high, high, b);
            a = parent == high ? b : find_root(parent);
        }
    }

    // Hangs a vertex on its root, while nothing is being joined. Each step is published, which
    // shortens long chains for all.
    DEVICE void flatten(uint32_t vertex) const {
        uint32_t parent = parent_of(vertex);
        for (uint32_t above = parent_of(parent); above != parent; above = parent_of(parent)) {
            Atomics::store(parents + vertex, parent = above);
        }
    }

    DEVICE uint32_t parent_of(uint32_t vertex) const {
        return Atomics::peek(parents + vertex);
    }
};
