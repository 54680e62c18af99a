/* The vertices that a search from two ends has come to, numbered in that order. Time and memory
 * follow their count, not the graph's. For one thread, on the host. */
#pragma once

#include "engine/base/hash.h"
#include "engine/matrix/matrix.h"

enum { FROM_SOURCE, FROM_TARGET, SEARCH_ENDS };

typedef struct {
    uint32_t vertex;
    uint32_t parents[SEARCH_ENDS]; /* The next visit towards each end, or NO_INDEX. */
} Visit;

typedef struct {
    Visit *items;
    uint32_t count;
    uint32_t limit; /* The count at which the table grows. */
    /* An open-addressing table of visits' numbers, NO_INDEX where empty. Once a good part of the
     * graph is visited it is direct: each vertex has its own cell, and neighbours stay close. */
    uint32_t *cells;
    bool is_direct;
    uint32_t mask;
    uint32_t secret;
    uint32_t vertices;
    uint64_t item_capacity;
    uint64_t cell_capacity;
} Visits;

/* Starts a search, in a zeroed struct or in the memory of the last one. */
bool visits_begin(Run *run, Visits *visits, uint32_t vertices);
bool visits_grow(Run *run, Visits *visits);
void visits_free(Visits *visits);

/* The cell that has the vertex, or else the empty one where it belongs. */
static inline uint32_t *visits_cell(const Visits *visits, uint32_t vertex) {
    if (visits->is_direct) {
        return &visits->cells[vertex];
    }
    uint32_t cell = hash_cell(vertex, visits->secret, visits->mask + (uint64_t)1);
    while (visits->cells[cell] != NO_INDEX && visits->items[visits->cells[cell]].vertex != vertex) {
        cell = (cell + 1) & visits->mask;
    }
    return &visits->cells[cell];
}

/* The number of the vertex's visit, which is added with no parents if it is the first. NO_INDEX if
 * there is no memory. `items` may move. */
static inline uint32_t visits_add(Run *run, Visits *visits, uint32_t vertex) {
    uint32_t *cell = visits_cell(visits, vertex);
    if (*cell != NO_INDEX) {
        return *cell;
    }
    uint32_t number = visits->count++;
    *cell = number;
    visits->items[number] = (Visit){vertex, {NO_INDEX, NO_INDEX}};
    return visits->count < visits->limit || visits_grow(run, visits) ? number : NO_INDEX;
}

/* An array from memory_allocate, or NULL, with room for `count` items and its contents kept. It
 * frees the array and returns NULL on failure. */
void *with_room(Run *run, void *array, uint64_t *capacity, uint64_t count, size_t size);
