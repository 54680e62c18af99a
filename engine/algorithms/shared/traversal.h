/* What bfs and sssp share: their sources, and a result with a row for each. */
#pragma once

#include "engine/algorithms/shared/direction.h"

/* The struct of each starts with this, and its parameters go on from the graph with these. */
typedef struct {
    Operand graph;
    OptionalId source;
    IdList sources;
    bool parents;
    EdgeDirection direction;
} TraversalParameters;

#define SOURCE_PARAMETER                                                                           \
    PARAMETER(TraversalParameters, source, PARAMETER_VERTEX, "One id; the result is a vector.",    \
              .positional = true)
#define SOURCES_PARAMETER                                                                          \
    PARAMETER(TraversalParameters, sources, PARAMETER_VERTICES,                                    \
              "In place of `source`; the result is a matrix with a row for each distinct one, in " \
              "id order.")
#define PARENTS_PARAMETER                                                                          \
    PARAMETER(TraversalParameters, parents, PARAMETER_FLAG, "Adds the column `parents`.")
#define PARENTS_OUTPUT                                                                             \
    {                                                                                              \
        "parents", OUTPUT_VERTEX_COLUMN,                                                           \
            .help = "With `parents`, the vertex before each on its path. A source is its own.",    \
            .heading = "parent"                                                                    \
    }

/* Passes a list that was not given. */
bool check_has_sources(IdList sources, Error *error);

bool check_traversal(const void *arguments, Error *error);

Foresight foresee_traversal(const TraversalParameters *parameters, Type type);

/* `model` is of one pass, which serves `sources_per_pass`. A result's value has `value_bytes`. */
Cost traversal_cost(const TraversalParameters *parameters, CostModel model, double sources_per_pass,
                    double value_bytes);

typedef struct {
    uint32_t *sources; /* On the host: distinct and ascending. */
    uint32_t source_count;
    uint32_t vertices;
    Matrix *rows;    /* A private bitmap, to be filled in and its entries counted. */
    Buffer *parents; /* A slot for each of its slots, or NULL. */
} Traversal;

/* Reads `source` or `sources`, and allocates the result. */
bool traversal_begin(Run *run, const OperationInput *input, Type type, bool with_parents,
                     Traversal *traversal);
void traversal_free(Traversal *traversal);

#define SCOPED_TRAVERSAL CLEANUP(traversal_free) Traversal

/* The addresses of one source's row. */
uint8_t *traversal_reached(const Traversal *traversal, uint32_t row);
void *traversal_values(const Traversal *traversal, uint32_t row);
uint32_t *traversal_parents(const Traversal *traversal, uint32_t row);

bool traversal_answer(Run *run, const OperationInput *input, const Traversal *traversal,
                      Result *result);

/* Fills a traversal of TYPE_INT32 with depths, and with parents if it has room for them. */
bool search_breadth_first(Run *run, Matrix *matrix, int32_t max_depth, Traversal *traversal);

/* The same in any direction. */
bool search_in_direction(Run *run, Matrix *matrix, EdgeDirection direction, int32_t max_depth,
                         Traversal *traversal);

/* The same with least total weights, in TYPE_INT64 or TYPE_FP64. Some may have overflowed. */
bool search_weighted(Run *run, Matrix *matrix, Traversal *traversal);

/* The same where weights may be negative. It fails at an overflow, or a negative cycle, which it
 * names. The traversal need have no room for parents. */
bool search_signed(Run *run, Matrix *matrix, const Ids *ids, Traversal *traversal);

/* Fails if it has overflowed. */
bool check_distance(Run *run, Scalar distance);

/* The narrowest range of distances that is worth a round of its own. Cached. */
bool bucket_width_of(Run *run, Matrix *weights, double *width);

/* Follows the first source's parents back from the target, and adds `path` and `distance`. */
bool trace_path(Run *run, const Traversal *traversal, uint32_t target, Result *result);
