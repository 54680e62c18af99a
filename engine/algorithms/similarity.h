/* What the parts of `similarity` share. */
#pragma once

#include "engine/algorithms/shared/record.h"
#include "engine/algorithms/similarity_steps.h"
#include "engine/matrix/indices.h"

/* The vertices that are compared. The matrices are FORMAT_SPARSE, and the product of the first two
 * gives each pair's sum over its shared neighbours. */
typedef struct {
    Matrix *rows; /* A row for each vertex, and a column for each neighbour. */
    Matrix *transpose;
    MxmOptions product;
    PairScoring scoring;
    bool has_negative_weight;
    Matrix *links; /* The pairs to leave out, or NULL. */
    KeepPerRow keep;
} Neighbourhoods;

/* Of a product, and with its entries. */
Matrix *scores_of_sums(Run *run, const PairScoring *scoring, Matrix *sums);

/* A row of scores for each of `sources`, or for every vertex if its items are NULL. */
Matrix *similar_vertices(Run *run, const Neighbourhoods *all, IndexSet sources);

/* The bytes that this takes, for a product and a result of so many entries. */
double similar_vertices_bytes(double product_entries, double result_entries);

/* A transpose whose hubs have only the vertices that could be among a row's best through hubs
 * alone. It is NULL if that would save little. */
typedef struct {
    Matrix *transpose;
    HubSet hubs;
    Buffer *memory;
    double *linked; /* On the host, by vertex: for hub_shortcut_serves. NULL without `links`. */
} HubShortcut;

/* `terms` is the work without it. */
bool hub_shortcut_begin(Run *run, const Neighbourhoods *all, double terms, HubShortcut *shortcut);
void hub_shortcut_free(HubShortcut *shortcut);

/* False for a vertex whose links may rule out too many of those that the hubs still have. */
bool hub_shortcut_serves(const HubShortcut *shortcut, uint32_t vertex);
