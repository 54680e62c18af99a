/* What bfs and sssp share: their sources, and a result with a row for each. */
#pragma once

#include "engine/algorithms/each.h"

typedef struct {
    uint32_t *sources; /* On the host: distinct and ascending. */
    uint32_t source_count;
    uint32_t vertices;
    Matrix *rows;    /* A private bitmap, to be filled in and its entries counted. */
    Buffer *parents; /* A slot for each of its slots, or NULL. */
} Traversal;

/* Reads `source` or `sources`, and allocates the result. */
bool traversal_begin(Run *run, const Question *question, Type type, bool with_parents,
                     Traversal *traversal);
void traversal_free(Traversal *traversal);

#define SCOPED_TRAVERSAL CLEANUP(traversal_free) Traversal

/* The addresses of one source's row. */
uint8_t *traversal_reached(const Traversal *traversal, uint32_t row);
void *traversal_values(const Traversal *traversal, uint32_t row);
uint32_t *traversal_parents(const Traversal *traversal, uint32_t row);

bool traversal_answer(Run *run, const Question *question, const Traversal *traversal,
                      Result *result);

/* Fills a traversal of TYPE_INT32 with depths, and with parents if it has room for them. */
typedef bool Searcher(Run *run, Matrix *matrix, int32_t max_depth, Traversal *traversal);
Searcher search_breadth_first;

/* The same for only some of its rows. */
bool search_from_some(Run *run, Matrix *matrix, int32_t max_depth, Span sources,
                      Traversal *traversal);

/* The same in a rank: of one source, with a matrix made by staging_run, and of any number. */
Searcher search_split_graph;
Searcher search_dealt_sources;
