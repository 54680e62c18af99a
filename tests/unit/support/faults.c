#include "tests/unit/support/faults.h"

#include <inttypes.h>

/* Allocators take no context, so this is the one piece of state that must be global. */
static struct {
    bool armed;
    int64_t successes; /* Those that faults_begin allows. */
    int64_t left;
} faults;

static bool should_fail(void) {
    return __atomic_load_n(&faults.armed, __ATOMIC_RELAXED) &&
           __atomic_fetch_sub(&faults.left, 1, __ATOMIC_RELAXED) == 0;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);

void *__wrap_malloc(size_t size) {
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return should_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    return should_fail() ? NULL : __real_realloc(memory, size);
}

void faults_begin(void) {
    faults.left = faults.successes;
    __atomic_store_n(&faults.armed, true, __ATOMIC_RELAXED);
}

static uint64_t bytes_charged(const Engine *engine) {
    return engine->host.used + engine->devices[0].used;
}

void fail_each_allocation(Run *run, const char *name, Attempt *attempt, const void *context) {
    run_restart(run);
    uint64_t charged = bytes_charged(run->engine);
    for (faults.successes = 0;; faults.successes++) {
        faults.left = 0;
        bool succeeded = attempt(run, context);
        __atomic_store_n(&faults.armed, false, __ATOMIC_RELAXED);
        bool was_hit = faults.left < 0;
        Error error = run->error;
        run_restart(run);
        Status expected = was_hit ? STATUS_NO_MEMORY : STATUS_OK;
        if (succeeded == was_hit || error.status != expected || (was_hit && !error.message[0])) {
            fail_msg("%s, allocation %" PRId64 " %s: returned %d with status %d, \"%s\"", name,
                     faults.successes, was_hit ? "failed" : "not reached", succeeded, error.status,
                     error.message);
        }
        if (bytes_charged(run->engine) != charged) {
            fail_msg("%s, allocation %" PRId64 ": leaked %" PRId64 " bytes", name, faults.successes,
                     (int64_t)(bytes_charged(run->engine) - charged));
        }
        if (!was_hit) {
            break;
        }
    }
    if (faults.successes == 0) {
        fail_msg("%s allocated nothing after faults_begin", name);
    }
}
