/* Single ids, and reading a set of them. */
#include "engine/graph/ids.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "engine/base/insertions.h"
#include "engine/device/memory.h"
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
    memory_free(ids->integers);
    memory_free(ids->text_offsets);
    memory_free(ids->text);
    memory_free(ids);
}

void ids_release(Ids *ids) {
    if (!drop_reference(ids)) {
        return;
    }
    if (!ids->base) {
        free_flat(ids);
        return;
    }
    Ids *flat_sets[] = {ids->base, ids->added, ids->twin};
    for (size_t i = 0; i < COUNT_OF(flat_sets); i++) {
        if (drop_reference(flat_sets[i])) {
            free_flat(flat_sets[i]);
        }
    }
    memory_free(ids->added_at);
    memory_free(ids);
}

static Id get_flat(const Ids *ids, uint32_t index) {
    switch (ids->kind) {
    case IDS_RANGE:
        return (Id){.integer = ids->first + index};
    case IDS_INTEGER:
        return (Id){.integer = ids->integers[index]};
    default:
        return (Id){.text = ids->text + ids->text_offsets[index],
                    .length = ids->text_offsets[index + 1] - ids->text_offsets[index]};
    }
}

static Insertions insertions_of(const Ids *ids) {
    return (Insertions){ids->added_at, ids->added->count};
}

Id ids_get(const Ids *ids, uint32_t index) {
    if (!ids->base) {
        return get_flat(ids, index);
    }
    uint32_t below = insertions_below(insertions_of(ids), index);
    bool is_added = below < ids->added->count && ids->added_at[below] == index;
    return is_added ? get_flat(ids->added, below) : get_flat(ids->base, index - below);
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
    return ids->base ? count_below_flat(ids->base, id) + count_below_flat(ids->added, id)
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
    if (!ids->base) {
        return find_flat(ids, id);
    }
    uint32_t index = find_flat(ids->base, id);
    if (index != NO_INDEX) {
        return insertions_renumber(insertions_of(ids), index);
    }
    index = find_flat(ids->added, id);
    return index == NO_INDEX ? NO_INDEX : ids->added_at[index];
}

static bool have_same_arrays(const Ids *a, const Ids *b) {
    if (a->kind != b->kind || a->count != b->count) {
        return false;
    }
    if (a->kind == IDS_RANGE) {
        return a->first == b->first;
    }
    if (a->kind == IDS_INTEGER) {
        return memcmp(a->integers, b->integers, a->count * sizeof *a->integers) == 0;
    }
    size_t offsets_bytes = ((size_t)a->count + 1) * sizeof *a->text_offsets;
    return memcmp(a->text_offsets, b->text_offsets, offsets_bytes) == 0 &&
           memcmp(a->text, b->text, a->text_offsets[a->count]) == 0;
}

/* Consecutive integers are always kept as a range, so sets of two kinds differ. */
int ids_compare(const Ids *a, const Ids *b) {
    if (a == b || a->count != b->count || a->count == 0) {
        return order_of(a->count, b->count);
    }
    if (a->kind != b->kind) {
        return order_of(a->kind, b->kind);
    }
    if (a->base == b->base && have_same_arrays(a->base ? a->added : a, b->base ? b->added : b)) {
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

/* Two sets mostly agree, so the id after a match is tried before any search. */
static void map_stretch(const Ids *from, const Ids *to, uint32_t begin, uint32_t end,
                        uint32_t *map) {
    bool comparable = (from->kind == IDS_TEXT) == (to->kind == IDS_TEXT);
    uint32_t guess = NO_INDEX;
    for (uint32_t index = begin; index < end; index++) {
        Id id = ids_get(from, index);
        bool guessed = comparable && guess < to->count && id_compare(ids_get(to, guess), id) == 0;
        map[index] = guessed ? guess : ids_find(to, id);
        guess = map[index] == NO_INDEX ? guess : map[index] + 1;
    }
}

uint32_t *ids_map(Run *run, const Ids *from, const Ids *to) {
    const uint64_t stretch = 4096;
    uint32_t *map = memory_allocate(run, from->count, sizeof *map);
    if (!map) {
        return NULL;
    }
#pragma omp parallel for num_threads(run_threads(run, from->count))
    for (uint64_t begin = 0; begin < from->count; begin += stretch) {
        map_stretch(from, to, begin, min_u64(begin + stretch, from->count), map);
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

uint64_t ids_text_bytes(const Ids *ids) {
    if (ids->kind != IDS_TEXT) {
        return 0;
    }
    return ids->base ? ids->base->text_offsets[ids->base->count] +
                           ids->added->text_offsets[ids->added->count]
                     : ids->text_offsets[ids->count];
}

uint64_t ids_bytes(const Ids *ids) {
    switch (ids->kind) {
    case IDS_RANGE:
        return 0;
    case IDS_INTEGER:
        return ids->count * sizeof *ids->integers;
    default:
        return ((uint64_t)ids->count + 1) * sizeof *ids->text_offsets + ids_text_bytes(ids);
    }
}
