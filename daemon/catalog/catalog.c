#include "daemon/catalog/catalog.h"

#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "daemon/catalog/part_change.h"
#include "daemon/catalog/restore.h"
#include "daemon/process/serial.h"
#include "daemon/process/waiting.h"

/* A name that is being changed. */
typedef struct Claim {
    const char *name;
    LIST_ENTRY(Claim) link;
} Claim;

struct Catalog {
    PartStore store;
    uint64_t stamps; /* Atomic. */

    pthread_mutex_t lock; /* Guards all below. Never held across I/O or a graph's release. */
    pthread_cond_t claim_ended;
    void *by_name; /* A tsearch tree of the graphs' `name` members. */
    size_t count;
    LIST_HEAD(, Claim) claims;
    LIST_HEAD(, Quota) quotas;
};

static const char *const KIND_NAMES[] = {"graph", "vector", "table"};

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static Graph *graph_named(const void *name) {
    return (Graph *)((const char *)name - offsetof(Graph, name));
}

/* Needs the lock. Either graph may be NULL. */
static void count_change(Catalog *catalog, const char *name, const Graph *before,
                         const Graph *after) {
    for (Quota *quota = LIST_FIRST(&catalog->quotas); quota; quota = LIST_NEXT(quota, link)) {
        if (has_prefix(name, quota->prefix)) {
            quota_recount_stored(quota, quota_cost(before), quota_cost(after));
        }
    }
}

/* Puts the graph in the place of any other of its name. The catalog's reference to that one passes
 * to the caller. */
static bool insert(Catalog *catalog, Graph *graph, Error *error) {
    pthread_mutex_lock(&catalog->lock);
    char **node = tsearch(graph->name, &catalog->by_name, compare_names);
    if (node) {
        bool is_new = *node == graph->name;
        catalog->count += is_new;
        count_change(catalog, graph->name, is_new ? NULL : graph_named(*node), graph);
        *node = graph_retain(graph)->name;
    }
    pthread_mutex_unlock(&catalog->lock);
    return node || fail(error, STATUS_NO_MEMORY, "the system refused memory for the catalog");
}

static bool restore(void *context, Graph *graph, Error *error) {
    Catalog *catalog = context;
    graph->stamp = graph->stamp ? graph->stamp : serial_number(&catalog->stamps);
    Conditions is_free = {.if_version = NOT_GIVEN};
    return catalog_check_name(catalog, graph->name, KIND_ANY, &is_free, error) &&
           insert(catalog, graph, error);
}

Catalog *catalog_open(Engine *engine, const Config *config, const Log *log, Error *error) {
    Catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog) {
        fail(error, STATUS_NO_MEMORY, "the system refused memory for the catalog");
        return NULL;
    }
    catalog->stamps = serial_start();
    pthread_mutex_init(&catalog->lock, NULL);
    pthread_cond_init(&catalog->claim_ended, NULL);
    catalog->store = (PartStore){engine, config, .log = log};
    discards_init(&catalog->store.discards);
    if (!cluster_leads()) {
        return catalog;
    }
    if (!config->data_dir) {
        log_notice(log, "there is no --data-dir, so graphs are kept in memory only");
        return catalog;
    }
    catalog->store.disk = disk_open(config->data_dir, LEADER, config->max_disk, error);
    if (!catalog->store.disk || !restore_directory(&catalog->store, restore, catalog, error)) {
        catalog_close(catalog);
        return NULL;
    }
    log_notice(log, "restored %zu graphs, vectors and tables from %s", catalog->count,
               config->data_dir);
    return catalog;
}

PartStore *catalog_part_store(Catalog *catalog) {
    return &catalog->store;
}

static void release_node(void *name) {
    graph_release(graph_named(name));
}

void catalog_stop(Catalog *catalog) {
    if (catalog && catalog->store.disk) {
        discards_stop(&catalog->store.discards);
        disk_stop_folding(catalog->store.disk);
    }
}

void catalog_close(Catalog *catalog) {
    if (catalog) {
        discards_destroy(&catalog->store.discards);
        tdestroy(catalog->by_name, release_node);
        disk_close(catalog->store.disk);
        pthread_cond_destroy(&catalog->claim_ended);
        pthread_mutex_destroy(&catalog->lock);
        free(catalog);
    }
}

Graph *catalog_find(Catalog *catalog, const char *name) {
    pthread_mutex_lock(&catalog->lock);
    char **node = tfind(name, &catalog->by_name, compare_names);
    Graph *graph = node ? graph_retain(graph_named(*node)) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return graph;
}

Graph *catalog_get(Catalog *catalog, const char *name, Kind kind, Error *error) {
    SCOPED_GRAPH *graph = catalog_find(catalog, name);
    if (!graph) {
        bool may_be_unread = catalog_disk_use(catalog).unread_files > 0;
        fail(error, STATUS_NOT_FOUND, "there is no %s named \"%.128s\"; GET /v1/%ss lists them%s",
             KIND_NAMES[kind], name, KIND_NAMES[kind],
             may_be_unread ? ". Some stored files could not be loaded, and the log says why" : "");
        return NULL;
    }
    if (kind_of(graph) != kind) {
        fail(error, STATUS_NOT_FOUND, "\"%s\" is not a %s; see /v1/%ss/%s", name, KIND_NAMES[kind],
             KIND_NAMES[kind_of(graph)], name);
        return NULL;
    }
    return graph_retain(graph);
}

/* A walk over the names that have a prefix. */
typedef struct {
    const char *prefix;
    GraphList *list; /* If set, it gets a reference to each graph. */
    uint64_t cost;
} NameSurvey;

static void survey_node(const void *node, VISIT visit, void *context) {
    NameSurvey *survey = context;
    Graph *graph = graph_named(*(char *const *)node);
    if ((visit != postorder && visit != leaf) || !has_prefix(graph->name, survey->prefix)) {
        return;
    }
    survey->cost += quota_cost(graph);
    if (survey->list) {
        survey->list->graphs[survey->list->count++] = graph_retain(graph);
    }
}

bool catalog_list(Catalog *catalog, const char *prefix, GraphList *list, Error *error) {
    pthread_mutex_lock(&catalog->lock);
    *list = (GraphList){.graphs = calloc(catalog->count + 1, sizeof(Graph *))};
    if (list->graphs) {
        twalk_r(catalog->by_name, survey_node, &(NameSurvey){.prefix = prefix, .list = list});
    }
    pthread_mutex_unlock(&catalog->lock);
    return list->graphs || fail(error, STATUS_NO_MEMORY, "the system refused memory for the list");
}

void catalog_track_quota(Catalog *catalog, Quota *quota, const char *prefix) {
    NameSurvey survey = {.prefix = prefix};
    pthread_mutex_lock(&catalog->lock);
    if (!quota->is_listed) {
        quota->is_listed = true;
        LIST_INSERT_HEAD(&catalog->quotas, quota, link);
    }
    snprintf(quota->prefix, sizeof quota->prefix, "%s", prefix);
    twalk_r(catalog->by_name, survey_node, &survey);
    quota_recount_stored(quota, __atomic_load_n(&quota->stored_bytes, __ATOMIC_RELAXED),
                         survey.cost);
    pthread_mutex_unlock(&catalog->lock);
}

void graph_list_free(GraphList *list) {
    for (size_t i = 0; i < list->count; i++) {
        graph_release(list->graphs[i]);
    }
    free(list->graphs);
}

static bool may_displace(const char *name, const Graph *current, Kind kind,
                         const Conditions *conditions, Error *error) {
    if (!conditions_hold(conditions, name, current, error)) {
        return false;
    }
    if (!current) {
        return true;
    }
    const char *what = KIND_NAMES[kind_of(current)];
    if (kind != KIND_ANY && kind != kind_of(current)) {
        return fail(error, STATUS_CONFLICT,
                    "\"%s\" is a %s, which a %s cannot replace; delete it or choose another name",
                    current->name, what, KIND_NAMES[kind]);
    }
    return conditions_allow_replacing(conditions) ||
           fail(error, STATUS_CONFLICT,
                "a %s named \"%s\" exists; set `replace` to true or choose another name", what,
                current->name);
}

bool catalog_check_name(Catalog *catalog, const char *name, Kind kind, const Conditions *conditions,
                        Error *error) {
    SCOPED_GRAPH *current = catalog_find(catalog, name);
    return may_displace(name, current, kind, conditions, error);
}

static bool is_claimed(const Catalog *catalog, const char *name) {
    const Claim *claim = LIST_FIRST(&catalog->claims);
    while (claim && strcmp(claim->name, name) != 0) {
        claim = LIST_NEXT(claim, link);
    }
    return claim != NULL;
}

/* A change that is cancelled while it waits for its turn takes none. */
static bool begin_claim(Catalog *catalog, Run *run, Claim *claim, const char *name) {
    claim->name = name;
    bool goes_on = true;
    pthread_mutex_lock(&catalog->lock);
    while (goes_on && is_claimed(catalog, name)) {
        goes_on = wait_while_run_continues(run, &catalog->claim_ended, &catalog->lock);
    }
    if (goes_on) {
        LIST_INSERT_HEAD(&catalog->claims, claim, link);
    }
    pthread_mutex_unlock(&catalog->lock);
    return goes_on;
}

static void end_claim(Catalog *catalog, Claim *claim) {
    pthread_mutex_lock(&catalog->lock);
    LIST_REMOVE(claim, link);
    pthread_cond_broadcast(&catalog->claim_ended);
    pthread_mutex_unlock(&catalog->lock);
}

/* The caller has claimed the name, and holds a reference to `current` if there is one. `change` is
 * what made the graph of that, or NULL. */
static bool commit(Catalog *catalog, Run *run, const char *name, Graph *graph, Graph *current,
                   const Change *change) {
    snprintf(graph->name, sizeof graph->name, "%s", name);
    graph->version = current ? current->version + 1 : 1;
    graph->stamp = serial_number(&catalog->stamps);
    if (!run_continues(run) || !part_store_save(&catalog->store, run, graph, current, change)) {
        return false;
    }
    if (!insert(catalog, graph, &run->error)) { /* Only a new name can fail. */
        part_store_remove(&catalog->store, graph, &run->error);
        return false;
    }
    graph_release(current);
    return true;
}

/* The growth is claimed first, so that changes to other names cannot take the same room. */
static bool commit_within(Quota *quota, Catalog *catalog, Run *run, const char *name, Graph *graph,
                          Graph *current, const Change *change) {
    uint64_t growth = quota_cost(graph) - min_u64(quota_cost(current), quota_cost(graph));
    if (quota && !quota_claim(quota, growth, "delete a graph, a vector or a result", &run->error)) {
        return false;
    }
    bool is_committed = commit(catalog, run, name, graph, current, change);
    if (quota) {
        quota_recount(quota, growth, 0);
    }
    return is_committed;
}

bool catalog_put(Catalog *catalog, Run *run, const char *name, Graph *graph,
                 const Conditions *conditions) {
    Claim claim;
    if (!begin_claim(catalog, run, &claim, name)) {
        return false;
    }
    SCOPED_GRAPH *current = catalog_find(catalog, name);
    bool is_put = may_displace(name, current, kind_of(graph), conditions, &run->error) &&
                  commit_within(conditions->quota, catalog, run, name, graph, current, NULL);
    end_claim(catalog, &claim);
    return is_put;
}

static Graph *apply(Run *run, const Graph *current, const Change *change) {
    return current->part ? change_apply_to_parts(run, current, change)
                         : change_apply(run, current, change);
}

Graph *catalog_revise(Catalog *catalog, Run *run, const char *name, Kind kind,
                      const Conditions *conditions, const Change *change) {
    Claim claim;
    if (!begin_claim(catalog, run, &claim, name)) {
        return NULL;
    }
    SCOPED_GRAPH *current = catalog_get(catalog, name, kind, &run->error);
    bool is_expected = current && conditions_hold(conditions, name, current, &run->error);
    SCOPED_GRAPH *next = is_expected ? apply(run, current, change) : NULL;
    bool is_revised =
        next && commit_within(conditions->quota, catalog, run, name, next, current, change);
    end_claim(catalog, &claim);
    return is_revised ? graph_retain(next) : NULL;
}

bool catalog_delete(Catalog *catalog, Run *run, const char *name, Kind kind,
                    const Conditions *conditions) {
    Claim claim;
    if (!begin_claim(catalog, run, &claim, name)) {
        return false;
    }
    SCOPED_GRAPH *current = catalog_get(catalog, name, kind, &run->error);
    bool is_deleted = current && conditions_hold(conditions, name, current, &run->error) &&
                      part_store_remove(&catalog->store, current, &run->error);
    if (is_deleted) {
        pthread_mutex_lock(&catalog->lock);
        tdelete(name, &catalog->by_name, compare_names);
        catalog->count--;
        count_change(catalog, name, current, NULL);
        pthread_mutex_unlock(&catalog->lock);
        graph_release(current);
    }
    end_claim(catalog, &claim);
    return is_deleted;
}

bool catalog_check_writable(Catalog *catalog, Error *error) {
    return !catalog->store.disk || disk_check_writable(catalog->store.disk, error);
}

DiskUse catalog_disk_use(Catalog *catalog) {
    return catalog->store.disk ? disk_use(catalog->store.disk) : (DiskUse){0};
}
