#include "daemon/cluster/parts.h"

#include <search.h>
#include <stdlib.h>

#include "daemon/cluster/graphs.h"

typedef struct KeyedPart {
    uint64_t key; /* First, so that a key stands for its entry. */
    Graph *graph; /* A follower holds a reference, and the leader does not. */
    struct KeyedPart *next_freed;
} KeyedPart;

static struct {
    void (*notify)(void);
    uint64_t last_key; /* The leader's. */

    pthread_mutex_t lock; /* Guards all below. No graph is released under it. */
    void *by_key;         /* A tsearch tree. */
    KeyedPart *freed;
} parts = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int compare_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Both need the lock, and give NULL if there is none. */
static KeyedPart *find(uint64_t key) {
    KeyedPart **found = tfind(&key, &parts.by_key, compare_keys);
    return found ? *found : NULL;
}

static KeyedPart *take_out(uint64_t key) {
    KeyedPart *entry = find(key);
    tdelete(&key, &parts.by_key, compare_keys);
    return entry;
}

static void note_freed(const Graph *graph) {
    pthread_mutex_lock(&parts.lock);
    KeyedPart *entry = take_out(graph->cluster_key);
    entry->next_freed = parts.freed;
    parts.freed = entry;
    pthread_mutex_unlock(&parts.lock);
    parts.notify();
}

static bool add(Run *run, uint64_t key, Graph *part) {
    KeyedPart *entry = malloc(sizeof *entry);
    pthread_mutex_lock(&parts.lock);
    if (entry) {
        *entry = (KeyedPart){key, part, NULL};
    }
    bool is_added = entry && tsearch(entry, &parts.by_key, compare_keys);
    pthread_mutex_unlock(&parts.lock);
    if (!is_added) {
        free(entry);
        return fail(&run->error, STATUS_NO_MEMORY, "the system refused memory for a graph");
    }
    part->cluster_key = key;
    if (cluster_leads()) {
        part->when_freed = note_freed;
    } else {
        graph_retain(part);
    }
    return true;
}

/* The leader goes first, so that no follower keeps a part which nobody would have it forget. */
bool cluster_adopt(Run *run, Graph *part) {
    uint64_t key = cluster_leads() ? ++parts.last_key : 0;
    if (part && part->cluster_key != 0) {
        fail(&run->error, STATUS_INTERNAL, "a distributed graph was given a second key");
    } else if (part && cluster_leads()) {
        add(run, key, part);
    }
    if (!comm_agree(run, &key, sizeof key)) {
        return false;
    }
    if (part && !cluster_leads()) {
        add(run, key, part);
    }
    return comm_exchange(run, NULL, NULL, 0);
}

/* Whoever names a graph in the leader holds a reference to it. */
Graph *cluster_find(Run *run, uint64_t cluster_key) {
    pthread_mutex_lock(&parts.lock);
    const KeyedPart *entry = find(cluster_key);
    Graph *part = entry ? graph_retain(entry->graph) : NULL;
    pthread_mutex_unlock(&parts.lock);
    if (!part) {
        fail(&run->error, STATUS_INTERNAL, "a part of a distributed graph is missing");
    }
    return part;
}

size_t parts_take_freed(uint64_t *keys, size_t most) {
    size_t count = 0;
    pthread_mutex_lock(&parts.lock);
    while (count < most && parts.freed) {
        KeyedPart *entry = parts.freed;
        parts.freed = entry->next_freed;
        keys[count++] = entry->key;
        free(entry);
    }
    pthread_mutex_unlock(&parts.lock);
    return count;
}

static void release_entry(void *entry) {
    if (entry) {
        graph_release(((KeyedPart *)entry)->graph);
        free(entry);
    }
}

void parts_forget(const uint64_t *keys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        pthread_mutex_lock(&parts.lock);
        KeyedPart *entry = take_out(keys[i]);
        pthread_mutex_unlock(&parts.lock);
        release_entry(entry);
    }
}

void parts_open(void (*notify)(void)) {
    parts.notify = notify;
}

void parts_close(void) {
    if (!cluster_leads()) {
        tdestroy(parts.by_key, release_entry);
        parts.by_key = NULL;
    }
}
