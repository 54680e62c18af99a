#pragma once

#include <algorithm>
#include <numeric>

#include <cub/util_type.cuh>

namespace sim {

/* A key's bits, arranged so that unsigned order is the key's order. */
template <class Key> uint64_t radix_bits(Key key) {
    constexpr uint64_t SIGN = uint64_t{1} << (8 * sizeof(Key) - 1);
    uint64_t bits = bits_of(key);
    if (std::is_floating_point_v<Key> && (bits & SIGN) != 0) {
        return key == 0 ? SIGN : ~bits;
    }
    return std::is_signed_v<Key> ? bits ^ SIGN : bits;
}

/* A stable counting pass on `width` bits from `shift`, from the current buffers to the others. */
template <class Key, class Value>
void radix_pass(cub::DoubleBuffer<Key> &keys, cub::DoubleBuffer<Value> *values, size_t count,
                int shift, int width) {
    auto digit = [=](Key key) {
        return radix_bits(key) >> shift & ((1U << width) - 1);
    };
    size_t next[256] = {};
    for (size_t i = 0; i < count; i++) {
        next[digit(keys.Current()[i])]++;
    }
    std::exclusive_scan(next, next + 256, next, size_t{0});
    for (size_t i = 0; i < count; i++) {
        size_t place = next[digit(keys.Current()[i])]++;
        keys.Alternate()[place] = keys.Current()[i];
        if (values != nullptr) {
            values->Alternate()[place] = values->Current()[i];
        }
    }
    keys.selector ^= 1;
    if (values != nullptr) {
        values->selector ^= 1;
    }
}

template <class T> void require_buffers(cub::DoubleBuffer<T> &buffers, size_t count) {
    require_device_memory(buffers.Current(), count * sizeof(T), "a sort's current buffer");
    require_device_memory(buffers.Alternate(), count * sizeof(T), "a sort's alternate buffer");
}

template <class Key, class Value>
cudaError_t radix_sort(void *scratch, size_t &scratch_bytes, cub::DoubleBuffer<Key> &keys,
                       cub::DoubleBuffer<Value> *values, size_t count, int begin_bit, int end_bit) {
    if (begin_bit < 0 || end_bit < begin_bit || end_bit > 8 * (int)sizeof(Key)) {
        die("a sort on bits %d to %d of a %zu-byte key", begin_bit, end_bit, sizeof(Key));
    }
    return with_scratch(scratch, scratch_bytes, count, [&] {
        require_buffers(keys, count);
        if (values != nullptr) {
            require_buffers(*values, count);
        }
        for (int shift = begin_bit; shift < end_bit; shift += 8) {
            radix_pass(keys, values, count, shift, std::min(8, end_bit - shift));
        }
    });
}

} // namespace sim

namespace cub {

struct DeviceRadixSort {
    template <class Key, class Count>
    static cudaError_t SortKeys(void *scratch, size_t &scratch_bytes, DoubleBuffer<Key> &keys,
                                Count count, int begin_bit = 0, int end_bit = 8 * sizeof(Key),
                                cudaStream_t = nullptr) {
        return sim::radix_sort<Key, Key>(scratch, scratch_bytes, keys, nullptr, count, begin_bit,
                                         end_bit);
    }

    template <class Key, class Value, class Count>
    static cudaError_t SortPairs(void *scratch, size_t &scratch_bytes, DoubleBuffer<Key> &keys,
                                 DoubleBuffer<Value> &values, Count count, int begin_bit = 0,
                                 int end_bit = 8 * sizeof(Key), cudaStream_t = nullptr) {
        return sim::radix_sort(scratch, scratch_bytes, keys, &values, count, begin_bit, end_bit);
    }
};

} // namespace cub
