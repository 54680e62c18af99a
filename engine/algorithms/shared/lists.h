// For steps: lists of known lengths that lie end to end, as a sparse matrix's rows do.
#pragma once

#include <parallel/sorting.h>

struct Lists {
    Array<uint64_t> offsets; // One for each list, and then the total.
    uint64_t count;
    uint64_t total;
};

template <class Length> Lists lay_out_lists(Run *run, uint64_t count, Length length_of_list) {
    Lists lists = {Array<uint64_t>(run, count + 1), count, 0};
    uint64_t *offsets = lists.offsets.data();
    for_each(run, count + 1, [=] DEVICE(uint64_t list) {
        offsets[list] = list < count ? length_of_list(list) : 0;
    });
    if (exclusive_sum(run, offsets, count + 1)) {
        lists.total = read_back(run, offsets + count);
    }
    return lists;
}

// Calls body(list, place in that list, place among all) for each item, however long the lists.
template <class Body> bool for_each_in_lists(Run *run, const Lists &lists, Body body) {
    const uint64_t *offsets = lists.offsets.data();
    uint64_t count = lists.count;
    return for_each_grain(run, lists.total, lists.total, [=] DEVICE(uint64_t first, uint32_t size) {
        uint64_t list = lower_bound_u64(offsets, 0, count + 1, first + 1) - 1;
        for (uint64_t item = first; item < first + size; item++) {
            while (offsets[list + 1] <= item) {
                list++;
            }
            body(list, item - offsets[list], item);
        }
    });
}
