/* Blocks of host memory that are freed together, such as the tables that a product's threads each
 * make on first use. Any thread working for the run may allocate. */
#pragma once

#include "engine/device/memory.h"

typedef struct {
    Run *run;
    void *latest; /* A block starts with the address of the one before it. */
} Pool;

enum { POOL_LINK_BYTES = 16 }; /* Which keeps a block aligned for any value. */

static inline void *pool_add(Pool *pool, uint64_t count, size_t size, bool is_zeroed) {
    count += size < POOL_LINK_BYTES ? POOL_LINK_BYTES : 1;
    void *block = (is_zeroed ? memory_zeroed : memory_allocate)(pool->run, count, size);
    if (!block) {
        return NULL;
    }
    *(void **)block = __atomic_exchange_n(&pool->latest, block, __ATOMIC_RELAXED);
    return (char *)block + POOL_LINK_BYTES;
}

static inline void *pool_allocate(Pool *pool, uint64_t count, size_t size) {
    return pool_add(pool, count, size, false);
}

static inline void *pool_zeroed(Pool *pool, uint64_t count, size_t size) {
    return pool_add(pool, count, size, true);
}

static inline void pool_free(Pool *pool) {
    while (pool->latest) {
        void *block = pool->latest;
        pool->latest = *(void **)block;
        memory_free(block);
    }
}

#define SCOPED_POOL CLEANUP(pool_free) Pool
