/* Which finished jobs are forgotten, and when. */
#include <stdlib.h>

#include "daemon/service/job_table.h"
#include "daemon/service/service.h"
#include "engine/base/clock.h"

enum { ID_SETS_PER_GRAPH = 3 };

/* The distinct sets that a graph refers to, and then NULLs. Takes NULL. */
typedef struct {
    const Ids *sets[ID_SETS_PER_GRAPH];
} IdSets;

static IdSets id_sets_of(const Graph *graph) {
    if (!graph) {
        return (IdSets){0};
    }
    const Ids *rows = graph->row_ids == graph->col_ids ? NULL : graph->row_ids;
    const Ids *labels = graph->labels == graph->col_ids ? NULL : graph->labels;
    return (IdSets){{graph->col_ids, rows, labels}};
}

/* Interned ids are shared, so they count for no one result. */
uint64_t bytes_kept_by(const JobRecord *job, const Result *result) {
    uint64_t bytes = job->charge.bytes + result_bytes(result) +
                     job->picked.count * (2 * sizeof(uint32_t) + type_size(job->picked.type));
    IdSets held = id_sets_of(result->whole);
    for (int i = 0; i < ID_SETS_PER_GRAPH; i++) {
        bytes += held.sets[i] && !ids_serial(held.sets[i]) ? ids_bytes(held.sets[i]) : 0;
    }
    return bytes;
}

void join_kept(Jobs *jobs, JobRecord *job, uint64_t bytes) {
    Tenant *tenant = job->tenant;
    quota_recount(&tenant->quota, job->kept_bytes, bytes);
    job->kept_bytes = bytes;
    TAILQ_INSERT_HEAD(&jobs->kept, job, link);
    TAILQ_INSERT_HEAD(&tenant->kept, job, tenant_link);
    jobs->tally.kept++;
    jobs->tally.kept_bytes += bytes;
    tenant->tally.kept++;
    tenant->tally.kept_bytes += bytes;
}

void leave_kept(Jobs *jobs, JobRecord *job) {
    Tenant *tenant = job->tenant;
    quota_recount(&tenant->quota, job->kept_bytes, 0);
    TAILQ_REMOVE(&jobs->kept, job, link);
    TAILQ_REMOVE(&tenant->kept, job, tenant_link);
    jobs->tally.kept--;
    jobs->tally.kept_bytes -= job->kept_bytes;
    tenant->tally.kept--;
    tenant->tally.kept_bytes -= job->kept_bytes;
}

/* The tenant that keeps the most pays, so that a busy one does not push out the others' results. */
static JobRecord *oldest_of_largest_keeper(Jobs *jobs, bool by_bytes) {
    Tenant *largest = &jobs->service->operators;
    for (Tenant *tenant = tenant_next(largest); tenant; tenant = tenant_next(tenant)) {
        bool keeps_more = by_bytes ? tenant->tally.kept_bytes > largest->tally.kept_bytes
                                   : tenant->tally.kept > largest->tally.kept;
        largest = keeps_more ? tenant : largest;
    }
    return TAILQ_LAST(&largest->kept, JobList);
}

static JobRecord *find_surplus(Jobs *jobs) {
    const Config *config = jobs->service->config;
    JobRecord *oldest = TAILQ_LAST(&jobs->kept, JobList);
    if (oldest && clock_ms() - oldest->ended_ms > config->max_result_age * 1e3) {
        return oldest;
    }
    bool are_too_many = jobs->tally.kept > config->max_results;
    if (!are_too_many && jobs->tally.kept_bytes <= jobs->max_kept_bytes) {
        return NULL;
    }
    JobRecord *surplus = oldest_of_largest_keeper(jobs, !are_too_many);
    if (surplus != TAILQ_FIRST(&jobs->kept)) {
        return surplus;
    }
    /* The newest result stays whatever its size, so that its client can fetch it. */
    return are_too_many ? oldest : NULL;
}

static JobRecord *take_surplus(Jobs *jobs) {
    pthread_mutex_lock(&jobs->lock);
    JobRecord *surplus = find_surplus(jobs);
    if (surplus) {
        jobs_unlist(jobs, surplus);
    }
    pthread_mutex_unlock(&jobs->lock);
    return surplus;
}

/* Forgets the tenant's oldest result, unless that is `except`. */
static bool forget_oldest(Jobs *jobs, Tenant *tenant, const JobRecord *except) {
    pthread_mutex_lock(&jobs->lock);
    JobRecord *oldest = TAILQ_LAST(&tenant->kept, JobList);
    oldest = oldest == except ? NULL : oldest;
    if (oldest) {
        jobs_unlist(jobs, oldest);
    }
    pthread_mutex_unlock(&jobs->lock);
    job_release(oldest);
    return oldest != NULL;
}

bool jobs_make_room(void *jobs, Quota *quota) {
    return forget_oldest(jobs, (Tenant *)quota, NULL);
}

void trim_to_quota(Jobs *jobs, const JobRecord *newest) {
    while (quota_is_exceeded(&newest->tenant->quota) &&
           forget_oldest(jobs, newest->tenant, newest)) {
    }
}

void jobs_trim(Jobs *jobs) {
    for (JobRecord *job = take_surplus(jobs); job; job = take_surplus(jobs)) {
        job_release(job);
    }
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
        IdSets used = id_sets_of(list.graphs[i]);
        for (int set = 0; set < ID_SETS_PER_GRAPH; set++) {
            live->serials[live->count++] = ids_serial(used.sets[set]);
        }
    }
    qsort(live->serials, live->count, sizeof *live->serials, compare_serials);
    return true;
}

/* Ids that the result still holds of a version that has been replaced or deleted, or NULL. */
static const Ids *old_ids_of(const JobRecord *job, const LiveIds *live) {
    IdSets held = id_sets_of(job->result.whole);
    for (int i = 0; i < ID_SETS_PER_GRAPH; i++) {
        uint64_t serial = ids_serial(held.sets[i]);
        if (serial != 0 && held.sets[i]->kind != IDS_RANGE &&
            !bsearch(&serial, live->serials, live->count, sizeof serial, compare_serials)) {
            return held.sets[i];
        }
    }
    return NULL;
}

static bool holds_ids(const JobRecord *job, const Ids *ids) {
    IdSets held = id_sets_of(job->result.whole);
    return held.sets[0] == ids || held.sets[1] == ids || held.sets[2] == ids;
}

/* The oldest such ids are freed only once every result that holds them has gone. */
static void take_holders_of_old_ids(Jobs *jobs, const LiveIds *live, struct JobList *taken) {
    const Ids *old = NULL;
    for (JobRecord *job = TAILQ_LAST(&jobs->kept, JobList), *newer = NULL; job; job = newer) {
        newer = TAILQ_PREV(job, JobList, link);
        old = old ? old : old_ids_of(job, live);
        if (old && holds_ids(job, old)) {
            jobs_unlist(jobs, job);
            TAILQ_INSERT_TAIL(taken, job, link);
        }
    }
}

bool jobs_reclaim(void *context) {
    Jobs *jobs = context;
    LiveIds live = {0};
    if (!list_live_ids(jobs->service->catalog, &live)) {
        return false;
    }
    struct JobList taken = TAILQ_HEAD_INITIALIZER(taken);
    pthread_mutex_lock(&jobs->lock);
    take_holders_of_old_ids(jobs, &live, &taken);
    pthread_mutex_unlock(&jobs->lock);
    free(live.serials);
    bool has_freed = !TAILQ_EMPTY(&taken);
    for (JobRecord *job = TAILQ_FIRST(&taken), *next = NULL; job; job = next) {
        next = TAILQ_NEXT(job, link);
        job_release(job);
    }
    return has_freed;
}
