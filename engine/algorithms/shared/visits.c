#include "engine/algorithms/shared/visits.h"

#include "engine/base/integer.h"
#include "engine/device/memory.h"

enum {
    FIRST_LIMIT = 64,
    GROWTH = 4,
    CELLS_PER_VISIT = 4,
    /* The table is direct if that takes no more cells than this for each visit that it can hold. */
    DIRECT_CELLS_PER_VISIT = 16,
};

void *with_room(Run *run, void *array, uint64_t *capacity, uint64_t count, size_t size) {
    if (array && count <= *capacity) {
        return array;
    }
    *capacity = max_u64(count, 2 * *capacity);
    void *larger = memory_resize(run, array, *capacity, size);
    if (!larger) {
        memory_free(array);
    }
    return larger;
}

static bool set_limit(Run *run, Visits *visits, uint64_t limit) {
    visits->limit = (uint32_t)min_u64(limit, (uint64_t)visits->vertices + 1);
    visits->items =
        with_room(run, visits->items, &visits->item_capacity, visits->limit, sizeof(Visit));
    if (!visits->items || visits->is_direct) {
        return visits->items != NULL;
    }
    visits->is_direct = limit * DIRECT_CELLS_PER_VISIT >= visits->vertices;
    uint64_t cells = visits->is_direct ? visits->vertices : limit * CELLS_PER_VISIT;
    visits->mask = (uint32_t)(cells - 1);
    visits->cells = with_room(run, visits->cells, &visits->cell_capacity, cells, sizeof(uint32_t));
    if (!visits->cells) {
        return false;
    }
    memset(visits->cells, 0xff, cells * sizeof *visits->cells);
    for (uint32_t number = 0; number < visits->count; number++) {
        *visits_cell(visits, visits->items[number].vertex) = number;
    }
    return true;
}

bool visits_begin(Run *run, Visits *visits, uint32_t vertices) {
    visits->count = 0;
    visits->is_direct = false;
    visits->secret = hash_secret();
    visits->vertices = vertices;
    return set_limit(run, visits, FIRST_LIMIT);
}

bool visits_grow(Run *run, Visits *visits) {
    return set_limit(run, visits, (uint64_t)visits->limit * GROWTH);
}

void visits_free(Visits *visits) {
    memory_free(visits->items);
    memory_free(visits->cells);
}
