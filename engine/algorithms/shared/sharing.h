// For steps on a graph of which each run holds some edges: partition.h. Every run keeps whole
// vectors, and tells the others what it has changed in them. So the traffic follows the changes.
#pragma once

#include <parallel/frontier.h>
#include <parallel/sorting.h>

#include <utility>

extern "C" {
#include "engine/parallel/partition.h"
}

inline namespace STEP_NAMESPACE {

// The memory of a queue that takes any of a graph's vertices, and is never expanded. They all lie
// in its `short_rows`.
class VertexList {
  public:
    VertexList(Run *run, uint32_t vertices)
        : no_edges_(Array<uint32_t>::zeroed(run, 2)), memory_(run, 1, vertices, 0) {
    }

    Queue queue() const {
        return memory_.queue(0, {no_edges_.data(), no_edges_.data(), false, 0, 0, nullptr});
    }

  private:
    Array<uint32_t> no_edges_;
    QueueMemory memory_;
};

// Some of the items that the runs have listed, on the device.
template <class Item> struct SharedItems {
    const Item *items;
    uint32_t count;
    Span own; // Those that this run listed.

    HOST_DEVICE bool is_own(uint64_t i) const {
        return i >= own.begin && i < own.end;
    }
};

// Shows every run's list to `read`, on the host, and returns their total length. The lists may
// each name most of the `vertices`, so they go in batches that take less memory than a vector.
template <class Item, class Read>
uint64_t share_lists(Run *run, const Item *listed, uint64_t count, uint32_t vertices, Read read) {
    Span own = {};
    uint64_t total = 0;
    if (!ok(run) || !partition_number(run, count, &own, &total) || total == 0) {
        return 0;
    }
    Array<Item> batch(run, min_u64(total, vertices / 4 + 64));
    for (uint64_t first = 0; first < total && ok(run); first += batch.size()) {
        uint64_t end = min_u64(first + batch.size(), total);
        auto place = [&](uint64_t number) {
            return min_u64(max_u64(number, first), end) - first;
        };
        Span filled = {place(own.begin), place(own.end)};
        if (filled.begin < filled.end) {
            run->device->backend->copy(run, batch.data() + filled.begin, run->device,
                                       listed + (first + filled.begin - own.begin),
                                       (filled.end - filled.begin) * sizeof(Item));
        }
        if (partition_gather(run, batch.data(), filled, sizeof(Item))) {
            read(SharedItems<Item>{batch.data(), static_cast<uint32_t>(end - first), filled});
        }
    }
    return ok(run) ? total : 0;
}

struct VertexValue {
    uint32_t vertex;
    uint32_t value;
};

// Calls take(vertex, value) on the device for each vertex that passes `test` in another run, with
// that run's value.
template <class Test, class Take>
bool share_values(Run *run, const uint32_t *values, uint32_t vertices, Test test, Take take) {
    Marks marks = mark(run, vertices, test);
    Array<VertexValue> list(run, marks.total);
    VertexValue *listed = list.data();
    for_each_marked(run, marks, [=] DEVICE(uint64_t vertex, uint64_t place) {
        listed[place] = {static_cast<uint32_t>(vertex), values[vertex]};
    });
    share_lists(run, listed, marks.total, vertices, [&](SharedItems<VertexValue> shared) {
        for_each(run, shared.count, [=] DEVICE(uint64_t i) {
            if (!shared.is_own(i)) {
                take(shared.items[i].vertex, shared.items[i].value);
            }
        });
    });
    return ok(run);
}

// Takes a walk on from a state in which it had stopped, for the host to share what it had found.
template <class Driver, class State> bool resume_walk(Driver &driver, State &state) {
    state.is_done = false;
    return run_walk(driver, state);
}

} // namespace STEP_NAMESPACE
