// A function of each slot. An absent slot's value is a valid one, and functions are total, so a
// bitmap is not read.
#pragma once

#include "cuda/kernels/pack.cuh"
#include "cuda/kernels/ring.cuh"
#include "cuda/kernels/slot_view.cuh"

struct MapInput {
    SlotView pattern; // Only if positions are read.
    bool is_vector;
    uint64_t slots;
    AnyValues x;
    AnyValues y;
    void *results;
};

template <class F> __device__ Position position_of_slot(const MapInput &input, uint64_t slot) {
    if constexpr (!F::NEEDS_POSITIONS) {
        return {};
    } else if (input.is_vector) {
        return {input.pattern.column_of(slot), 0, 0};
    } else {
        return {input.pattern.row_of(slot), 0, input.pattern.column_of(slot)};
    }
}

template <int COUNT, class T>
__device__ Pack<T, COUNT> load_or_repeat(const Values<T> &values, uint64_t slot) {
    if (values.stored) {
        return load_pack<COUNT>(values, slot);
    }
    Pack<T, COUNT> pack;
#pragma unroll
    for (T &item : pack.item) {
        item = values.iso;
    }
    return pack;
}

template <int COUNT, class F>
__device__ void map_slots(const F &function, const MapInput &input, uint64_t first) {
    using Results = Pack<typename F::Value, COUNT>;
    auto x = load_or_repeat<COUNT>(Values<typename F::First>(input.x), first);
    auto y = load_or_repeat<COUNT>(Values<typename F::Second>(input.y), first);
    Results results;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        results.item[i] =
            function.times(x.item[i], y.item[i], position_of_slot<F>(input, first + i));
    }
    static_cast<Results *>(input.results)[first / COUNT] = results;
}

// F is an OwnProducts. A thread takes as many slots at a time as one load of the widest type holds.
template <class F> __global__ void map_kernel(RING_PARAMETERS parameters, MapInput input) {
    constexpr int OF_OPERANDS = COMMON_PACK_ITEMS<typename F::First, typename F::Second>;
    constexpr int OF_RESULTS = PACK_ITEMS<typename F::Value>;
    constexpr int COUNT = OF_OPERANDS < OF_RESULTS ? OF_OPERANDS : OF_RESULTS;
    F function(parameters);
    uint64_t packs = input.slots / COUNT;
    for (uint64_t pack = thread_number(); pack < packs; pack += thread_count()) {
        map_slots<COUNT>(function, input, pack * COUNT);
    }
    if (uint64_t slot = packs * COUNT + thread_number(); slot < input.slots) {
        map_slots<1>(function, input, slot);
    }
}
