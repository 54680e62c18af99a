/* Requests that make, change or move a graph or a vector. */
#pragma once

#include "engine/job/execute.h"
#include "proto/request/request.h"

typedef enum { ORIGIN_UPLOAD, ORIGIN_GENERATE, ORIGIN_PATH, ORIGIN_EDGES } GraphOrigin;

typedef struct {
    GraphOrigin origin;
    const char *name; /* An upload's is in its URL instead. */
    bool replace;
    int64_t if_version; /* Or NOT_GIVEN. */
    LoadOptions options;

    Generator generator;
    Where where; /* To generate. */
    const char *path;
    EdgeList edges;
    IdList vertices;
} GraphRequest;

/* PUT /v1/graphs/{name} */
bool read_upload_query(Request *request, json_t *query, GraphRequest *parsed);

/* POST /v1/graphs */
bool read_graph_request(Request *request, json_t *query, GraphRequest *parsed);

typedef struct {
    EdgeList add;
    EdgeList remove;
    Duplicates duplicates;
    int64_t if_version; /* Or NOT_GIVEN. */
} PatchRequest;

bool read_patch_request(Request *request, PatchRequest *parsed);

/* POST /v1/graphs/{name}/edges */
bool read_edges_query(Request *request, json_t *query, GraphRequest *parsed);

typedef struct {
    unsigned components; /* As graph_prefetch takes them. */
    int64_t device;      /* A position, HOST_POSITION or NOT_GIVEN. */
    Hold hold;
} PrefetchRequest;

bool read_prefetch_request(Request *request, PrefetchRequest *parsed);

typedef struct {
    bool replace;
    int64_t if_version; /* Or NOT_GIVEN. */
    Graph *ids_from;    /* Or NULL. */
    ValueType type;
} VectorRequest;

/* PUT /v1/vectors/{name} */
bool read_vector_query(Request *request, json_t *query, VectorRequest *parsed);

/* Its body, if that is JSON. A vector's own export will do, and then gives the type. */
bool read_vector_json(Request *request, ValueType *type, Literal *literal);
