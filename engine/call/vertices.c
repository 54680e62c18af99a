#include "engine/call/vertices.h"

#include "engine/cpu/support/merge_sort.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/indices.h"

const char *const MISSING_NAMES[MISSING_COUNT] = {"error", "skip"};

bool find_vertex(Run *run, const Ids *ids, Id id, const char *field, uint32_t *index) {
    *index = ids_find(ids, id);
    return *index != NO_INDEX ||
           fail(&run->error, STATUS_UNKNOWN_ID, "`%s` names %s, which is not a vertex of the graph",
                field, id_quote(id).text);
}

bool find_or_skip(Run *run, const Ids *ids, Id id, const char *field, Missing missing,
                  uint32_t *index) {
    if (missing == MISSING_ERROR) {
        return find_vertex(run, ids, id, field, index);
    }
    *index = ids_find(ids, id);
    return true;
}

uint32_t *find_vertices(Run *run, const Ids *ids, IdList list, const char *field, Missing missing,
                        uint32_t *count) {
    uint32_t *indices = memory_allocate(run, list.count, sizeof *indices);
    if (!indices) {
        return NULL;
    }
    size_t found = 0;
    uint64_t steps = ids_search_steps(ids);
    Pacer pacer = {run, 0};
    for (size_t i = 0; i < list.count; i++) {
        if (!find_or_skip(run, ids, list.items[i], field, missing, &indices[found]) ||
            !pacer_continues(&pacer, steps)) {
            memory_free(indices);
            return NULL;
        }
        found += indices[found] != NO_INDEX;
    }
    if (!merge_sort(run, indices, found, sizeof *indices, compare_indices)) {
        memory_free(indices);
        return NULL;
    }
    *count = drop_repeats(indices, found);
    return indices;
}
