/* Vertex ids: the users' names for a matrix's rows or columns. Index order is id order, by value
 * for integers and by bytes for text. Immutable and reference-counted. */
#pragma once

#include "engine/base/charconv.h"
#include "engine/base/portable.h"
#include "engine/device/run.h"

enum { MAX_ID_BYTES = 4096 };

/* One id. Text is borrowed, valid UTF-8, and not terminated. */
typedef struct {
    const char *text; /* NULL for an integer. */
    size_t length;
    int64_t integer;
} Id;

typedef struct {
    Id *items;
    size_t count;
} IdList;

typedef enum { IDS_RANGE, IDS_INTEGER, IDS_TEXT } IdsKind;

typedef struct Ids {
    int references;
    IdsKind kind;
    uint32_t count;
    bool declared;    /* The count was stated by a file's header, not found by reading. */
    bool by_position; /* A side of an array: shown as 0, 1, ..., it meets any set as long. */
    int64_t first;    /* IDS_RANGE: first, first + 1, ... */
    struct IdStore *store;
    /* Set once, atomically, when it is interned: an empty matrix for derive() to keep the set's
     * alignments with. */
    struct Matrix *anchor;
} Ids;

/* Room for any integer id written out, and a terminator. */
typedef struct {
    char text[MAX_NUMBER_LENGTH + 1];
} IdDigits;

/* The id as text. An integer is written into `digits`. */
Id id_as_text(Id id, IdDigits *digits);

/* Whether the id is an integer or the canonical decimal text of one: no sign but a minus, no
 * leading zero, and within 64 bits. */
bool id_as_integer(Id id, int64_t *integer);

/* The order of two integers, or of two texts by their bytes: negative, zero or positive. */
int id_compare(Id a, Id b);

Ids *ids_range(Run *run, int64_t first, uint32_t count, bool declared);
Ids *ids_by_position(Run *run, uint32_t count);

/* The distinct ids of a list, in any order. They are integers if each is an integer or the
 * canonical decimal text of one, and otherwise all text. */
Ids *ids_from_list(Run *run, IdList list);

/* Takes over ascending, distinct integers from memory_allocate, also when it fails. */
Ids *ids_adopt_integers(Run *run, int64_t *integers, uint32_t count);

/* Both take over arrays like those of IdArrays, also when they fail, and check nothing. */
Ids *ids_adopt_stored_integers(Run *run, int64_t *integers, uint32_t count);
Ids *ids_adopt_stored_texts(Run *run, uint64_t *text_offsets, char *text, uint32_t count);

/* Copies ascending, distinct texts. */
Ids *ids_from_sorted_texts(Run *run, const Id *texts, uint32_t count);

/* The same ids as text, and so in the order of their bytes. */
Ids *ids_as_text(Run *run, Ids *ids);

/* The ids at these ascending indices. */
Ids *ids_subset(Run *run, const Ids *ids, const uint32_t *indices, uint32_t count);

/* The ids that either side has; text if either is. A side that holds them all is retained. */
Ids *ids_union(Run *run, Ids *a, Ids *b);

/* The union with ids that `old` lacks, as a rule in time that does not grow with `old`. They are
 * integers if those of `old` are. `at` gets the index of each in the union, ascending. */
Ids *ids_insert(Run *run, Ids *old, Ids *fresh, uint32_t *at);

/* The engine's one object for these ids, which may be the same one. Takes NULL. */
Ids *ids_intern(Run *run, Ids *ids);

/* Never reused, so it can stand for an interned set in a cache key. 0 for any other, or NULL. */
uint64_t ids_serial(const Ids *ids);

/* For ids_release: takes an interned set that has no references left out of the engine. */
void ids_forget(Ids *ids);

/* Both take NULL. */
Ids *ids_retain(Ids *ids);
void ids_release(Ids *ids);

Id ids_get(const Ids *ids, uint32_t index);

/* All of a set's ids at once. A range has no array. */
typedef struct {
    Ids *owner;
    const int64_t *integers;
    const uint64_t *text_offsets; /* count + 1 positions in `text`. */
    const char *text;
} IdArrays;

/* For a set that has grown, this makes a copy. `arrays` starts zeroed. */
bool ids_open_arrays(Run *run, const Ids *ids, IdArrays *arrays);

static inline void ids_close_arrays(IdArrays *arrays) {
    ids_release(arrays->owner);
}

#define SCOPED_ID_ARRAYS CLEANUP(ids_close_arrays) IdArrays

/* The index of an id, or UINT32_MAX. The integer 7 and the text "7" find each other. */
uint32_t ids_find(const Ids *ids, Id id);

/* How many ids come before this one, which is text if they are. */
uint32_t ids_count_below(const Ids *ids, Id id);

/* About what one search costs, for run_threads. */
static inline uint64_t ids_search_steps(const Ids *ids) {
    return ids->kind == IDS_RANGE ? 2 : 64;
}

/* Constant time for interned sets and for ranges. */
bool ids_equal(const Ids *a, const Ids *b);

/* An order of sets, with no meaning but that it is 0 for the same ids. */
int ids_compare(const Ids *a, const Ids *b);

/* For each of `from`, its index in `to` or UINT32_MAX. Free it with memory_free. */
uint32_t *ids_map(Run *run, const Ids *from, const Ids *to);

/* Whether JSON must give these ids as strings: they are text, or one is beyond 2^53. */
bool ids_need_strings(const Ids *ids);

/* As a flat set: all of its bytes, and those of its texts alone. */
uint64_t ids_bytes(const Ids *ids);
uint64_t ids_text_bytes(const Ids *ids);

/* An id as it is quoted in a message, cut short if it is long: id_quote(id).text */
typedef struct {
    char text[96];
} QuotedId;
QuotedId id_quote(Id id);

static inline void ids_cleanup(Ids **variable) {
    ids_release(*variable);
}

#define SCOPED_IDS CLEANUP(ids_cleanup) Ids
