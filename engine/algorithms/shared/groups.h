/* What the algorithms that put vertices in groups share: sizes and modularity. */
#pragma once

#include "engine/algorithms/shared/record.h"

/* The row for a member `bool sizes`. */
#define SIZES_PARAMETER(type)                                                                      \
    PARAMETER(type, sizes, PARAMETER_FLAG,                                                         \
              "Gives each group's size by its label, in place of the labels.")

/* A full int32 vector of vertices becomes the result or, with `sizes`, how often each occurs. */
bool answer_with_groups(Run *run, const OperationInput *input, Matrix *labels, bool sizes,
                        Result *result);
Foresight foresee_groups(const Operand *graph, bool sizes);

/* The struct of an operation on modularity starts with this, and has the rows below. */
typedef struct {
    Operand graph;
    double resolution;
    bool weighted;
} ModularityParameters;

ParameterTest modularity_is_weighted;

#define MODULARITY_GRAPH_PARAMETER                                                                 \
    GRAPH_PARAMETER("Read as undirected.", .reads_values = modularity_is_weighted)
#define MODULARITY_PARAMETERS                                                                      \
    PARAMETER(ModularityParameters, resolution, PARAMETER_REAL,                                    \
              "Above 1 favours smaller communities, and below 1 larger.", DEFAULT(1), AT_LEAST(0), \
              BELOW(1e15)),                                                                        \
        PARAMETER(ModularityParameters, weighted, PARAMETER_FLAG,                                  \
                  "Adds up the edges' weights, in place of counting them.")

/* A graph as modularity sees it. Its weights are whole numbers, so that sums of them are the same
 * in any order. */
typedef struct {
    /* Symmetric and sparse: int64, with a loop's weight doubled, or iso for 1 on each edge. */
    Matrix *links;
    Buffer *strengths; /* uint64: each vertex's degree by weight. */
    uint64_t total;    /* Of the strengths. */
} Network;

bool network_open(Run *run, const OperationInput *input, Network *network);
void network_free(Network *network);

#define SCOPED_NETWORK CLEANUP(network_free) Network

/* `labels` are vertices, on the run's device. It is 0 for a network with no weight. */
bool network_modularity(Run *run, const Network *network, const uint32_t *labels, double resolution,
                        double *modularity);

/* What opening one adds to a model, beyond the graph's undirected pattern. */
CostModel with_network_cost(const ModularityParameters *parameters, CostModel model);
