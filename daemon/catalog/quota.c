#include "daemon/catalog/quota.h"

#include <inttypes.h>

/* About what a name takes however small its graph is. */
enum { BYTES_PER_NAME = 4 << 10 };

uint64_t quota_cost(const Graph *graph) {
    return graph ? graph_bytes(graph) + BYTES_PER_NAME : 0;
}

static bool try_claim(Quota *quota, uint64_t bytes, uint64_t limit) {
    uint64_t used = __atomic_load_n(&quota->used_bytes, __ATOMIC_RELAXED);
    while (used + bytes <= limit) {
        if (__atomic_compare_exchange_n(&quota->used_bytes, &used, used + bytes, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            return true;
        }
    }
    return false;
}

bool quota_claim(Quota *quota, uint64_t bytes, const char *advice, Error *error) {
    uint64_t limit = quota_limit(quota);
    while (bytes > 0 && !try_claim(quota, bytes, limit)) {
        uint64_t stored = __atomic_load_n(&quota->stored_bytes, __ATOMIC_RELAXED);
        if (stored + bytes > limit || !quota->make_room(quota->context, quota)) {
            return fail(error, STATUS_NO_MEMORY,
                        "%" PRIu64
                        " more bytes would take the team past its `max_bytes` of %" PRIu64
                        ", as it stores %" PRIu64 " and holds %" PRIu64 " in all; %s",
                        bytes, limit, stored, __atomic_load_n(&quota->used_bytes, __ATOMIC_RELAXED),
                        advice);
        }
    }
    return true;
}

/* A difference below zero wraps, and so subtracts. */
void quota_recount(Quota *quota, uint64_t before, uint64_t after) {
    __atomic_add_fetch(&quota->used_bytes, after - before, __ATOMIC_RELAXED);
}

void quota_recount_stored(Quota *quota, uint64_t before, uint64_t after) {
    __atomic_add_fetch(&quota->stored_bytes, after - before, __ATOMIC_RELAXED);
    quota_recount(quota, before, after);
}
