#include "engine/algorithms/shared/draws.h"
#include "engine/algorithms/shared/lists.h"
#include "engine/parallel/queue.h"

extern "C" {
#include "engine/algorithms/sample_steps.h"
}

namespace {

// Floyd's method: `count` distinct numbers below `range`, ascending.
DEVICE void pick_numbers(Draws draws, uint32_t range, uint32_t count, uint32_t *picked) {
    for (uint32_t size = 0; size < count; size++) {
        uint32_t highest = range - count + size;
        auto number = static_cast<uint32_t>(draws.below(highest + 1));
        auto place = static_cast<uint32_t>(lower_bound_u32(picked, 0, size, number));
        if (place < size && picked[place] == number) {
            picked[size] = highest;
            continue;
        }
        for (uint32_t i = size; i > place; i--) {
            picked[i] = picked[i - 1];
        }
        picked[place] = number;
    }
}

// The time until an event whose rate is the weight, as a logarithm so that no weight overflows it.
// With equal weights the order is that of exact numbers, and so the same on every back end.
DEVICE double draw_lot(Draws draws, const View &weights, uint64_t slot) {
    if (!weights.values) {
        return draws.fraction();
    }
    return log(-log(draws.fraction())) - log(scalar_to_double(view_value(&weights, slot)));
}

Lists lay_out_rows(Run *run, Adjacency edges, const uint32_t *vertices, uint32_t most,
                   Matrix *rows) {
    Lists lists = lay_out_lists(run, rows->rows, [=] DEVICE(uint64_t row) {
        return min_u64(edges.length(vertices[row]), most);
    });
    rows->entries = lists.total;
    rows->wide_offsets = true;
    matrix_set_component(rows, COMPONENT_OFFSETS, lists.offsets.buffer());
    return lists;
}

template <class T> T *allocate_entries(Run *run, Matrix *rows, Component component) {
    Array<T> items(run, rows->entries);
    matrix_set_component(rows, component, items.buffer());
    return items.data();
}

} // namespace

bool STEP(reach_vertices)(Run *run, Buffer *listed, uint64_t count, uint32_t *reached,
                          HopStarts *starts) {
    const uint32_t *vertices = read_as<uint32_t>(run, listed);
    Marks is_new = mark(run, count, [=] DEVICE(uint64_t i) {
        uint32_t *word = reached + vertices[i] / 32;
        uint32_t bit = 1U << vertices[i] % 32;
        return !(Atomics::load(word) & bit) && !(Atomics::fetch_or(word, bit) & bit);
    });
    Array<uint32_t> fresh(run, is_new.total);
    uint32_t *out = fresh.data();
    for_each_marked(run, is_new,
                    [=] DEVICE(uint64_t i, uint64_t place) { out[place] = vertices[i]; });
    *starts = {fresh.release(), static_cast<uint32_t>(is_new.total)};
    return ok(run);
}

bool STEP(pick_edges)(Run *run, Matrix *edges, HopStarts starts, uint32_t fanout, uint64_t seed,
                      Matrix *rows) {
    constexpr uint64_t STEPS_PER_PICK = 16;
    Adjacency adjacency = adjacency_of(run, edges);
    const uint32_t *vertices = read_as<uint32_t>(run, starts.vertices);
    Lists lists = lay_out_rows(run, adjacency, vertices, fanout, rows);
    const uint64_t *offsets = lists.offsets.data();
    auto *indices = allocate_entries<uint32_t>(run, rows, COMPONENT_INDICES);
    auto pick = [=] DEVICE(uint64_t first, uint32_t count) {
        uint32_t picked[MOST_PICKS];
        for (uint64_t row = first; row < first + count; row++) {
            Span slots = adjacency.of(vertices[row]);
            auto degree = static_cast<uint32_t>(slots.end - slots.begin);
            bool takes_all = degree <= fanout;
            if (!takes_all) {
                pick_numbers(Draws(seed, vertices[row]), degree, fanout, picked);
            }
            uint32_t *out = indices + offsets[row];
            for (uint32_t i = 0; i < min_u64(degree, fanout); i++) {
                out[i] = read_only(adjacency.indices + slots.begin + (takes_all ? i : picked[i]));
            }
        }
    };
    run_note_kernel(run, "sample_picks");
    return for_each_grain(run, starts.count, starts.count + lists.total * STEPS_PER_PICK, pick);
}

bool STEP(list_edges)(Run *run, Matrix *edges, HopStarts starts, uint64_t seed, Matrix *rows) {
    bool draws_lots = rows->type == TYPE_FP64;
    Adjacency adjacency = adjacency_of(run, edges);
    View weights = view_of(run, edges, draws_lots ? READ_VALUES : 0);
    const uint32_t *vertices = read_as<uint32_t>(run, starts.vertices);
    Lists lists = lay_out_rows(run, adjacency, vertices, UINT32_MAX, rows);
    auto *indices = allocate_entries<uint32_t>(run, rows, COMPONENT_INDICES);
    double *lots = draws_lots ? allocate_entries<double>(run, rows, COMPONENT_VALUES) : nullptr;
    run_note_kernel(run, draws_lots ? "sample_lots" : "sample_all");
    return for_each_in_lists(run, lists, [=] DEVICE(uint64_t row, uint64_t place, uint64_t out) {
        uint64_t vertex = vertices[row];
        uint64_t slot = adjacency.of(vertex).begin + place;
        indices[out] = adjacency.indices[slot];
        if (lots) {
            lots[out] = draw_lot(Draws(seed, vertex << 32 | place), weights, slot);
        }
    });
}
