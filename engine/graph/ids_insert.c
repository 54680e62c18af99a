/* A set grows without being copied: it is then a base and the few ids added since, as two sets. */
#include "engine/base/insertions.h"
#include "engine/device/memory.h"
#include "engine/graph/ids.h"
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
    Ids *base = old->base ? old->base : old;
    SCOPED_IDS *added = old->base ? ids_union(run, old->added, fresh) : ids_retain(fresh);
    if (!added) {
        return NULL;
    }
    uint64_t copied = old->copied + added->count;
    if (added->count > base->count / BASE_IDS_PER_ADDED || copied > base->count ||
        (uint64_t)base->count + added->count > MAX_DIMENSION || would_be_range(base, added)) {
        return ids_union(run, base, added);
    }
    SCOPED_IDS *ids = memory_allocate(run, 1, sizeof *ids);
    if (!ids) {
        return NULL;
    }
    *ids = (Ids){.references = 1,
                 .kind = base->kind == IDS_TEXT ? IDS_TEXT : IDS_INTEGER,
                 .count = base->count + added->count,
                 .base = ids_retain(base),
                 .added = ids_retain(added),
                 .added_at = memory_allocate(run, added->count, sizeof(uint32_t)),
                 .copied = copied};
    if (!ids->added_at) {
        return NULL;
    }
    insertions_join((Insertions){old->added_at, added->count - at.count}, at, ids->added_at);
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

Ids *ids_flatten(Run *run, Ids *ids) {
    return ids && ids->base ? ids_union(run, ids->base, ids->added) : ids_retain(ids);
}
