/* Radix sorts. */
#pragma once

#include "engine/device/memory.h"

/* Arrays from memory_allocate. */
typedef struct {
    uint64_t count;
    uint64_t *keys;
    uint64_t *payloads; /* NULL, or one that travels with each key. */
} Keyed;

bool keyed_allocate(Run *run, Keyed *keyed, uint64_t count, bool with_payloads);
void keyed_free(Keyed *keyed);

#define SCOPED_KEYED CLEANUP(keyed_free) Keyed

/* A stable parallel sort by `key & bits`. It may replace the arrays, or fail the run. */
void keyed_sort(Run *run, Keyed *keyed, uint64_t bits);

/* A coordinate as a key that sorts in row-major order. */
static inline uint64_t key_of(uint32_t row, uint32_t col) {
    return (uint64_t)row << 32 | col;
}

static inline uint32_t key_row(uint64_t key) {
    return (uint32_t)(key >> 32);
}

static inline uint32_t key_column(uint64_t key) {
    return (uint32_t)key;
}

#define KEY_ROW_BITS ((uint64_t)UINT32_MAX << 32)

/* Sorts indices below `limit` on the calling thread. `spare` has room for as many. */
void sort_indices(uint32_t *indices, uint32_t *spare, uint32_t count, uint32_t limit);
