#include "daemon/follower.h"

#include <malloc.h>
#include <unistd.h>

#include "daemon/catalog/catalog.h"
#include "daemon/cluster/lifetime.h"
#include "daemon/tasks.h"
#include "engine/device/heap.h"
#include "engine/device/unified.h"

enum { SECONDS_PER_TRIM = 5 };

/* As the leader's loop does, or malloc would keep each gap in its heap for ever. */
static void *trim_heap(void *unused) {
    for (;;) {
        sleep(SECONDS_PER_TRIM);
        malloc_trim(0);
    }
    return unused;
}

static bool start_trimming(Error *error) {
    pthread_t thread;
    return (pthread_create(&thread, NULL, trim_heap, NULL) == 0 && pthread_detach(thread) == 0) ||
           fail(error, STATUS_NO_MEMORY, "the system refused a thread");
}

bool follower_run(const Config *config, const Log *log, Error *error) {
    Engine *engine = node_open_engine(config, cluster_neighbours(), log, error);
    if (!engine) {
        return false;
    }
    heap_suit_budget(engine->host.budget);
    Catalog *catalog = NULL;
    bool is_stopped = start_trimming(error) &&
                      (!config->unified_memory || engine_use_unified_memory(engine, error)) &&
                      cluster_open(engine, CLUSTER_TASKS, error) &&
                      (catalog = catalog_open(engine, config, log, error)) &&
                      cluster_follow(catalog, error);
    catalog_stop(catalog);
    catalog_close(catalog);
    cluster_close();
    engine_destroy(engine);
    return is_stopped;
}
