#include "engine/algorithms/shared/named_cycle.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/view.h"

static uint32_t *copy_pointers(Run *run, const uint32_t *before, uint32_t vertices) {
    uint32_t *copy = memory_allocate(run, vertices, sizeof *copy);
    if (copy && !copy_to_host(run, copy, before, vertices * sizeof *copy)) {
        memory_free(copy);
        return NULL;
    }
    return copy;
}

bool find_cycle_member(Run *run, const uint32_t *before, uint32_t vertices, uint32_t *member) {
    const uint32_t passed = (uint32_t)1 << 31; /* Marks a vertex with the start that came to it. */
    SCOPED_MEMORY uint32_t *pointers = copy_pointers(run, before, vertices);
    *member = NO_INDEX;
    Pacer pacer = {run, 0};
    for (uint32_t start = 0; pointers && start < vertices && *member == NO_INDEX; start++) {
        uint32_t vertex = start;
        while (pointers[vertex] < passed) {
            uint32_t next = pointers[vertex];
            pointers[vertex] = passed | start;
            vertex = next;
            if (!pacer_continues(&pacer, SCATTERED_STEPS)) {
                return false;
            }
        }
        *member = pointers[vertex] == (passed | start) ? vertex : NO_INDEX;
    }
    return pointers != NULL;
}

/* Makes the cycle's pointers lead forward. Returns its length. */
static uint32_t turn_around(Run *run, uint32_t *pointers, uint32_t member, uint32_t *smallest) {
    Pacer pacer = {run, 0};
    uint32_t length = 0;
    uint32_t after = member;
    uint32_t vertex = pointers[member];
    *smallest = member;
    do {
        uint32_t earlier = pointers[vertex];
        pointers[vertex] = after;
        *smallest = vertex < *smallest ? vertex : *smallest;
        after = vertex;
        vertex = earlier;
        length++;
    } while (after != member && pacer_continues(&pacer, SCATTERED_STEPS));
    return length;
}

bool refuse_cycle(Run *run, const uint32_t *before, const Ids *ids, uint32_t member,
                  const char *problem) {
    enum { MOST_LISTED_BYTES = 160 };
    SCOPED_MEMORY uint32_t *pointers = copy_pointers(run, before, ids->count);
    if (!pointers) {
        return false;
    }
    uint32_t first = 0;
    uint32_t length = turn_around(run, pointers, member, &first);
    if (failed(&run->error)) {
        return false;
    }
    char listed[MOST_LISTED_BYTES + sizeof(QuotedId) + sizeof " -> "];
    size_t used = 0;
    uint32_t vertex = first;
    do {
        used += (size_t)snprintf(listed + used, sizeof listed - used, "%s -> ",
                                 id_quote(ids_get(ids, vertex)).text);
        vertex = pointers[vertex];
    } while (vertex != first && used < MOST_LISTED_BYTES);
    return fail(&run->error, STATUS_INVALID, "%s: %s%s%s (%" PRIu32 " edge%s)", problem, listed,
                vertex == first ? "" : "... -> ", id_quote(ids_get(ids, first)).text, length,
                length == 1 ? "" : "s");
}
