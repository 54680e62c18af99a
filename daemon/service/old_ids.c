/* A result holds the ids of the version that it was computed on, which may outlive that version. */
#include <stdlib.h>

#include "daemon/service/job_table.h"
#include "daemon/service/service.h"

enum { ID_SETS_PER_GRAPH = 3 };

/* The distinct sets that a graph refers to, or NULLs. Takes NULL. */
typedef struct {
    const Ids *sets[ID_SETS_PER_GRAPH];
} HeldIds;

static HeldIds id_sets_of(const Graph *graph) {
    if (!graph) {
        return (HeldIds){0};
    }
    const Ids *rows = graph->row_ids == graph->col_ids ? NULL : graph->row_ids;
    const Ids *labels = graph->labels == graph->col_ids ? NULL : graph->labels;
    return (HeldIds){{graph->col_ids, rows, labels}};
}

/* Interned ids are shared, so they count for no one result. */
uint64_t own_ids_bytes(const Result *result) {
    HeldIds held = id_sets_of(result->whole);
    uint64_t bytes = 0;
    for (int i = 0; i < ID_SETS_PER_GRAPH; i++) {
        bytes += held.sets[i] && !ids_serial(held.sets[i]) ? ids_bytes(held.sets[i]) : 0;
    }
    return bytes;
}

/* The ids of all that is named, by their serials in ascending order. */
typedef struct {
    uint64_t *serials;
    size_t count;
} LiveIds;

static int compare_serials(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool list_live_ids(Catalog *catalog, LiveIds *live) {
    CLEANUP(graph_list_free) GraphList list = {0};
    Error ignored = {0};
    if (!catalog_list(catalog, "", &list, &ignored) ||
        !(live->serials = calloc(ID_SETS_PER_GRAPH * list.count + 1, sizeof *live->serials))) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        HeldIds used = id_sets_of(list.graphs[i]);
        for (int set = 0; set < ID_SETS_PER_GRAPH; set++) {
            live->serials[live->count++] = ids_serial(used.sets[set]);
        }
    }
    qsort(live->serials, live->count, sizeof *live->serials, compare_serials);
    return true;
}

/* Ids that the result still holds of a version that has been replaced or deleted, or NULL. */
static const Ids *old_ids_of(const JobRecord *job, const LiveIds *live) {
    HeldIds held = id_sets_of(job->result.whole);
    for (int i = 0; i < ID_SETS_PER_GRAPH; i++) {
        uint64_t serial = ids_serial(held.sets[i]);
        if (held.sets[i] && serial != 0 && held.sets[i]->kind != IDS_RANGE &&
            !bsearch(&serial, live->serials, live->count, sizeof serial, compare_serials)) {
            return held.sets[i];
        }
    }
    return NULL;
}

static bool holds_ids(const JobRecord *job, const Ids *ids) {
    HeldIds held = id_sets_of(job->result.whole);
    return held.sets[0] == ids || held.sets[1] == ids || held.sets[2] == ids;
}

/* The result that a team paged last always stays, or anyone's bomb would end the paging. */
static bool gives_way(const JobRecord *job, bool even_spared) {
    return job->shelf == SHELF_ORDINARY ||
           (even_spared && job != TAILQ_FIRST(&job->tenant->shelves[SHELF_PAGED].jobs));
}

/* The oldest such ids are freed only once every result that holds them has gone. */
static void take_holders_of_old_ids(Jobs *jobs, const LiveIds *live, bool even_spared,
                                    struct JobList *taken) {
    const Ids *old = NULL;
    for (JobRecord *job = TAILQ_LAST(&jobs->kept, JobList), *newer = NULL; job; job = newer) {
        newer = TAILQ_PREV(job, JobList, link);
        if (!gives_way(job, even_spared)) {
            continue;
        }
        old = old ? old : old_ids_of(job, live);
        if (old && holds_ids(job, old)) {
            jobs_unlist(jobs, job);
            TAILQ_INSERT_TAIL(taken, job, link);
        }
    }
}

bool forget_holders_of_old_ids(Jobs *jobs) {
    LiveIds live = {0};
    if (!list_live_ids(jobs->service->catalog, &live)) {
        return false;
    }
    struct JobList taken = TAILQ_HEAD_INITIALIZER(taken);
    pthread_mutex_lock(&jobs->lock);
    take_holders_of_old_ids(jobs, &live, false, &taken);
    if (TAILQ_EMPTY(&taken)) {
        take_holders_of_old_ids(jobs, &live, true, &taken);
    }
    pthread_mutex_unlock(&jobs->lock);
    free(live.serials);
    bool has_freed = !TAILQ_EMPTY(&taken);
    for (JobRecord *job = TAILQ_FIRST(&taken), *next = NULL; job; job = next) {
        next = TAILQ_NEXT(job, link);
        job_release(job);
    }
    return has_freed;
}
