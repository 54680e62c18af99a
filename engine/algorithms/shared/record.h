/* What the algorithms' records have in common. */
#pragma once

#include "engine/call/operation.h"

/* An algorithm's struct starts with `Operand graph`, and its parameters with this row. The first
 * argument says how it reads the graph. */
#define GRAPH_PARAMETER(...)                                                                       \
    { "graph", PARAMETER_GRAPH, .required = true, .help = __VA_ARGS__ }

/* What one repetition typically costs: a source, an iteration, or the whole. */
typedef struct {
    double passes;        /* Over the entries. */
    bool intersects_rows; /* Each entry also costs about the mean row length. */
    double steps;
    double walks; /* Of a frontier; a fraction where repetitions share one. */
    double vertex_bytes;
    double entry_bytes;
    double repeats;    /* 0 for once. */
    double entries;    /* That it starts from; 0 for all. */
    bool is_one_sided; /* It needs neither the transpose nor the undirected form. */
} CostModel;

Cost algorithm_cost(const Operand *graph, CostModel model);

/* For an algorithm that can stream its graph, and holds `vertex_bytes` beside the panels. */
PanelCost in_row_panels(const Operand *graph, double sweeps, double vertex_bytes);

/* The same for one that counts triangles, in all or by vertex. */
PanelCost triangles_in_panels(const Operand *graph, bool by_vertex);

/* Results over the graph's vertices, and over pairs of them with as many entries as it has. */
Foresight foresee_by_vertex(const Operand *graph, Type type);
Foresight foresee_by_pair(const Operand *graph, Type type);

Foresight foresee_scores(const void *parameters); /* fp64 by vertex */
Foresight foresee_labels(const void *parameters); /* An id by vertex */

/* What sums of the graph's weights are kept in. */
Type distance_type(const Operand *graph);
