// Values of any type that ride along in a sort, as a 64-bit word each: the value itself if it fits,
// and otherwise its place in an array that stays where it is.
#pragma once

#include "cuda/common/array.cuh"
#include "cuda/kernels/sorting.cuh"

struct Payloads {
    Type type;
    Array<uint64_t> words; // What a sort moves. Take view() again afterwards.
    Array<char> wide;

    // A count of zero stands for an iso matrix.
    Payloads(Run *run, Type value_type, uint64_t count) : type(value_type) {
        if (count > 0) {
            words = Array<uint64_t>(run, count);
        }
        if (count > 0 && type_size(type) > sizeof(uint64_t)) {
            wide = Array<char>(run, count * type_size(type));
        }
    }

    PayloadView view() const {
        return {type, words.data(), wide.data()};
    }
};

// Writes them out in their present order.
inline bool store_payloads(Run *run, const Payloads &payloads, void *values) {
    PayloadView view = payloads.view();
    return for_each(run, payloads.words.size(),
                    [=] __device__(uint64_t i) { scalar_store(view.get(i), values, i); });
}
