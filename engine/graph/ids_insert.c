/* A set grows without being copied: it is then a base and the few ids added since, as two sets. */
#include "engine/base/insertions.h"
#include "engine/device/memory.h"
#include "engine/graph/ids_store.h"
#include "engine/matrix/matrix.h"

/* The added ids are merged into the base once they are this part of it, or once copying them from
 * version to version has cost as much as the merge. */
enum { BASE_IDS_PER_ADDED = 8 };

static bool would_be_range(const Ids *a, const Ids *b) {
    if (a->kind == IDS_TEXT) {
        return false;
    }
    Id ends[] = {ids_get(a, 0), ids_get(b, 0), ids_get(a, a->count - 1), ids_get(b, b->count - 1)};
    int64_t least = ends[id_compare(ends[0], ends[1]) < 0 ? 0 : 1].integer;
    int64_t greatest = ends[id_compare(ends[2], ends[3]) > 0 ? 2 : 3].integer;
    return (uint64_t)greatest - (uint64_t)least == (uint64_t)a->count + b->count - 1;
}

static Ids *stack_ids(Run *run, Ids *old, Ids *fresh, Insertions at) {
    Ids *base = old->store->base ? old->store->base : old;
    SCOPED_IDS *added =
        old->store->base ? ids_union(run, old->store->added, fresh) : ids_retain(fresh);
    if (!added) {
        return NULL;
    }
    uint64_t copied = old->store->copied + added->count;
    if (added->count > base->count / BASE_IDS_PER_ADDED || copied > base->count ||
        (uint64_t)base->count + added->count > MAX_DIMENSION || would_be_range(base, added)) {
        return ids_union(run, base, added);
    }
    SCOPED_IDS *ids = ids_create(run, base->kind == IDS_TEXT ? IDS_TEXT : IDS_INTEGER,
                                 base->count + added->count);
    uint32_t *added_at = ids ? memory_allocate(run, added->count, sizeof *added_at) : NULL;
    if (!added_at) {
        return NULL;
    }
    insertions_join((Insertions){old->store->added_at, added->count - at.count}, at, added_at);
    *ids->store = (IdStore){.base = ids_retain(base),
                            .added = ids_retain(added),
                            .added_at = added_at,
                            .copied = copied};
    return ids_retain(ids);
}

Ids *ids_insert(Run *run, Ids *old, Ids *fresh, uint32_t *at) {
    if (fresh->count == 0) {
        return ids_retain(old);
    }
    SCOPED_IDS *like = old->kind == IDS_TEXT ? ids_as_text(run, fresh) : ids_retain(fresh);
    if (!like) {
        return NULL;
    }
#pragma omp parallel for num_threads(run_threads(run, like->count *ids_search_steps(old)))
    for (uint32_t i = 0; i < like->count; i++) {
        at[i] = i + (old->count > 0 ? ids_count_below(old, ids_get(like, i)) : 0);
    }
    return old->count > 0 ? stack_ids(run, old, like, (Insertions){at, like->count})
                          : ids_union(run, old, like);
}

bool ids_open_arrays(Run *run, const Ids *ids, IdArrays *arrays) {
    const IdStore *store = ids->store;
    Ids *flat = store->base ? ids_union(run, store->base, store->added) : ids_retain((Ids *)ids);
    if (flat) {
        *arrays =
            (IdArrays){flat, flat->store->integers, flat->store->text_offsets, flat->store->text};
    }
    return flat != NULL;
}
