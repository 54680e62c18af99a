/* A hash table in stripes, each with a lock. A batch of ids is first grouped by stripe, so a thread
 * takes each lock once a batch. A code is an id's place in its stripe, and then the stripe's
 * number.
 */
#include "engine/io/batch/dictionary.h"

#include <string.h>

#include "engine/base/hash.h"
#include "engine/base/integer.h"
#include "engine/device/pool.h"

enum {
    STRIPE_BITS = 8,
    STRIPES = 1 << STRIPE_BITS,
    MOST_IN_STRIPE = 1 << (32 - STRIPE_BITS),
    FIRST_CAPACITY = 16,
    LOOKAHEAD = 8,
};

typedef struct {
    uint32_t hash;
    uint32_t place_after; /* 0 in an empty cell. */
} HashSlot;

typedef struct {
    pthread_mutex_t lock;
    uint32_t count;
    uint32_t capacity; /* Of `ids`; there are twice as many cells. */
    HashSlot *cells;
    Id *ids;
    char *free_text; /* In its latest page, which has `room` bytes left of `page_bytes`. */
    size_t room;
    size_t page_bytes;
    uint64_t first; /* Once closed: its first place in `indices`. */
} Stripe;

struct Dictionary {
    Run *run;
    uint64_t seed; /* Differs from load to load, so that no file is always slow. */
    uint32_t *indices;
    Pool pages; /* Text stays where it is put, so that ids can point to it. */
    Stripe stripes[STRIPES];
};

Dictionary *dictionary_create(Run *run) {
    Dictionary *dictionary = memory_zeroed(run, 1, sizeof *dictionary);
    if (dictionary) {
        dictionary->run = dictionary->pages.run = run;
        dictionary->seed = scramble(hash_secret());
        for (int i = 0; i < STRIPES; i++) {
            pthread_mutex_init(&dictionary->stripes[i].lock, NULL);
        }
    }
    return dictionary;
}

void dictionary_free(Dictionary *dictionary) {
    if (!dictionary) {
        return;
    }
    for (Stripe *stripe = dictionary->stripes; stripe < dictionary->stripes + STRIPES; stripe++) {
        memory_free(stripe->cells);
        memory_free(stripe->ids);
        pthread_mutex_destroy(&stripe->lock);
    }
    pool_free(&dictionary->pages);
    memory_free(dictionary->indices);
    memory_free(dictionary);
}

static uint64_t hash_id(Id id, uint64_t seed) {
    uint64_t hash = scramble(seed ^ (id.text ? id.length : (uint64_t)id.integer));
    for (size_t at = 0; id.text && at < id.length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, id.text + at, min_u64(sizeof word, id.length - at));
        hash = scramble(hash ^ word);
    }
    return hash;
}

static bool same_id(Id a, Id b) {
    if (a.text && b.text) {
        return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
    }
    return !a.text && !b.text && a.integer == b.integer;
}

static bool grow(Run *run, Stripe *stripe) {
    if (stripe->capacity == MOST_IN_STRIPE) {
        return fail(&run->error, STATUS_TOO_LARGE, "the file has too many vertices for one graph");
    }
    uint32_t capacity = max_u64(FIRST_CAPACITY, 2 * (uint64_t)stripe->capacity);
    Id *ids = memory_resize(run, stripe->ids, capacity, sizeof *ids);
    stripe->ids = ids ? ids : stripe->ids;
    HashSlot *cells = ids ? memory_zeroed(run, capacity, 2 * sizeof *cells) : NULL;
    if (!cells) {
        return false;
    }
    uint32_t mask = 2 * capacity - 1;
    for (uint32_t old = 0; old < 2 * stripe->capacity; old++) {
        uint32_t cell = stripe->cells[old].hash & mask;
        if (stripe->cells[old].place_after != 0) {
            while (cells[cell].place_after != 0) {
                cell = (cell + 1) & mask;
            }
            cells[cell] = stripe->cells[old];
        }
    }
    memory_free(stripe->cells);
    stripe->cells = cells;
    stripe->capacity = capacity;
    return true;
}

static bool keep_text(Pool *pages, Stripe *stripe, Id *id) {
    if (!stripe->free_text || stripe->room < id->length) {
        stripe->room = stripe->page_bytes = id->length + max_u64(stripe->page_bytes * 3 / 2, 256);
        stripe->free_text = pool_allocate(pages, stripe->room, 1);
        if (!stripe->free_text) {
            return false;
        }
    }
    id->text = memcpy(stripe->free_text, id->text, id->length);
    stripe->free_text += id->length;
    stripe->room -= id->length;
    return true;
}

static bool find_or_add(Pool *pages, Stripe *stripe, Id id, uint32_t hash, uint32_t *place) {
    if (stripe->count == stripe->capacity && !grow(pages->run, stripe)) {
        return false;
    }
    uint32_t mask = 2 * stripe->capacity - 1;
    uint32_t cell = hash & mask;
    for (; stripe->cells[cell].place_after != 0; cell = (cell + 1) & mask) {
        *place = stripe->cells[cell].place_after - 1;
        if (stripe->cells[cell].hash == hash && same_id(stripe->ids[*place], id)) {
            return true;
        }
    }
    if (id.text && !keep_text(pages, stripe, &id)) {
        return false;
    }
    *place = stripe->count++;
    stripe->ids[*place] = id;
    stripe->cells[cell] = (HashSlot){hash, stripe->count};
    return true;
}

/* Starts the two cache misses of lookups that are still some way off. */
static void prefetch(const Stripe *stripe, uint32_t near_hash, uint32_t far_hash) {
    uint32_t mask = 2 * stripe->capacity - 1;
    __builtin_prefetch(&stripe->cells[far_hash & mask]);
    uint32_t place_after = stripe->cells[near_hash & mask].place_after;
    __builtin_prefetch(&stripe->ids[place_after - (place_after > 0)]);
}

/* `members` lists the stripe's ids. `codes` holds the hashes, until each is replaced. */
static bool encode_in_stripe(Dictionary *dictionary, uint32_t number, const Id *ids,
                             const uint32_t *members, uint64_t count, uint32_t *codes) {
    Stripe *stripe = &dictionary->stripes[number];
    bool done = true;
    pthread_mutex_lock(&stripe->lock);
    for (uint64_t i = 0; done && i < count; i++) {
        if (stripe->capacity > 0 && i + LOOKAHEAD < count) {
            prefetch(stripe, codes[members[i + LOOKAHEAD / 2]], codes[members[i + LOOKAHEAD]]);
        }
        uint32_t place = 0;
        done = find_or_add(&dictionary->pages, stripe, ids[members[i]], codes[members[i]], &place);
        codes[members[i]] = place << STRIPE_BITS | number;
    }
    pthread_mutex_unlock(&stripe->lock);
    return done;
}

bool dictionary_encode(Dictionary *dictionary, const Id *ids, uint64_t count, uint32_t *codes) {
    SCOPED_MEMORY uint8_t *stripe_of = memory_allocate(dictionary->run, count, sizeof *stripe_of);
    SCOPED_MEMORY uint32_t *members = memory_allocate(dictionary->run, count, sizeof *members);
    if (!stripe_of || !members) {
        return false;
    }
    uint64_t starts[STRIPES + 2] = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t hash = hash_id(ids[i], dictionary->seed);
        codes[i] = (uint32_t)hash;
        stripe_of[i] = hash >> (64 - STRIPE_BITS);
        starts[stripe_of[i] + 2]++;
    }
    for (int i = 2; i < STRIPES + 2; i++) {
        starts[i] += starts[i - 1];
    }
    for (uint64_t i = 0; i < count; i++) {
        members[starts[stripe_of[i] + 1]++] = i;
    }
    /* Threads start at different stripes, so as not to queue behind one another. */
    uint64_t first = scramble((uintptr_t)codes);
    for (uint32_t turn = 0; turn < STRIPES; turn++) {
        uint32_t number = (first + turn) % STRIPES;
        uint64_t size = starts[number + 1] - starts[number];
        if (size > 0 &&
            !encode_in_stripe(dictionary, number, ids, members + starts[number], size, codes)) {
            return false;
        }
    }
    return true;
}

static Ids *close_as(Dictionary *dictionary, bool is_text) {
    Run *run = dictionary->run;
    uint64_t count = 0;
    for (int i = 0; i < STRIPES; i++) {
        dictionary->stripes[i].first = count;
        count += dictionary->stripes[i].count;
    }
    SCOPED_MEMORY Id *all = memory_allocate(run, count, sizeof *all);
    dictionary->indices = memory_allocate(run, count, sizeof *dictionary->indices);
    if (!all || !dictionary->indices) {
        return NULL;
    }
#pragma omp parallel for num_threads(run_threads(run, count))
    for (int i = 0; i < STRIPES; i++) {
        const Stripe *stripe = &dictionary->stripes[i];
        for (uint32_t place = 0; place < stripe->count; place++) {
            all[stripe->first + place] = stripe->ids[place];
        }
    }
    SCOPED_IDS *found = ids_from_list(run, (IdList){all, count});
    Ids *ids = found && is_text ? ids_as_text(run, found) : ids_retain(found);
    if (ids) {
#pragma omp parallel for num_threads(run_threads(run, count))
        for (uint64_t i = 0; i < count; i++) {
            dictionary->indices[i] = ids_find(ids, all[i]);
        }
    }
    return ids;
}

Ids *dictionary_close(Dictionary *dictionary) {
    return close_as(dictionary, false);
}

Ids *dictionary_close_as_text(Dictionary *dictionary) {
    return close_as(dictionary, true);
}

void dictionary_decode(const Dictionary *dictionary, uint32_t *codes, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        const Stripe *stripe = &dictionary->stripes[codes[i] % STRIPES];
        codes[i] = dictionary->indices[stripe->first + (codes[i] >> STRIPE_BITS)];
    }
}

void dictionary_set_run(Dictionary *dictionary, Run *run) {
    dictionary->run = dictionary->pages.run = run;
}

uint32_t *dictionary_table(const Dictionary *dictionary, uint64_t *size) {
    *size = 0;
    for (int i = 0; i < STRIPES; i++) {
        *size = max_u64(*size, (uint64_t)dictionary->stripes[i].count * STRIPES);
    }
    uint32_t *table = memory_zeroed(dictionary->run, *size, sizeof *table);
    for (uint32_t i = 0; table && i < STRIPES; i++) {
        const Stripe *stripe = &dictionary->stripes[i];
        for (uint32_t place = 0; place < stripe->count; place++) {
            table[place << STRIPE_BITS | i] = dictionary->indices[stripe->first + place];
        }
    }
    return table;
}
