// For leiden_steps.cc: the links between groups, which is P' A P for the membership P. It is made
// by sorting, because a product gives all of a giant group's links to one block of a GPU. The links
// are symmetric, so only those above the diagonal are summed, and then mirrored.
#pragma once

#include <parallel/sorting.h>

#include "engine/parallel/tally.h"

inline namespace STEP_NAMESPACE {

// A link's key has the lesser group in its high bits, and the greater in its low ones.
struct GroupPairs {
    int bits; // Of a group's number.

    HOST_DEVICE uint64_t key(uint64_t lesser, uint64_t greater) const {
        return lesser << bits | greater;
    }

    DEVICE uint32_t lesser(uint64_t key) const {
        return static_cast<uint32_t>(key >> bits);
    }

    DEVICE uint32_t greater(uint64_t key) const {
        return static_cast<uint32_t>(key & ((uint64_t{1} << bits) - 1));
    }

    // Of keys that are sorted by their greater groups, how many have one below `group`.
    DEVICE uint64_t count_greater_below(const uint64_t *keys, uint64_t count,
                                        uint64_t group) const {
        uint64_t low = 0;
        for (uint64_t high = count; low < high;) {
            uint64_t middle = low + (high - low) / 2;
            if (greater(keys[middle]) < group) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
};

struct GroupLinks {
    Array<uint64_t> keys;
    Array<uint64_t> weights; // Empty for 1 on each.
};

inline Marks mark_upper_links(Run *run, Matrix *links, const uint32_t *numbers) {
    Array<bool> flags(run, links->entries);
    bool *is_upper = flags.data();
    for_each_entry(run, links, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        is_upper[slot] = numbers[row] < numbers[col];
    });
    return mark(run, links->entries, [=] DEVICE(uint64_t slot) { return is_upper[slot]; });
}

// In order, and followed by a key that no link has, which ends the last run of equal ones.
inline GroupLinks list_upper_links(Run *run, Matrix *links, const uint32_t *numbers,
                                   GroupPairs pairs) {
    Marks marks = mark_upper_links(run, links, numbers);
    MarkView upper = marks.view();
    uint64_t count = marks.total;
    const uint64_t *link_weights = weighted_rows_of(run, links).weights;
    GroupLinks list = {Array<uint64_t>(run, count + 1),
                       link_weights ? Array<uint64_t>(run, count + 1) : Array<uint64_t>()};
    uint64_t *keys = list.keys.data();
    uint64_t *weights = list.weights.data();
    for_each_entry(run, links, [=] DEVICE(uint32_t row, uint32_t col, uint64_t slot) {
        if (upper.has(slot)) {
            uint64_t place = upper.before(slot);
            keys[place] = pairs.key(numbers[row], numbers[col]);
            if (weights) {
                weights[place] = link_weights[slot];
            }
        }
    });
    uint64_t last_group = (uint64_t{1} << pairs.bits) - 1;
    for_each(run, 1, [=] DEVICE(uint64_t) {
        keys[count] = pairs.key(last_group, last_group);
        if (weights) {
            weights[count] = 0;
        }
    });
    if (weights) {
        sort_pairs(run, list.keys, list.weights, 2 * pairs.bits);
    } else {
        sort_keys(run, list.keys, 2 * pairs.bits);
    }
    return list;
}

// A run of equal keys may be very long, so its weight is a difference of running sums.
inline GroupLinks merge_equal_links(Run *run, GroupLinks list) {
    const uint64_t *keys = list.keys.data();
    const uint64_t *weight_before = list.weights.data();
    exclusive_sum(run, list.weights.data(), list.weights.size());
    Marks starts = mark(run, list.keys.size(),
                        [=] DEVICE(uint64_t i) { return i == 0 || keys[i] != keys[i - 1]; });
    if (!ok(run)) {
        return {};
    }
    uint64_t count = starts.total - 1;
    GroupLinks merged = {Array<uint64_t>(run, count), Array<uint64_t>(run, count)};
    Array<uint64_t> running_sums(run, count + 1);
    uint64_t *merged_keys = merged.keys.data();
    uint64_t *merged_weights = merged.weights.data();
    uint64_t *sums = running_sums.data();
    for_each_marked(run, starts, [=] DEVICE(uint64_t i, uint64_t place) {
        sums[place] = weight_before ? weight_before[i] : i;
        if (place < count) {
            merged_keys[place] = keys[i];
        }
    });
    for_each(run, count, [=] DEVICE(uint64_t i) { merged_weights[i] = sums[i + 1] - sums[i]; });
    return merged;
}

// The sort is stable, so the lesser groups still ascend for each greater one.
inline GroupLinks sorted_by_greater(Run *run, const GroupLinks &links, GroupPairs pairs) {
    uint64_t count = links.keys.size();
    GroupLinks copy = {Array<uint64_t>(run, count), Array<uint64_t>(run, count)};
    const uint64_t *keys = links.keys.data();
    const uint64_t *weights = links.weights.data();
    uint64_t *copied_keys = copy.keys.data();
    uint64_t *copied_weights = copy.weights.data();
    for_each(run, count, [=] DEVICE(uint64_t i) {
        copied_keys[i] = keys[i];
        copied_weights[i] = weights[i];
    });
    sort_pairs(run, copy.keys, copy.weights, pairs.bits);
    return copy;
}

template <class T> T *add_component(Run *run, Matrix *matrix, Component component, uint64_t count) {
    Array<T> items(run, count);
    matrix_set_component(matrix, component, items.buffer());
    return items.data();
}

// A row has its links to lesser groups, and then those to greater ones.
inline bool mirror_links(Run *run, const GroupLinks &upper, GroupPairs pairs, Matrix *between) {
    GroupLinks lower = sorted_by_greater(run, upper, pairs);
    uint64_t count = upper.keys.size();
    uint64_t bounds = between->rows + uint64_t{1};
    const uint64_t *upper_keys = upper.keys.data();
    const uint64_t *upper_weights = upper.weights.data();
    const uint64_t *lower_keys = lower.keys.data();
    const uint64_t *lower_weights = lower.weights.data();
    Array<uint64_t> upper_offsets(run, bounds);
    uint64_t *upper_before = upper_offsets.data();
    between->entries = 2 * count;
    between->wide_offsets = true;
    auto *offsets = add_component<uint64_t>(run, between, COMPONENT_OFFSETS, bounds);
    auto *indices = add_component<uint32_t>(run, between, COMPONENT_INDICES, 2 * count);
    auto *weights = add_component<uint64_t>(run, between, COMPONENT_VALUES, 2 * count);
    for_each(run, bounds, [=] DEVICE(uint64_t row) {
        upper_before[row] = lower_bound_u64(upper_keys, 0, count, pairs.key(row, 0));
        offsets[row] = upper_before[row] + pairs.count_greater_below(lower_keys, count, row);
    });
    return for_each(run, count, [=] DEVICE(uint64_t i) {
        uint64_t slot = i + upper_before[pairs.greater(lower_keys[i])];
        indices[slot] = pairs.lesser(lower_keys[i]);
        weights[slot] = lower_weights[i];

        uint32_t next_row = pairs.lesser(upper_keys[i]) + 1;
        slot = i + offsets[next_row] - upper_before[next_row];
        indices[slot] = pairs.greater(upper_keys[i]);
        weights[slot] = upper_weights[i];
    });
}

} // namespace STEP_NAMESPACE
