// Neighbouring values that are loaded and stored with one instruction.
#pragma once

#include "cuda/kernels/threads.cuh"

template <class T, int COUNT>
struct alignas(sizeof(T) * COUNT < sizeof(uint4) ? sizeof(T) * COUNT : sizeof(uint4)) Pack {
    T item[COUNT];
};

// As many as the widest load takes, but no more than a thread has registers to sum.
HOST_DEVICE constexpr int pack_items(size_t size) {
    return size < 4 ? 4 : static_cast<int>(sizeof(uint4) / size);
}

template <class T> constexpr int PACK_ITEMS = pack_items(sizeof(T));

// For packs of two types that are to have one length.
template <class T, class U>
constexpr int COMMON_PACK_ITEMS = pack_items(sizeof(T) > sizeof(U) ? sizeof(T) : sizeof(U));

// A pack of several needs stored values, and a slot that is a multiple of COUNT.
template <int COUNT, class T>
__device__ Pack<T, COUNT> load_pack(const Values<T> &values, uint64_t slot) {
    if constexpr (COUNT == 1) {
        return {{values[slot]}};
    } else {
        return *reinterpret_cast<const Pack<T, COUNT> *>(values.stored + slot);
    }
}

// These three are for values that are used once, and should not push anything out of the cache.
template <class T> __device__ T stream_item(const T *item) {
    if constexpr (sizeof(T) == 1 || __is_class(T)) {
        return *item;
    } else {
        return __ldcs(item);
    }
}

template <int COUNT, class T> __device__ Pack<T, COUNT> stream_pack(const T *items) {
    if constexpr (sizeof(T) * COUNT < sizeof(uint4)) {
        return *reinterpret_cast<const Pack<T, COUNT> *>(items);
    } else {
        uint4 words[sizeof(T) * COUNT / sizeof(uint4)];
#pragma unroll
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            words[i] = __ldcs(reinterpret_cast<const uint4 *>(items) + i);
        }
        Pack<T, COUNT> pack;
        memcpy(&pack, words, sizeof pack);
        return pack;
    }
}

template <int COUNT, class T> __device__ void store_pack(T *items, Pack<T, COUNT> pack) {
    if constexpr (COUNT > 1 && sizeof pack == sizeof(uint4)) {
        uint4 word;
        memcpy(&word, &pack, sizeof word);
        __stcs(reinterpret_cast<uint4 *>(items), word);
    } else if constexpr (COUNT > 1) {
        *reinterpret_cast<Pack<T, COUNT> *>(items) = pack;
    } else {
        *items = pack.item[0];
    }
}
