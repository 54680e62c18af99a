#include "engine/graph/ids_lookup.h"

typedef struct {
    const Ids *ids;
    const Id *wanted;
    uint32_t *indices;
} IdListLookup;

/* Returns how many are missing. */
static uint64_t look_up_part(void *context, Part part) {
    const IdListLookup *lookup = context;
    uint64_t missing = 0;
    for (uint64_t i = part.begin; i < part.end; i++) {
        lookup->indices[i] = ids_find(lookup->ids, lookup->wanted[i]);
        missing += lookup->indices[i] == NO_INDEX;
    }
    return missing;
}

bool ids_find_each(Run *run, Split split, const Ids *ids, const Id *wanted, uint32_t *indices,
                   uint64_t *missing) {
    return parts_sum(run, split, look_up_part, &(IdListLookup){ids, wanted, indices}, missing);
}
