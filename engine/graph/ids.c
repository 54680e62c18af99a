/* Single ids, and reading a set of them. */
#include "engine/graph/ids.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/insertions.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/graph/ids_store.h"
#include "engine/matrix/matrix.h"

enum { MAX_QUOTED_BYTES = 80 };

Id id_as_text(Id id, IdDigits *digits) {
    if (id.text) {
        return id;
    }
    size_t length = format_int64(digits->text, id.integer);
    digits->text[length] = '\0';
    return (Id){.text = digits->text, .length = length};
}

bool id_as_integer(Id id, int64_t *integer) {
    if (!id.text) {
        *integer = id.integer;
        return true;
    }
    /* An integer has one spelling, so 007 and -0 are text. */
    bool has_leading_zero = id.length > 1 && id.text[id.text[0] == '-'] == '0';
    return !has_leading_zero && parse_int64(id.text, id.length, integer) == PARSE_OK;
}

static int order_of(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

int id_compare(Id a, Id b) {
    if (!a.text || !b.text) {
        return order_of(a.integer, b.integer);
    }
    int order = memcmp(a.text, b.text, min_u64(a.length, b.length));
    return order != 0 ? order : order_of(a.length, b.length);
}

QuotedId id_quote(Id id) {
    QuotedId quoted;
    if (!id.text) {
        snprintf(quoted.text, sizeof quoted.text, "%" PRId64, id.integer);
        return quoted;
    }
    size_t shown = min_u64(id.length, MAX_QUOTED_BYTES);
    while (shown > 0 && shown < id.length && (id.text[shown] & 0xc0) == 0x80) {
        shown--; /* Cuts between characters. */
    }
    snprintf(quoted.text, sizeof quoted.text, "\"%.*s%s\"", (int)shown, id.text,
             shown < id.length ? "..." : "");
    return quoted;
}

Ids *ids_retain(Ids *ids) {
    if (ids) {
        __atomic_add_fetch(&ids->references, 1, __ATOMIC_RELAXED);
    }
    return ids;
}

static bool drop_reference(Ids *ids) {
    if (!ids || __atomic_sub_fetch(&ids->references, 1, __ATOMIC_ACQ_REL) > 0) {
        return false;
    }
    if (ids->anchor) {
        ids_forget(ids);
    }
    return true;
}

static void free_flat(Ids *ids) {
    memory_free(ids->store->integers);
    memory_free(ids->store->text_offsets);
    memory_free(ids->store->text);
    memory_free(ids);
}

void ids_release(Ids *ids) {
    if (!drop_reference(ids)) {
        return;
    }
    if (!ids->store->base) {
        free_flat(ids);
        return;
    }
    Ids *flat_sets[] = {ids->store->base, ids->store->added};
    for (size_t i = 0; i < COUNT_OF(flat_sets); i++) {
        if (drop_reference(flat_sets[i])) {
            free_flat(flat_sets[i]);
        }
    }
    memory_free(ids->store->added_at);
    memory_free(ids);
}

static Id get_flat(const Ids *ids, uint32_t index) {
    const IdStore *store = ids->store;
    switch (ids->kind) {
    case IDS_RANGE:
        return (Id){.integer = ids->first + index};
    case IDS_INTEGER:
        return (Id){.integer = store->integers[index]};
    default:
        return (Id){.text = store->text + store->text_offsets[index],
                    .length = store->text_offsets[index + 1] - store->text_offsets[index]};
    }
}

static Insertions insertions_of(const Ids *ids) {
    return (Insertions){ids->store->added_at, ids->store->added->count};
}

Id ids_get(const Ids *ids, uint32_t index) {
    const IdStore *store = ids->store;
    if (!store->base) {
        return get_flat(ids, index);
    }
    uint32_t below = insertions_below(insertions_of(ids), index);
    bool is_added = below < store->added->count && store->added_at[below] == index;
    return is_added ? get_flat(store->added, below) : get_flat(store->base, index - below);
}

static uint32_t count_below_flat(const Ids *ids, Id id) {
    uint32_t low = 0;
    for (uint32_t high = ids->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (id_compare(get_flat(ids, middle), id) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint32_t ids_count_below(const Ids *ids, Id id) {
    const IdStore *store = ids->store;
    return store->base ? count_below_flat(store->base, id) + count_below_flat(store->added, id)
                       : count_below_flat(ids, id);
}

static uint32_t search(const Ids *ids, Id id) {
    uint32_t index = count_below_flat(ids, id);
    return index < ids->count && id_compare(get_flat(ids, index), id) == 0 ? index : NO_INDEX;
}

static uint32_t find_flat(const Ids *ids, Id id) {
    if (ids->kind == IDS_TEXT) {
        IdDigits digits;
        return search(ids, id_as_text(id, &digits));
    }
    int64_t integer = 0;
    if (!id_as_integer(id, &integer)) {
        return NO_INDEX;
    }
    if (ids->kind == IDS_INTEGER) {
        return search(ids, (Id){.integer = integer});
    }
    uint64_t distance = (uint64_t)integer - (uint64_t)ids->first;
    return distance < ids->count ? (uint32_t)distance : NO_INDEX;
}

uint32_t ids_find(const Ids *ids, Id id) {
    if (!ids->store->base) {
        return find_flat(ids, id);
    }
    uint32_t index = find_flat(ids->store->base, id);
    if (index != NO_INDEX) {
        return insertions_renumber(insertions_of(ids), index);
    }
    index = find_flat(ids->store->added, id);
    return index == NO_INDEX ? NO_INDEX : ids->store->added_at[index];
}

static bool have_same_arrays(const Ids *a, const Ids *b) {
    if (a->kind != b->kind || a->count != b->count) {
        return false;
    }
    if (a->kind == IDS_RANGE) {
        return a->first == b->first;
    }
    if (a->kind == IDS_INTEGER) {
        return memcmp(a->store->integers, b->store->integers, a->count * sizeof(int64_t)) == 0;
    }
    size_t offsets_bytes = ((size_t)a->count + 1) * sizeof(uint64_t);
    return memcmp(a->store->text_offsets, b->store->text_offsets, offsets_bytes) == 0 &&
           memcmp(a->store->text, b->store->text, ids_text_bytes(a)) == 0;
}

/* Consecutive integers are always kept as a range, so sets of two kinds differ. */
int ids_compare(const Ids *a, const Ids *b) {
    if (a == b || a->count != b->count || a->count == 0) {
        return order_of(a->count, b->count);
    }
    if (a->kind != b->kind) {
        return order_of(a->kind, b->kind);
    }
    const Ids *base = a->store->base;
    if (base == b->store->base &&
        have_same_arrays(base ? a->store->added : a, base ? b->store->added : b)) {
        return 0;
    }
    int order = 0;
    for (uint32_t index = 0; order == 0 && index < a->count; index++) {
        order = id_compare(ids_get(a, index), ids_get(b, index));
    }
    return order;
}

bool ids_equal(const Ids *a, const Ids *b) {
    if (a == b || !a || !b) {
        return a == b;
    }
    bool are_told_apart = ids_serial(a) && ids_serial(b) && a->count > 0 && a->kind != IDS_RANGE &&
                          a->declared == b->declared;
    return !are_told_apart && ids_compare(a, b) == 0;
}

typedef struct {
    const Ids *from;
    const Ids *to;
    uint32_t *map;
} IdMapping;

/* Two sets mostly agree, so the id after a match is tried before any search. */
static uint64_t map_stretch(void *context, Part part) {
    const IdMapping *mapping = context;
    const Ids *from = mapping->from;
    const Ids *to = mapping->to;
    uint32_t *map = mapping->map;
    bool comparable = (from->kind == IDS_TEXT) == (to->kind == IDS_TEXT);
    uint32_t guess = NO_INDEX;
    for (uint32_t index = (uint32_t)part.begin; index < part.end; index++) {
        Id id = ids_get(from, index);
        bool guessed = comparable && guess < to->count && id_compare(ids_get(to, guess), id) == 0;
        map[index] = guessed ? guess : ids_find(to, id);
        guess = map[index] == NO_INDEX ? guess : map[index] + 1;
    }
    return 0;
}

uint32_t *ids_map(Run *run, const Ids *from, const Ids *to) {
    uint32_t *map = memory_allocate(run, from->count, sizeof *map);
    IdMapping mapping = {from, to, map};
    if (map &&
        !parts_sum(run, split_items(run, from->count), map_stretch, &mapping, &(uint64_t){0})) {
        memory_free(map);
        return NULL;
    }
    return map;
}

bool ids_need_strings(const Ids *ids) {
    const int64_t largest_exact = (int64_t)1 << 53;
    if (ids->kind == IDS_TEXT) {
        return true;
    }
    return ids->count > 0 && (ids_get(ids, 0).integer < -largest_exact ||
                              ids_get(ids, ids->count - 1).integer > largest_exact);
}

static uint64_t flat_text_bytes(const Ids *ids) {
    return ids->store->text_offsets[ids->count];
}

uint64_t ids_text_bytes(const Ids *ids) {
    const IdStore *store = ids->store;
    if (ids->kind != IDS_TEXT) {
        return 0;
    }
    return store->base ? flat_text_bytes(store->base) + flat_text_bytes(store->added)
                       : flat_text_bytes(ids);
}

uint64_t ids_bytes(const Ids *ids) {
    switch (ids->kind) {
    case IDS_RANGE:
        return 0;
    case IDS_INTEGER:
        return ids->count * sizeof(int64_t);
    default:
        return ((uint64_t)ids->count + 1) * sizeof(uint64_t) + ids_text_bytes(ids);
    }
}
