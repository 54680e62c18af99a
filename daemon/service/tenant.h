/* Whom a request or a job belongs to: a team, or else the operators, who hold the token files'
 * tokens and see every team. A tenant lasts until the daemon stops, even if its team is removed. */
#pragma once

#include "daemon/catalog/quota.h"
#include "daemon/process/metrics.h"
#include "daemon/service/receipts.h"
#include "daemon/work/io_threads.h"

TAILQ_HEAD(JobList, JobRecord);

typedef struct {
    uint64_t unfinished;
    uint64_t kept;
    uint64_t kept_bytes;
} JobTally;

/* Where a finished job waits to be forgotten. Only the ordinary ones count against the limits. */
typedef enum {
    SHELF_ORDINARY,
    SHELF_UNFETCHED, /* It is large, or its client has yet to hear that it has ended. */
    SHELF_PAGED,     /* Part of it has been exported. */
    SHELF_COUNT
} ShelfKind;

typedef struct {
    struct JobList jobs; /* The last is the first to go. */
    uint64_t count;
    uint64_t bytes;
} Shelf;

typedef struct Tenant {
    Quota quota;       /* First, so that it leads to the rest. */
    char *team;        /* NULL for the operators. */
    uint64_t max_jobs; /* Atomic. */
    bool is_retired;   /* Its team has left the file. For the loop's thread alone. */
    Metrics metrics;
    Receipts receipts;
    IoUse io_use;

    /* Under the lock of the table of jobs. */
    JobTally tally;
    Shelf shelves[SHELF_COUNT];

    struct Tenant *next; /* Atomic. The operators come first. */
} Tenant;

void tenants_init(Tenant *operators);
void tenants_destroy(Tenant *operators);

/* A new one has no limits and no names. One thread at a time. */
Tenant *tenants_find_or_add(Tenant *operators, const char *team, Error *error);

static inline Tenant *tenant_next(const Tenant *tenant) {
    return __atomic_load_n(&tenant->next, __ATOMIC_ACQUIRE);
}

/* The operators are held to no share. */
static inline IoUse *tenant_io_share(Tenant *tenant) {
    return tenant->team ? &tenant->io_use : NULL;
}

static inline bool tenant_sees(const Tenant *viewer, const Tenant *owner) {
    return !viewer->team || viewer == owner;
}
