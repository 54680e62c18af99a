/* Making sets of ids. */
#include <inttypes.h>
#include <string.h>

#include "engine/base/integer.h"
#include "engine/base/radix_sort.h"
#include "engine/cpu/support/merge_sort.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/graph/ids_store.h"
#include "engine/matrix/matrix.h"

static bool check_count(Run *run, uint64_t count) {
    return count <= MAX_DIMENSION ||
           fail(&run->error, STATUS_TOO_LARGE, "a graph may have at most %" PRIu32 " vertices",
                MAX_DIMENSION);
}

Ids *ids_create(Run *run, IdsKind kind, uint32_t count) {
    struct {
        Ids ids; /* First, so that freeing it frees both. */
        IdStore store;
    } *both = check_count(run, count) ? memory_zeroed(run, 1, sizeof *both) : NULL;
    if (!both) {
        return NULL;
    }
    both->ids = (Ids){.references = 1, .kind = kind, .count = count, .store = &both->store};
    return &both->ids;
}

Ids *ids_range(Run *run, int64_t first, uint32_t count, bool declared) {
    Ids *ids = ids_create(run, IDS_RANGE, count);
    if (ids) {
        ids->first = first;
        ids->declared = declared;
    }
    return ids;
}

Ids *ids_by_position(Run *run, uint32_t count) {
    Ids *ids = ids_range(run, 0, count, true);
    if (ids) {
        ids->by_position = true;
    }
    return ids;
}

Ids *ids_adopt_stored_integers(Run *run, int64_t *integers, uint32_t count) {
    Ids *ids = integers ? ids_create(run, IDS_INTEGER, count) : NULL;
    if (!ids) {
        memory_free(integers);
        return NULL;
    }
    ids->store->integers = integers;
    return ids;
}

Ids *ids_adopt_stored_texts(Run *run, uint64_t *text_offsets, char *text, uint32_t count) {
    Ids *ids = text_offsets && text ? ids_create(run, IDS_TEXT, count) : NULL;
    if (!ids) {
        memory_free(text_offsets);
        memory_free(text);
        return NULL;
    }
    ids->store->text_offsets = text_offsets;
    ids->store->text = text;
    return ids;
}

Ids *ids_adopt_integers(Run *run, int64_t *integers, uint32_t count) {
    if (integers &&
        (count == 0 || (uint64_t)integers[count - 1] - (uint64_t)integers[0] == count - 1)) {
        SCOPED_MEMORY int64_t *consecutive = integers;
        return ids_range(run, count > 0 ? consecutive[0] : 1, count, false);
    }
    return ids_adopt_stored_integers(run, integers, count);
}

typedef struct {
    const Id *texts;
    const uint64_t *offsets;
    char *joined;
} TextJoin;

static uint64_t join_texts(void *context, Part part) {
    const TextJoin *join = context;
    for (uint64_t i = part.begin; i < part.end; i++) {
        memcpy(join->joined + join->offsets[i], join->texts[i].text, join->texts[i].length);
    }
    return 0;
}

Ids *ids_from_sorted_texts(Run *run, const Id *texts, uint32_t count) {
    uint64_t *offsets = memory_allocate(run, (uint64_t)count + 1, sizeof *offsets);
    if (!offsets) {
        return NULL;
    }
    offsets[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i + 1] = offsets[i] + texts[i].length;
    }
    char *text = memory_allocate(run, offsets[count], 1);
    TextJoin join = {texts, offsets, text};
    if (text && !parts_sum(run, split_items(run, count), join_texts, &join, &(uint64_t){0})) {
        memory_free(text);
        text = NULL;
    }
    return ids_adopt_stored_texts(run, offsets, text, count);
}

static int compare_texts(const void *a, const void *b) {
    return id_compare(*(const Id *)a, *(const Id *)b);
}

static Ids *texts_from_list(Run *run, IdList list) {
    size_t integers = 0;
    for (size_t i = 0; i < list.count; i++) {
        integers += !list.items[i].text;
    }
    SCOPED_MEMORY Id *texts = memory_allocate(run, list.count, sizeof *texts);
    SCOPED_MEMORY IdDigits *digits = memory_allocate(run, integers, sizeof *digits);
    if (!texts || !digits) {
        return NULL;
    }
    Pacer pacer = {run, 0};
    for (size_t i = 0, used = 0; i < list.count && pacer_continues(&pacer, SCATTERED_STEPS); i++) {
        texts[i] = list.items[i].text ? list.items[i] : id_as_text(list.items[i], &digits[used++]);
    }
    if (failed(&run->error) || !merge_sort(run, texts, list.count, sizeof *texts, compare_texts)) {
        return NULL;
    }
    uint64_t distinct = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (distinct == 0 || id_compare(texts[distinct - 1], texts[i]) != 0) {
            texts[distinct++] = texts[i];
        }
        if (!pacer_continues(&pacer, SCATTERED_STEPS)) {
            return NULL;
        }
    }
    return check_count(run, distinct) ? ids_from_sorted_texts(run, texts, distinct) : NULL;
}

/* `keys` holds the integers, and as much room again. */
static Ids *integers_from_keys(Run *run, uint64_t *keys, uint64_t count) {
    int64_t least = INT64_MAX;
    for (uint64_t i = 0; i < count; i++) {
        least = (int64_t)keys[i] < least ? (int64_t)keys[i] : least;
    }
    uint64_t used_bits = 1;
    for (uint64_t i = 0; i < count; i++) {
        keys[i] -= (uint64_t)least;
        used_bits |= keys[i];
    }
    uint64_t distinct =
        sort_distinct_keys(keys, keys + count, count, 64 - __builtin_clzll(used_bits));
    int64_t *integers =
        check_count(run, distinct) ? memory_allocate(run, distinct, sizeof *integers) : NULL;
    for (uint64_t i = 0; integers && i < distinct; i++) {
        integers[i] = (int64_t)(keys[i] + (uint64_t)least);
    }
    return ids_adopt_integers(run, integers, distinct);
}

Ids *ids_from_list(Run *run, IdList list) {
    SCOPED_MEMORY uint64_t *keys = memory_allocate(run, list.count, 2 * sizeof *keys);
    if (!keys) {
        return NULL;
    }
    for (size_t i = 0; i < list.count; i++) {
        int64_t integer = 0;
        if (!id_as_integer(list.items[i], &integer)) {
            return texts_from_list(run, list);
        }
        keys[i] = (uint64_t)integer;
    }
    return integers_from_keys(run, keys, list.count);
}

Ids *ids_as_text(Run *run, Ids *ids) {
    if (ids->kind == IDS_TEXT) {
        return ids_retain(ids);
    }
    SCOPED_MEMORY Id *items = memory_allocate(run, ids->count, sizeof *items);
    for (uint32_t i = 0; items && i < ids->count; i++) {
        items[i] = ids_get(ids, i);
    }
    return items ? texts_from_list(run, (IdList){items, ids->count}) : NULL;
}

Ids *ids_subset(Run *run, const Ids *ids, const uint32_t *indices, uint32_t count) {
    if (ids->kind == IDS_TEXT) {
        SCOPED_MEMORY Id *texts = memory_allocate(run, count, sizeof *texts);
        for (uint32_t i = 0; texts && i < count; i++) {
            texts[i] = ids_get(ids, indices[i]);
        }
        return texts ? ids_from_sorted_texts(run, texts, count) : NULL;
    }
    int64_t *integers = memory_allocate(run, count, sizeof *integers);
    uint32_t filled = integers ? count : 0;
    /* The threads also share the new pages' faults, which can cost more than the loop. */
#pragma omp parallel for num_threads(run_threads(run, filled))
    for (uint32_t i = 0; i < filled; i++) {
        integers[i] =
            ids->kind == IDS_RANGE ? ids->first + indices[i] : ids_get(ids, indices[i]).integer;
    }
    return ids_adopt_integers(run, integers, count);
}

/* Negative if the merge's next id is a's alone, positive if it is b's alone. */
static int next_in_merge(const Ids *a, uint32_t in_a, const Ids *b, uint32_t in_b) {
    if (in_a == a->count || in_b == b->count) {
        return in_a == a->count ? 1 : -1;
    }
    return id_compare(ids_get(a, in_a), ids_get(b, in_b));
}

/* Writes the union to whichever of `texts` and `integers` is given. */
static bool merge(Run *run, const Ids *a, const Ids *b, uint32_t count, Id *texts,
                  int64_t *integers) {
    Pacer pacer = {run, 0};
    uint32_t in_a = 0;
    uint32_t in_b = 0;
    for (uint32_t place = 0; place < count && pacer_continues(&pacer, 1); place++) {
        int order = next_in_merge(a, in_a, b, in_b);
        Id id = order <= 0 ? ids_get(a, in_a) : ids_get(b, in_b);
        in_a += order <= 0;
        in_b += order >= 0;
        if (texts) {
            texts[place] = id;
        } else {
            integers[place] = id.integer;
        }
    }
    return !failed(&run->error);
}

typedef struct {
    const Ids *from;
    const Ids *in;
} IdSearch;

static uint64_t count_missing(void *context, Part part) {
    const IdSearch *search = context;
    uint64_t missing = 0;
    for (uint32_t index = (uint32_t)part.begin; index < part.end; index++) {
        missing += ids_find(search->in, ids_get(search->from, index)) == NO_INDEX;
    }
    return missing;
}

static Ids *unite_integers(Run *run, const Ids *a, const Ids *b, uint32_t count) {
    int64_t ends[2][2] = {{ids_get(a, 0).integer, ids_get(a, a->count - 1).integer},
                          {ids_get(b, 0).integer, ids_get(b, b->count - 1).integer}};
    int64_t least = ends[0][0] < ends[1][0] ? ends[0][0] : ends[1][0];
    int64_t greatest = ends[0][1] > ends[1][1] ? ends[0][1] : ends[1][1];
    if ((uint64_t)greatest - (uint64_t)least == count - 1) {
        return ids_range(run, least, count, false);
    }
    int64_t *integers = memory_allocate(run, count, sizeof *integers);
    if (integers && !merge(run, a, b, count, NULL, integers)) {
        memory_free(integers);
        return NULL;
    }
    return ids_adopt_integers(run, integers, count);
}

/* Both are text, or both integers. */
static Ids *unite(Run *run, Ids *a, Ids *b) {
    Ids *larger = a->count >= b->count ? a : b;
    Ids *smaller = larger == a ? b : a;
    uint64_t missing = 0;
    if (!ids_equal(a, b) && !parts_sum(run, split_items(run, smaller->count), count_missing,
                                       &(IdSearch){smaller, larger}, &missing)) {
        return NULL;
    }
    uint64_t count = larger->count + missing;
    if (count == larger->count) {
        return ids_retain(larger);
    }
    if (!check_count(run, count)) {
        return NULL;
    }
    if (a->kind != IDS_TEXT) {
        return unite_integers(run, a, b, count);
    }
    SCOPED_MEMORY Id *texts = memory_allocate(run, count, sizeof *texts);
    if (!texts || !merge(run, a, b, count, texts, NULL)) {
        return NULL;
    }
    return ids_from_sorted_texts(run, texts, count);
}

Ids *ids_union(Run *run, Ids *a, Ids *b) {
    if (a->kind != IDS_TEXT && b->kind != IDS_TEXT) {
        return unite(run, a, b);
    }
    SCOPED_IDS *text_a = ids_as_text(run, a);
    SCOPED_IDS *text_b = text_a ? ids_as_text(run, b) : NULL;
    return text_b ? unite(run, text_a, text_b) : NULL;
}
