#include "engine/io/snapshot/dedup.h"

#include <search.h>
#include <stdlib.h>

#include "engine/base/integer.h"

static int compare_fingerprints(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Fingerprint));
}

static uint64_t ids_first_bytes(uint64_t kind, uint64_t count) {
    return (count + (kind == STORED_TEXTS)) * sizeof(uint64_t);
}

Fingerprint fingerprint_of_ids(const Sections *file, const StoredIds *stored) {
    uint64_t bytes = ids_first_bytes(stored->kind, stored->count);
    return (Fingerprint){
        .kind = COMPONENT_COUNT + (COUNT_OF_POSITIONS + 1) * stored->kind +
                min_u64(stored->declared, COUNT_OF_POSITIONS),
        .bytes = bytes,
        .mark = stored->kind == STORED_RANGE ? (uint64_t)stored->first
                : stored->kind == STORED_INTEGERS
                    ? section_checksum(file, 0, bytes)
                    : section_checksum(file, bytes + CHECKSUM_BYTES, stored->text_bytes),
    };
}

/* Values match only in their own type, since not every byte is a bool. */
Fingerprint fingerprint_of_component(const Sections *file, const SnapshotHeader *header,
                                     Component component) {
    Fingerprint fingerprint = {.kind = component |
                                       (component == COMPONENT_VALUES ? header->type << 8 : 0)};
    stored_component(header, component, &fingerprint.bytes);
    fingerprint.mark = section_checksum(file, 0, fingerprint.bytes);
    return fingerprint;
}

static DedupEntry *first_alike(const DedupTable *dedup, Fingerprint fingerprint) {
    DedupEntry *const *node =
        dedup ? tfind(&fingerprint, &dedup->by_fingerprint, compare_fingerprints) : NULL;
    return node ? *node : NULL;
}

static bool pass_ids(Sections *file, const Ids *ids, uint64_t bytes) {
    if (ids->kind != IDS_TEXT) {
        return ids->kind == IDS_RANGE || section_pass(file, ids->integers, bytes);
    }
    Sections ahead = *file;
    if (!section_pass(&ahead, ids->text_offsets, bytes) ||
        !section_pass(&ahead, ids->text, ids->text_offsets[ids->count])) {
        return false;
    }
    *file = ahead;
    return true;
}

Ids *dedup_find_ids(const DedupTable *dedup, Sections *file, Fingerprint fingerprint) {
    const DedupEntry *entry = first_alike(dedup, fingerprint);
    while (entry && !pass_ids(file, entry->ids, fingerprint.bytes)) {
        entry = entry->next;
    }
    return entry ? entry->ids : NULL;
}

const DedupEntry *dedup_find_component(const DedupTable *dedup, Sections *file,
                                       Fingerprint fingerprint) {
    const DedupEntry *entry = first_alike(dedup, fingerprint);
    while (entry && !section_pass(file, buffer_host_data(entry->buffer), fingerprint.bytes)) {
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
    ids_retain(added->ids);
    buffer_retain(added->buffer);
    buffer_retain(added->row_hash);
    return true;
}

static void free_alike(void *first) {
    for (DedupEntry *entry = first, *next = NULL; entry; entry = next) {
        next = entry->next;
        ids_release(entry->ids);
        buffer_release(entry->buffer);
        buffer_release(entry->row_hash);
        free(entry);
    }
}

void dedup_free(DedupTable *dedup) {
    tdestroy(dedup->by_fingerprint, free_alike);
}
