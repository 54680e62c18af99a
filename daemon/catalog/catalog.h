/* The named graphs, vectors and tables, which share one namespace. Reading never waits for the
 * disk. With a data directory, a change is on disk before anyone can see it. */
#pragma once

#include "daemon/catalog/conditions.h"
#include "daemon/process/config.h"
#include "daemon/process/log.h"
#include "engine/graph/change.h"

typedef struct Catalog Catalog;

typedef enum { KIND_GRAPH, KIND_VECTOR, KIND_TABLE, KIND_ANY } Kind;

static inline Kind kind_of(const Graph *graph) {
    return graph_is_table(graph) ? KIND_TABLE : graph_is_vector(graph) ? KIND_VECTOR : KIND_GRAPH;
}

/* Restores all that the data directory holds. */
Catalog *catalog_open(Engine *engine, const Config *config, const Log *log, Error *error);
void catalog_close(Catalog *catalog);

/* Ends its work in the background, which takes memory as any run does. Both take NULL. */
void catalog_stop(Catalog *catalog);

/* New references. catalog_find gives NULL for a free name; catalog_get fails. */
Graph *catalog_find(Catalog *catalog, const char *name);
Graph *catalog_get(Catalog *catalog, const char *name, Kind kind, Error *error);

/* In the order of their names. */
typedef struct {
    Graph **graphs;
    size_t count;
} GraphList;

bool catalog_list(Catalog *catalog, const char *prefix, GraphList *list, Error *error);
void graph_list_free(GraphList *list);

/* From now on, what is stored under this prefix counts against the quota, whoever stores it. */
void catalog_track_quota(Catalog *catalog, Quota *quota, const char *prefix);

/* Whether catalog_put would take the name now, so that work for a taken one need not start. */
bool catalog_check_name(Catalog *catalog, const char *name, Kind kind, const Conditions *conditions,
                        Error *error);

/* The changes below may block, need a run on the host, and take turns by name. */

/* Names and numbers a graph that no other thread can see yet, and retains it. */
bool catalog_put(Catalog *catalog, Run *run, const char *name, Graph *graph,
                 const Conditions *conditions);

/* Applies a change to the current version, and returns a reference to the next. */
Graph *catalog_revise(Catalog *catalog, Run *run, const char *name, Kind kind,
                      const Conditions *conditions, const Change *change);

bool catalog_delete(Catalog *catalog, Run *run, const char *name, Kind kind,
                    const Conditions *conditions);

/* Fails if a change could not be kept now. It may block. */
bool catalog_check_writable(Catalog *catalog, Error *error);

typedef struct {
    uint64_t bytes;
    uint64_t log_bytes; /* Among those. */
    uint64_t folds;
    uint64_t fold_failures;
    uint64_t unread_files; /* Too new or too large at start, or in damaged/. */
} DiskUse;

DiskUse catalog_disk_use(Catalog *catalog);
