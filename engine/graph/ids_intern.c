/* Graphs with equal ids share one object, so matching them costs nothing. The engine's tree holds
 * no reference: a set leaves it when its last one goes. */
#include <search.h>

#include "engine/graph/ids.h"
#include "engine/matrix/matrix.h"

static int compare_sets(const void *left, const void *right) {
    const Ids *a = left;
    const Ids *b = right;
    if (a->declared != b->declared || a->kind != b->kind) {
        return a->kind != b->kind ? (int)a->kind - (int)b->kind : a->declared - b->declared;
    }
    return a->by_position != b->by_position ? a->by_position - b->by_position : ids_compare(a, b);
}

static bool retain_if_alive(Ids *ids) {
    int references = __atomic_load_n(&ids->references, __ATOMIC_RELAXED);
    while (references > 0 &&
           !__atomic_compare_exchange_n(&ids->references, &references, references + 1, true,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
    }
    return references > 0;
}

/* Needs the lock. Takes *anchor if the set is new. */
static Ids *find_or_add(Engine *engine, Ids *ids, Matrix **anchor) {
    Ids **found = tsearch(ids, &engine->id_sets, compare_sets);
    if (!found) {
        return NULL;
    }
    if (*found != ids && retain_if_alive(*found)) {
        return *found;
    }
    *found = ids; /* Perhaps in the place of an equal set that is being released. */
    if (!ids->anchor) {
        __atomic_store_n(&ids->anchor, *anchor, __ATOMIC_RELEASE);
        *anchor = NULL;
    }
    return ids_retain(ids);
}

Ids *ids_intern(Run *run, Ids *ids) {
    if (!ids || ids_serial(ids) != 0) {
        return ids_retain(ids);
    }
    SCOPED_MATRIX *anchor = matrix_create(run, FORMAT_FULL, TYPE_BOOL, 0, 0);
    if (!anchor || !matrix_share(run, anchor)) {
        return NULL;
    }
    Engine *engine = run->engine;
    pthread_mutex_lock(&engine->id_sets_lock);
    Ids *interned = find_or_add(engine, ids, &anchor);
    pthread_mutex_unlock(&engine->id_sets_lock);
    if (!interned) {
        fail(&run->error, STATUS_NO_MEMORY, "the system refused memory for a set of ids");
    }
    return interned;
}

uint64_t ids_serial(const Ids *ids) {
    const Matrix *anchor = ids ? __atomic_load_n(&ids->anchor, __ATOMIC_ACQUIRE) : NULL;
    return anchor ? anchor->serial : 0;
}

void ids_forget(Ids *ids) {
    Engine *engine = ids->anchor->engine;
    pthread_mutex_lock(&engine->id_sets_lock);
    Ids *const *found = tfind(ids, &engine->id_sets, compare_sets);
    if (found && *found == ids) {
        tdelete(ids, &engine->id_sets, compare_sets);
    }
    pthread_mutex_unlock(&engine->id_sets_lock);
    matrix_release(ids->anchor);
}
