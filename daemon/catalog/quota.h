/* A team's part of the namespace, and the bytes that it may hold there and in results. */
#pragma once

#include <sys/queue.h>

#include "engine/graph/graph.h"

#define NO_QUOTA UINT64_MAX

typedef struct Quota Quota;

struct Quota {
    char prefix[MAX_NAME_LENGTH + 1]; /* Set on the loop's thread, under the catalog's lock. */

    /* Atomic. */
    uint64_t max_bytes;
    uint64_t stored_bytes;
    uint64_t used_bytes; /* What is stored, kept as results, or claimed on its way to either. */

    /* Forgets one of the team's results, or returns false. It is called with no lock held. */
    bool (*make_room)(void *context, Quota *quota);
    void *context;

    bool is_listed; /* Kept by the catalog. */
    LIST_ENTRY(Quota) link;
};

static inline bool has_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static inline uint64_t quota_limit(const Quota *quota) {
    return __atomic_load_n(&quota->max_bytes, __ATOMIC_RELAXED);
}

static inline bool quota_is_exceeded(const Quota *quota) {
    return __atomic_load_n(&quota->used_bytes, __ATOMIC_RELAXED) > quota_limit(quota);
}

/* What a graph or vector counts for. Takes NULL. */
uint64_t quota_cost(const Graph *graph);

/* Adds to what is used, if it fits. `advice` ends the message if it does not. */
bool quota_claim(Quota *quota, uint64_t bytes, const char *advice, Error *error);

/* These count `after` in place of `before`, whatever the limit. */
void quota_recount(Quota *quota, uint64_t before, uint64_t after);
void quota_recount_stored(Quota *quota, uint64_t before, uint64_t after);
