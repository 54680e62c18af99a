#include "engine/cpu/support/merge_sort.h"

#include <stdlib.h>
#include <string.h>

#include "engine/cpu/support/parts.h"
#include "engine/device/memory.h"

enum { LONGEST_PIECE = 1 << 14, STEPS_PER_COMPARISON = 4 };

typedef struct {
    Run *run;
    size_t size;
    ItemOrder *compare;
    char *from;
    char *to;
    uint64_t width; /* Of the stretches of `from` that are sorted. */
} MergeSort;

static uint64_t sort_piece(void *context, Part part) {
    const MergeSort *sort = context;
    size_t start = part.begin * sort->size;
    qsort(sort->from + start, part.end - part.begin, sort->size, sort->compare);
    if (sort->to != sort->from) {
        memcpy(sort->to + start, sort->from + start, (part.end - part.begin) * sort->size);
    }
    return 0;
}

static uint64_t merge_pair(void *context, Part part) {
    const MergeSort *sort = context;
    size_t size = sort->size;
    const char *left = sort->from + part.begin * size;
    const char *middle = sort->from + min_u64(part.begin + sort->width, part.end) * size;
    const char *right = middle;
    const char *end = sort->from + part.end * size;
    Pacer pacer = {sort->run, 0};
    for (uint64_t place = part.begin;
         place < part.end && pacer_continues(&pacer, STEPS_PER_COMPARISON); place++) {
        bool takes_left = right == end || (left < middle && sort->compare(left, right) <= 0);
        const char **taken = takes_left ? &left : &right;
        memcpy(sort->to + place * size, *taken, size);
        *taken += size;
    }
    return 0;
}

static bool for_each_stretch(MergeSort *sort, uint64_t count, uint64_t length, PartWork *work) {
    Split split = {.items = count, .part_size = length, .parts = divide_up(count, length)};
    split.threads = (int)min_u64((uint64_t)run_threads(sort->run, count), split.parts);
    return parts_sum(sort->run, split, work, sort, &(uint64_t){0});
}

bool merge_sort(Run *run, void *items, uint64_t count, size_t size, ItemOrder *compare) {
    uint64_t piece = min_u64(divide_up(count, (uint64_t)run_threads(run, count)), LONGEST_PIECE);
    if (count == piece) {
        qsort(items, count, size, compare);
        return true;
    }
    SCOPED_MEMORY char *spare = memory_allocate(run, count, size);
    /* The pieces start in whichever array makes the last round end in `items`. */
    bool starts_in_spare = false;
    for (uint64_t width = piece; width < count; width *= 2) {
        starts_in_spare = !starts_in_spare;
    }
    MergeSort sort = {run, size, compare, items, starts_in_spare ? spare : items, piece};
    bool goes_on = spare && for_each_stretch(&sort, count, piece, sort_piece);
    for (; goes_on && sort.width < count; sort.width *= 2) {
        sort.from = sort.to;
        sort.to = sort.from == spare ? items : spare;
        goes_on = for_each_stretch(&sort, count, 2 * sort.width, merge_pair);
    }
    return goes_on;
}
