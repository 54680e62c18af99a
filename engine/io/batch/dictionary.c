/* A hash table in shards, each with a lock. A batch of ids is first grouped by shard, so a thread
 * takes each lock once a batch. A code is an id's place in its shard, and then the shard's number.
 */
#include "engine/io/batch/dictionary.h"

#include <string.h>

#include "engine/base/clock.h"
#include "engine/base/integer.h"
#include "engine/device/memory.h"

enum {
    SHARD_BITS = 8,
    SHARDS = 1 << SHARD_BITS,
    MOST_IN_SHARD = 1 << (32 - SHARD_BITS),
    FIRST_CAPACITY = 16,
    LOOKAHEAD = 8,
};

typedef struct {
    uint32_t hash;
    uint32_t place_after; /* 0 in an empty cell. */
} Cell;

/* Text stays where it is put, so that ids can point to it. */
typedef struct Page {
    struct Page *previous;
    size_t used;
    size_t size;
    char text[];
} Page;

typedef struct {
    pthread_mutex_t lock;
    uint32_t count;
    uint32_t capacity; /* Of `ids`; there are twice as many cells. */
    Cell *cells;
    Id *ids;
    Page *page;
    uint64_t first; /* Once closed: its first place in `indices`. */
} Shard;

struct Dictionary {
    Run *run;
    uint64_t seed; /* Differs from load to load, so that no file is always slow. */
    uint32_t *indices;
    Shard shards[SHARDS];
};

Dictionary *dictionary_create(Run *run) {
    Dictionary *dictionary = memory_zeroed(run, 1, sizeof *dictionary);
    if (dictionary) {
        dictionary->run = run;
        dictionary->seed = scramble((uint64_t)(clock_ms() * 1e6));
        for (int i = 0; i < SHARDS; i++) {
            pthread_mutex_init(&dictionary->shards[i].lock, NULL);
        }
    }
    return dictionary;
}

void dictionary_free(Dictionary *dictionary) {
    if (!dictionary) {
        return;
    }
    for (Shard *shard = dictionary->shards; shard < dictionary->shards + SHARDS; shard++) {
        while (shard->page) {
            Page *previous = shard->page->previous;
            memory_free(shard->page);
            shard->page = previous;
        }
        memory_free(shard->cells);
        memory_free(shard->ids);
        pthread_mutex_destroy(&shard->lock);
    }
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

static bool grow(Run *run, Shard *shard) {
    if (shard->capacity == MOST_IN_SHARD) {
        return fail(&run->error, STATUS_TOO_LARGE, "the file has too many vertices for one graph");
    }
    uint32_t capacity = max_u64(FIRST_CAPACITY, 2 * (uint64_t)shard->capacity);
    Id *ids = memory_resize(run, shard->ids, capacity, sizeof *ids);
    shard->ids = ids ? ids : shard->ids;
    Cell *cells = ids ? memory_zeroed(run, capacity, 2 * sizeof *cells) : NULL;
    if (!cells) {
        return false;
    }
    uint32_t mask = 2 * capacity - 1;
    for (uint32_t old = 0; old < 2 * shard->capacity; old++) {
        uint32_t cell = shard->cells[old].hash & mask;
        if (shard->cells[old].place_after != 0) {
            while (cells[cell].place_after != 0) {
                cell = (cell + 1) & mask;
            }
            cells[cell] = shard->cells[old];
        }
    }
    memory_free(shard->cells);
    shard->cells = cells;
    shard->capacity = capacity;
    return true;
}

static bool keep_text(Run *run, Shard *shard, Id *id) {
    Page *page = shard->page;
    if (!page || page->size - page->used < id->length) {
        size_t size = id->length + (page ? page->size + page->size / 2 : 256);
        page = memory_allocate(run, 1, sizeof *page + size);
        if (!page) {
            return false;
        }
        *page = (Page){.previous = shard->page, .size = size};
        shard->page = page;
    }
    id->text = memcpy(page->text + page->used, id->text, id->length);
    page->used += id->length;
    return true;
}

static bool find_or_add(Run *run, Shard *shard, Id id, uint32_t hash, uint32_t *place) {
    if (shard->count == shard->capacity && !grow(run, shard)) {
        return false;
    }
    uint32_t mask = 2 * shard->capacity - 1;
    uint32_t cell = hash & mask;
    for (; shard->cells[cell].place_after != 0; cell = (cell + 1) & mask) {
        *place = shard->cells[cell].place_after - 1;
        if (shard->cells[cell].hash == hash && same_id(shard->ids[*place], id)) {
            return true;
        }
    }
    if (id.text && !keep_text(run, shard, &id)) {
        return false;
    }
    *place = shard->count++;
    shard->ids[*place] = id;
    shard->cells[cell] = (Cell){hash, shard->count};
    return true;
}

/* Starts the two cache misses of lookups that are still some way off. */
static void prefetch(const Shard *shard, uint32_t near_hash, uint32_t far_hash) {
    uint32_t mask = 2 * shard->capacity - 1;
    __builtin_prefetch(&shard->cells[far_hash & mask]);
    uint32_t place_after = shard->cells[near_hash & mask].place_after;
    __builtin_prefetch(&shard->ids[place_after - (place_after > 0)]);
}

/* `members` lists the shard's ids. `codes` holds the hashes, until each is replaced. */
static bool encode_in_shard(Dictionary *dictionary, uint32_t number, const Id *ids,
                            const uint32_t *members, uint64_t count, uint32_t *codes) {
    Shard *shard = &dictionary->shards[number];
    bool done = true;
    pthread_mutex_lock(&shard->lock);
    for (uint64_t i = 0; done && i < count; i++) {
        if (shard->capacity > 0 && i + LOOKAHEAD < count) {
            prefetch(shard, codes[members[i + LOOKAHEAD / 2]], codes[members[i + LOOKAHEAD]]);
        }
        uint32_t place = 0;
        done = find_or_add(dictionary->run, shard, ids[members[i]], codes[members[i]], &place);
        codes[members[i]] = place << SHARD_BITS | number;
    }
    pthread_mutex_unlock(&shard->lock);
    return done;
}

bool dictionary_encode(Dictionary *dictionary, const Id *ids, uint64_t count, uint32_t *codes) {
    SCOPED_MEMORY uint8_t *shard_of = memory_allocate(dictionary->run, count, sizeof *shard_of);
    SCOPED_MEMORY uint32_t *members = memory_allocate(dictionary->run, count, sizeof *members);
    if (!shard_of || !members) {
        return false;
    }
    uint64_t starts[SHARDS + 2] = {0};
    for (uint64_t i = 0; i < count; i++) {
        uint64_t hash = hash_id(ids[i], dictionary->seed);
        codes[i] = (uint32_t)hash;
        shard_of[i] = hash >> (64 - SHARD_BITS);
        starts[shard_of[i] + 2]++;
    }
    for (int i = 2; i < SHARDS + 2; i++) {
        starts[i] += starts[i - 1];
    }
    for (uint64_t i = 0; i < count; i++) {
        members[starts[shard_of[i] + 1]++] = i;
    }
    /* Threads start at different shards, so as not to queue behind one another. */
    uint64_t first = scramble((uintptr_t)codes);
    for (uint32_t turn = 0; turn < SHARDS; turn++) {
        uint32_t number = (first + turn) % SHARDS;
        uint64_t size = starts[number + 1] - starts[number];
        if (size > 0 &&
            !encode_in_shard(dictionary, number, ids, members + starts[number], size, codes)) {
            return false;
        }
    }
    return true;
}

Ids *dictionary_close(Dictionary *dictionary) {
    Run *run = dictionary->run;
    uint64_t count = 0;
    for (int i = 0; i < SHARDS; i++) {
        dictionary->shards[i].first = count;
        count += dictionary->shards[i].count;
    }
    SCOPED_MEMORY Id *all = memory_allocate(run, count, sizeof *all);
    dictionary->indices = memory_allocate(run, count, sizeof *dictionary->indices);
    if (!all || !dictionary->indices) {
        return NULL;
    }
#pragma omp parallel for num_threads(run_threads(run, count))
    for (int i = 0; i < SHARDS; i++) {
        const Shard *shard = &dictionary->shards[i];
        for (uint32_t place = 0; place < shard->count; place++) {
            all[shard->first + place] = shard->ids[place];
        }
    }
    Ids *ids = ids_from_list(run, (IdList){all, count});
    if (ids) {
#pragma omp parallel for num_threads(run_threads(run, count))
        for (uint64_t i = 0; i < count; i++) {
            dictionary->indices[i] = ids_find(ids, all[i]);
        }
    }
    return ids;
}

void dictionary_decode(const Dictionary *dictionary, uint32_t *codes, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        const Shard *shard = &dictionary->shards[codes[i] % SHARDS];
        codes[i] = dictionary->indices[shard->first + (codes[i] >> SHARD_BITS)];
    }
}
