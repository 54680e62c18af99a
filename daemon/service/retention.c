/* Which finished jobs are forgotten, and when.
 *
 * Ordinary results are held to the limits. One that a client is likely to ask for is spared for the
 * idle timeout, on another shelf, so that other clients' jobs do not push it out. */
#include "daemon/service/job_table.h"
#include "daemon/service/service.h"
#include "engine/base/clock.h"

enum {
    /* A result is large if this many of them would not fit the limit. */
    LARGE_RESULTS_PER_LIMIT = 16,
    /* Up to this many on a shelf are spared whatever their size. */
    ALWAYS_SPARED = 4,
};

uint64_t bytes_kept_by(const JobRecord *job, const Result *result) {
    uint64_t picked_bytes =
        job->picked.count * (2 * sizeof(uint32_t) + type_size(job->picked.type));
    return job->charge.bytes + picked_bytes + result_bytes(result) + own_ids_bytes(result);
}

static bool is_large(const Jobs *jobs, const JobRecord *job) {
    return job->result.whole && job->kept_bytes > jobs->max_kept_bytes / LARGE_RESULTS_PER_LIMIT;
}

static JobRecord *first_to_go(const Shelf *shelf) {
    return TAILQ_LAST(&shelf->jobs, JobList);
}

static void shelve(Jobs *jobs, JobRecord *job, ShelfKind kind, bool goes_first) {
    Shelf *shelf = &job->tenant->shelves[kind];
    job->shelf = kind;
    if (goes_first) {
        TAILQ_INSERT_TAIL(&shelf->jobs, job, shelf_link);
    } else {
        TAILQ_INSERT_HEAD(&shelf->jobs, job, shelf_link);
    }
    shelf->count++;
    shelf->bytes += job->kept_bytes;
    if (kind == SHELF_ORDINARY) {
        jobs->ordinary_count++;
        jobs->ordinary_bytes += job->kept_bytes;
    }
}

static void unshelve(Jobs *jobs, JobRecord *job) {
    Shelf *shelf = &job->tenant->shelves[job->shelf];
    TAILQ_REMOVE(&shelf->jobs, job, shelf_link);
    shelf->count--;
    shelf->bytes -= job->kept_bytes;
    if (job->shelf == SHELF_ORDINARY) {
        jobs->ordinary_count--;
        jobs->ordinary_bytes -= job->kept_bytes;
    }
}

/* A large one goes first, or it would push out many others and then go all the same. */
static void stop_sparing(Jobs *jobs, JobRecord *job) {
    unshelve(jobs, job);
    shelve(jobs, job, SHELF_ORDINARY, is_large(jobs, job));
}

/* The shelf's oldest loses its place once the newer ones alone are past the limits. */
static bool is_crowded(const Jobs *jobs, const Shelf *shelf) {
    return shelf->count > ALWAYS_SPARED &&
           (shelf->count > jobs->service->config->max_results ||
            shelf->bytes - first_to_go(shelf)->kept_bytes > jobs->max_kept_bytes);
}

static void spare(Jobs *jobs, JobRecord *job, ShelfKind kind) {
    const Shelf *shelf = &job->tenant->shelves[kind];
    job->shelved_ms = clock_ms();
    shelve(jobs, job, kind, false);
    while (is_crowded(jobs, shelf)) {
        stop_sparing(jobs, first_to_go(shelf));
    }
}

void join_kept(Jobs *jobs, JobRecord *job, uint64_t bytes) {
    Tenant *tenant = job->tenant;
    quota_recount(&tenant->quota, job->kept_bytes, bytes);
    job->kept_bytes = bytes;
    TAILQ_INSERT_HEAD(&jobs->kept, job, link);
    jobs->tally.kept++;
    jobs->tally.kept_bytes += bytes;
    tenant->tally.kept++;
    tenant->tally.kept_bytes += bytes;
    if (!job->is_transient && (job->is_polled || is_large(jobs, job))) {
        spare(jobs, job, SHELF_UNFETCHED);
    } else {
        shelve(jobs, job, SHELF_ORDINARY, false);
    }
}

void leave_kept(Jobs *jobs, JobRecord *job) {
    Tenant *tenant = job->tenant;
    quota_recount(&tenant->quota, job->kept_bytes, 0);
    TAILQ_REMOVE(&jobs->kept, job, link);
    jobs->tally.kept--;
    jobs->tally.kept_bytes -= job->kept_bytes;
    tenant->tally.kept--;
    tenant->tally.kept_bytes -= job->kept_bytes;
    unshelve(jobs, job);
}

void job_note_fetch(JobRecord *job, Fetched fetched) {
    Jobs *jobs = job->service->jobs;
    pthread_mutex_lock(&jobs->lock);
    bool is_all_it_waited_for =
        fetched == FETCHED_ALL || (job->shelf == SHELF_UNFETCHED && !is_large(jobs, job));
    if (job->is_listed && fetched == FETCHED_PART) {
        unshelve(jobs, job);
        spare(jobs, job, SHELF_PAGED);
    } else if (job->is_listed && is_all_it_waited_for) {
        stop_sparing(jobs, job);
    }
    pthread_mutex_unlock(&jobs->lock);
}

/* The tenant that keeps the most pays, so that a busy one does not push out the others' results. */
static const Shelf *fullest_shelf(const Jobs *jobs, ShelfKind kind, bool by_bytes,
                                  uint64_t least_count) {
    const Shelf *fullest = NULL;
    for (const Tenant *tenant = &jobs->service->operators; tenant; tenant = tenant_next(tenant)) {
        const Shelf *shelf = &tenant->shelves[kind];
        if (shelf->count >= least_count &&
            (!fullest ||
             (by_bytes ? shelf->bytes > fullest->bytes : shelf->count > fullest->count))) {
            fullest = shelf;
        }
    }
    return fullest;
}

/* Each of these chooses a result to forget, or NULL, under the lock. */
typedef JobRecord *Chooser(const Jobs *jobs, const void *argument);

static bool forget_chosen(Jobs *jobs, Chooser *choose, const void *argument) {
    pthread_mutex_lock(&jobs->lock);
    JobRecord *job = choose(jobs, argument);
    if (job) {
        jobs_unlist(jobs, job);
    }
    pthread_mutex_unlock(&jobs->lock);
    job_release(job);
    return job != NULL;
}

static JobRecord *choose_surplus(const Jobs *jobs, const void *unused) {
    (void)unused;
    const Config *config = jobs->service->config;
    JobRecord *oldest = TAILQ_LAST(&jobs->kept, JobList);
    if (oldest && clock_ms() - oldest->ended_ms > config->max_result_age * 1e3) {
        return oldest;
    }
    bool are_too_many = jobs->ordinary_count > config->max_results;
    if (!are_too_many && jobs->ordinary_bytes <= jobs->max_kept_bytes) {
        return NULL;
    }
    /* The newest result stays whatever its size. */
    JobRecord *surplus = first_to_go(fullest_shelf(jobs, SHELF_ORDINARY, !are_too_many, 1));
    return surplus == TAILQ_FIRST(&jobs->kept) ? NULL : surplus;
}

/* A team's last unfetched result stays, as do those that it is paging through. */
static JobRecord *choose_for_quota(const Jobs *jobs, const void *tenant) {
    (void)jobs;
    const Shelf *shelves = ((const Tenant *)tenant)->shelves;
    if (shelves[SHELF_ORDINARY].count > 0) {
        return first_to_go(&shelves[SHELF_ORDINARY]);
    }
    return shelves[SHELF_UNFETCHED].count > 1 ? first_to_go(&shelves[SHELF_UNFETCHED]) : NULL;
}

/* A job that failed is kept with no claim on its team's quota, so older ones make way afterwards.
 */
static JobRecord *choose_after(const Jobs *jobs, const void *argument) {
    const JobRecord *newest = argument;
    JobRecord *job =
        quota_is_exceeded(&newest->tenant->quota) ? choose_for_quota(jobs, newest->tenant) : NULL;
    return job && job != newest ? job : choose_surplus(jobs, NULL);
}

/* Sparing takes the results past their limit, and that much is only lent. */
static JobRecord *choose_for_memory(const Jobs *jobs, const void *unused) {
    (void)unused;
    const Shelf *shelf = fullest_shelf(jobs, SHELF_UNFETCHED, true, 2);
    shelf = shelf ? shelf : fullest_shelf(jobs, SHELF_PAGED, true, 2);
    return shelf && jobs->tally.kept_bytes > jobs->max_kept_bytes ? first_to_go(shelf) : NULL;
}

void trim_after(Jobs *jobs, const JobRecord *newest) {
    while (forget_chosen(jobs, choose_after, newest)) {
    }
}

bool jobs_make_room(void *jobs, Quota *quota) {
    return forget_chosen(jobs, choose_for_quota, quota);
}

bool jobs_reclaim(Jobs *jobs) {
    return forget_holders_of_old_ids(jobs) || forget_chosen(jobs, choose_for_memory, NULL);
}

static void stop_sparing_before(Jobs *jobs, const Shelf *shelf, double before_ms) {
    while (shelf->count > 0 && first_to_go(shelf)->shelved_ms < before_ms) {
        stop_sparing(jobs, first_to_go(shelf));
    }
}

void jobs_expire(Jobs *jobs) {
    double before_ms = clock_ms() - jobs->service->config->idle_timeout * 1e3;
    pthread_mutex_lock(&jobs->lock);
    for (Tenant *tenant = &jobs->service->operators; tenant; tenant = tenant_next(tenant)) {
        stop_sparing_before(jobs, &tenant->shelves[SHELF_UNFETCHED], before_ms);
        stop_sparing_before(jobs, &tenant->shelves[SHELF_PAGED], before_ms);
    }
    pthread_mutex_unlock(&jobs->lock);
    while (forget_chosen(jobs, choose_surplus, NULL)) {
    }
}
