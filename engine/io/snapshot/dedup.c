#include "engine/io/snapshot/dedup.h"

#include <search.h>
#include <stdlib.h>

#include "engine/base/integer.h"

static int compare_fingerprints(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Fingerprint));
}

Fingerprint fingerprint_of_ids(const SnapshotFile *file, const SnapshotHeader *header, int set) {
    const StoredIds *stored = &header->ids[set];
    const Place *places = &header->places[array_of_ids(set)];
    return (Fingerprint){
        .kind = COMPONENT_COUNT + (COUNT_OF_POSITIONS + 1) * stored->kind +
                min_u64(stored->declared, COUNT_OF_POSITIONS),
        .bytes = stored->count * sizeof(uint64_t),
        .mark = stored->kind == STORED_RANGE
                    ? (uint64_t)stored->first
                    : block_checksum(file, places[stored->kind == STORED_TEXTS]),
    };
}

/* Values match only in their own type, and with their bools in the same places, since not every
 * byte is a bool. */
Fingerprint fingerprint_of_component(const SnapshotFile *file, const SnapshotHeader *header,
                                     int array) {
    Component component = STORED_COMPONENTS[array - ARRAY_FIRST_COMPONENT];
    uint64_t type = (uint64_t)header->type << 8 | (uint64_t)bool_bytes(header) << 16;
    Place place = header->places[array];
    return (Fingerprint){component | (component == COMPONENT_VALUES ? type : 0), place.bytes,
                         block_checksum(file, place)};
}

static DedupEntry *first_alike(const DedupTable *dedup, Fingerprint fingerprint) {
    DedupEntry *const *node =
        dedup ? tfind(&fingerprint, &dedup->by_fingerprint, compare_fingerprints) : NULL;
    return node ? *node : NULL;
}

static bool holds_ids(const SnapshotFile *file, const Place *places, const Ids *ids) {
    SCOPED_ID_ARRAYS arrays = {0};
    if (!ids_open_arrays(file->run, ids, &arrays)) {
        return false;
    }
    if (ids->kind != IDS_TEXT) {
        return ids->kind == IDS_RANGE || block_holds(file, places[0], arrays.integers);
    }
    return places[1].bytes == ids_text_bytes(ids) &&
           block_holds(file, places[0], arrays.text_offsets) &&
           block_holds(file, places[1], arrays.text);
}

Ids *dedup_find_ids(const DedupTable *dedup, const SnapshotFile *file, const Place *places,
                    Fingerprint fingerprint) {
    const DedupEntry *entry = first_alike(dedup, fingerprint);
    while (entry && !(entry->ids && holds_ids(file, places, entry->ids))) {
        entry = entry->next;
    }
    return entry ? entry->ids : NULL;
}

const DedupEntry *dedup_find_component(const DedupTable *dedup, const SnapshotFile *file,
                                       Place place, Fingerprint fingerprint) {
    const DedupEntry *entry = first_alike(dedup, fingerprint);
    while (entry && !(entry->buffer && block_holds(file, place, buffer_host_data(entry->buffer)))) {
        entry = entry->next;
    }
    return entry;
}

/* The table lies outside the budget, which the graphs may fill. */
bool dedup_add(Run *run, DedupTable *dedup, DedupEntry entry) {
    for (const DedupEntry *known = first_alike(dedup, entry.fingerprint); known;
         known = known->next) {
        if (known->ids == entry.ids && known->buffer == entry.buffer) {
            return true;
        }
    }
    DedupEntry *added = malloc(sizeof *added);
    if (added) {
        *added = entry;
    }
    DedupEntry **node = added ? tsearch(added, &dedup->by_fingerprint, compare_fingerprints) : NULL;
    if (!node) {
        free(added);
        return fail(&run->error, STATUS_NO_MEMORY, "the system refused memory for a table");
    }
    added->next = *node == added ? NULL : *node;
    *node = added;
    added->earlier = dedup->latest;
    dedup->latest = added;
    ids_retain(added->ids);
    buffer_retain(added->buffer);
    buffer_retain(added->row_hash);
    return true;
}

static void empty_entry(DedupEntry *entry) {
    ids_release(entry->ids);
    buffer_release(entry->buffer);
    buffer_release(entry->row_hash);
    entry->ids = NULL;
    entry->buffer = NULL;
    entry->row_hash = NULL;
}

void dedup_forget_since(DedupTable *dedup, DedupEntry *mark) {
    for (; dedup && dedup->latest != mark; dedup->latest = dedup->latest->earlier) {
        empty_entry(dedup->latest);
    }
}

static void free_alike(void *first) {
    for (DedupEntry *entry = first, *next = NULL; entry; entry = next) {
        next = entry->next;
        empty_entry(entry);
        free(entry);
    }
}

void dedup_free(DedupTable *dedup) {
    tdestroy(dedup->by_fingerprint, free_alike);
}
