#include "cuda/common/primitives.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

// CUB is called twice: once to learn how much scratch it wants, and once to work.
template <class Call> static bool with_scratch(Run *run, const char *action, Call call) {
    size_t bytes = 0;
    if (!ready(run) || !cuda_check(run, call(nullptr, bytes), action)) {
        return false;
    }
    Array<char> scratch(run, bytes);
    return ok(run) && cuda_check(run, call(scratch.data(), bytes), action);
}

template <class T> static bool scan(Run *run, T *values, uint64_t count) {
    return count == 0 ? ok(run) : with_scratch(run, "scanning", [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, count, stream_of(run));
    });
}

bool exclusive_sum(Run *run, uint32_t *values, uint64_t count) {
    return scan(run, values, count);
}

bool exclusive_sum(Run *run, uint64_t *values, uint64_t count) {
    return scan(run, values, count);
}

// An array and the spare that a radix sort alternates with.
template <class T> struct Alternating {
    Array<T> &array;
    Array<T> spare;
    cub::DoubleBuffer<T> buffers;

    Alternating(Run *run, Array<T> &sorted)
        : array(sorted), spare(run, sorted.size()), buffers(sorted.data(), spare.data()) {
    }

    ~Alternating() {
        if (buffers.Current() != array.data()) {
            std::swap(array, spare);
        }
    }
};

bool sort_keys(Run *run, Array<uint64_t> &keys, int bits) {
    if (keys.size() < 2 || bits == 0) {
        return ok(run);
    }
    Alternating<uint64_t> sorted(run, keys);
    return with_scratch(run, "sorting", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, sorted.buffers, keys.size(), 0, bits,
                                              stream_of(run));
    });
}

template <class Key, class Value>
static bool sort_by_key(Run *run, Array<Key> &keys, Array<Value> &values, int bits) {
    if (keys.size() < 2 || bits == 0) {
        return ok(run);
    }
    Alternating<Key> sorted_keys(run, keys);
    Alternating<Value> sorted_values(run, values);
    return with_scratch(run, "sorting", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, sorted_keys.buffers,
                                               sorted_values.buffers, keys.size(), 0, bits,
                                               stream_of(run));
    });
}

bool sort_pairs(Run *run, Array<uint32_t> &keys, Array<uint32_t> &values, int bits) {
    return sort_by_key(run, keys, values, bits);
}

bool sort_pairs(Run *run, Array<uint32_t> &keys, Array<uint64_t> &values, int bits) {
    return sort_by_key(run, keys, values, bits);
}

bool sort_pairs(Run *run, Array<uint64_t> &keys, Array<uint64_t> &values, int bits) {
    return sort_by_key(run, keys, values, bits);
}
