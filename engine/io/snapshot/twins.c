#include "engine/io/snapshot/twins.h"

#include <search.h>
#include <stdlib.h>

#include "engine/base/integer.h"

static int compare_likenesses(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Likeness));
}

static uint64_t ids_first_bytes(uint64_t kind, uint64_t count) {
    return (count + (kind == STORED_TEXTS)) * sizeof(uint64_t);
}

Likeness likeness_of_ids(const Sections *file, const StoredIds *stored) {
    uint64_t bytes = ids_first_bytes(stored->kind, stored->count);
    return (Likeness){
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
Likeness likeness_of_component(const Sections *file, const Header *header, Component component) {
    Likeness likeness = {.kind =
                             component | (component == COMPONENT_VALUES ? header->type << 8 : 0)};
    stored_component(header, component, &likeness.bytes);
    likeness.mark = section_checksum(file, 0, likeness.bytes);
    return likeness;
}

static Twin *first_alike(const Twins *twins, Likeness likeness) {
    Twin *const *node = twins ? tfind(&likeness, &twins->by_likeness, compare_likenesses) : NULL;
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

Ids *twins_find_ids(const Twins *twins, Sections *file, Likeness likeness) {
    const Twin *twin = first_alike(twins, likeness);
    while (twin && !pass_ids(file, twin->ids, likeness.bytes)) {
        twin = twin->next;
    }
    return twin ? twin->ids : NULL;
}

const Twin *twins_find_component(const Twins *twins, Sections *file, Likeness likeness) {
    const Twin *twin = first_alike(twins, likeness);
    while (twin && !section_pass(file, buffer_host_data(twin->buffer), likeness.bytes)) {
        twin = twin->next;
    }
    return twin;
}

/* The table lies outside the budget, which the graphs may fill. */
bool twins_add(Run *run, Twins *twins, Twin twin) {
    for (const Twin *known = first_alike(twins, twin.likeness); known; known = known->next) {
        if (known->ids == twin.ids && known->buffer == twin.buffer) {
            return true;
        }
    }
    Twin *added = malloc(sizeof *added);
    if (added) {
        *added = twin;
    }
    Twin **node = added ? tsearch(added, &twins->by_likeness, compare_likenesses) : NULL;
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
    for (Twin *twin = first, *next = NULL; twin; twin = next) {
        next = twin->next;
        ids_release(twin->ids);
        buffer_release(twin->buffer);
        buffer_release(twin->row_hash);
        free(twin);
    }
}

void twins_free(Twins *twins) {
    tdestroy(twins->by_likeness, free_alike);
}
