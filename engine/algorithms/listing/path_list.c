#include "engine/algorithms/listing/path_list.h"

#include "engine/algorithms/shared/visits.h"
#include "engine/cpu/support/merge_sort.h"
#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"
#include "engine/matrix/draft.h"

static uint64_t items_held(const PathList *list) {
    return list->held.paths + list->held.vertices;
}

void path_list_free(PathList *list) {
    memory_free(list->items);
}

bool path_list_add(Run *host, PathList *list, const uint32_t *vertices, uint32_t count) {
    if (list->held.paths == list->room.paths || list->held.vertices + count > list->room.vertices) {
        list->has_overflowed = true;
        return false;
    }
    uint64_t end = items_held(list);
    list->items = with_room(host, list->items, &list->capacity, end + 1 + count, sizeof(uint32_t));
    if (!list->items) {
        list->held = (PathAmount){0};
        return false;
    }
    list->items[end] = count;
    memcpy(list->items + end + 1, vertices, count * sizeof *vertices);
    list->held.paths++;
    list->held.vertices += count;
    return true;
}

bool path_list_append(Run *host, PathList *list, const PathList *more) {
    Pacer pacer = {host, 0};
    for (uint64_t at = 0; at < items_held(more); at += 1 + more->items[at]) {
        if (!path_list_add(host, list, more->items + at + 1, more->items[at]) ||
            !pacer_continues(&pacer, more->items[at])) {
            return false;
        }
    }
    list->has_overflowed |= more->has_overflowed;
    return !list->has_overflowed;
}

static void reverse(uint32_t *vertices, uint32_t count) {
    for (uint32_t i = 0; i < count / 2; i++) {
        uint32_t other = vertices[count - 1 - i];
        vertices[count - 1 - i] = vertices[i];
        vertices[i] = other;
    }
}

bool turn_cycles(Run *host, PathList *cycles, bool are_undirected) {
    Pacer pacer = {host, 0};
    for (uint64_t at = 0; at < items_held(cycles) && pacer_continues(&pacer, cycles->items[at]);
         at += 1 + cycles->items[at]) {
        uint32_t count = cycles->items[at];
        uint32_t *cycle = cycles->items + at + 1;
        uint32_t smallest = 0;
        for (uint32_t i = 1; i < count; i++) {
            smallest = cycle[i] < cycle[smallest] ? i : smallest;
        }
        reverse(cycle, smallest); /* These three rotate it. */
        reverse(cycle + smallest, count - smallest);
        reverse(cycle, count);
        if (are_undirected && count > 2 && cycle[1] > cycle[count - 1]) {
            reverse(cycle + 1, count - 1);
        }
    }
    return !failed(&host->error);
}

/* Each starts with its count. */
static int compare_paths(const void *left, const void *right) {
    const uint32_t *a = *(const uint32_t *const *)left;
    const uint32_t *b = *(const uint32_t *const *)right;
    uint32_t i = 0;
    while (i < a[0] && a[i] == b[i]) {
        i++;
    }
    return (a[i] > b[i]) - (a[i] < b[i]);
}

Matrix *path_list_to_matrix(Run *host, const PathList *list) {
    uint32_t count = (uint32_t)list->held.paths;
    SCOPED_MEMORY const uint32_t **paths = memory_allocate(host, count, sizeof *paths);
    if (!paths) {
        return NULL;
    }
    Pacer pacer = {host, 0};
    for (uint64_t row = 0, at = 0; row < count && pacer_continues(&pacer, 1);
         at += 1 + list->items[at]) {
        paths[row++] = list->items + at;
    }
    if (failed(&host->error) ||
        !merge_sort(host, (void *)paths, count, sizeof *paths, compare_paths)) {
        return NULL;
    }

    uint32_t width = count > 0 ? paths[count - 1][0] : 0;
    SCOPED_DRAFT draft = {0};
    if (!draft_entries(host, &draft, count, width, list->held.vertices,
                       content_valued(TYPE_INT32)) ||
        !draft_offsets(host, &draft, NULL)) {
        return NULL;
    }
    uint64_t slot = 0;
    for (uint32_t row = 0; row < count; row++) {
        offset_store(draft.offsets, draft.matrix->wide_offsets, row, slot);
        for (uint32_t place = 0; place < paths[row][0]; place++, slot++) {
            draft.indices[slot] = place;
            ((uint32_t *)draft.values)[slot] = paths[row][1 + place];
        }
        if (!pacer_continues(&pacer, paths[row][0] + (uint64_t)SCATTERED_STEPS)) {
            return NULL;
        }
    }
    offset_store(draft.offsets, draft.matrix->wide_offsets, count, slot);
    return draft_finish(&draft);
}
