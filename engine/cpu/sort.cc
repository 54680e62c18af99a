#include <numeric>

#include "engine/cpu/parallel/sorting.h"
#include "engine/cpu/passes.h"

enum { NARROW_DIGIT = 8, WIDE_DIGIT = 11, WIDE_DIGIT_FROM = 1 << 16, INSERTION_SORT_UP_TO = 32 };

bool keyed_allocate(Run *run, Keyed *keyed, uint64_t count, bool with_payloads) {
    *keyed = {count, allocate<uint64_t>(run, count),
              with_payloads ? allocate<uint64_t>(run, count) : nullptr};
    return ok(run);
}

void keyed_free(Keyed *keyed) {
    memory_free(keyed->keys);
    memory_free(keyed->payloads);
}

// Those of `bits` in which some two keys differ, or none if the keys are in order already.
static uint64_t bits_to_sort(Run *run, Split split, const uint64_t *keys, uint64_t bits) {
    uint64_t varying = 0;
    uint64_t descents = sum_parts(run, split, [=, &varying](Part part) {
        uint64_t differences = 0;
        uint64_t count = 0;
        for (uint64_t i = max_u64(part.begin, 1); i < part.end; i++) {
            differences |= keys[i] ^ keys[i - 1];
            count += (keys[i] & bits) < (keys[i - 1] & bits);
        }
        __atomic_fetch_or(&varying, differences, __ATOMIC_RELAXED);
        return count;
    });
    return descents > 0 ? varying & bits : 0;
}

// `make_spare` is called only if there is anything to sort. The two may end up swapped.
template <class MakeSpare>
static void radix_sort(Run *run, Keyed *keyed, Keyed &to, uint64_t bits, MakeSpare make_spare) {
    int threads = run_threads(run, keyed->count);
    Split split = split_into(keyed->count, max_u64(threads, keyed->count >> 21), threads);
    uint64_t left = bits_to_sort(run, split, keyed->keys, bits);
    if (left == 0) {
        return;
    }
    uint64_t buckets = 1 << (keyed->count < WIDE_DIGIT_FROM ? NARROW_DIGIT : WIDE_DIGIT);
    // For each part and bucket: a count, and then where its next key goes.
    SCOPED_MEMORY uint64_t *table = allocate<uint64_t>(run, split.parts * buckets);
    make_spare();
    while (left != 0 && ok(run)) {
        const Keyed from = *keyed;
        int shift = lowest_bit(left);
        uint64_t mask = left >> shift & (buckets - 1);
        each_part(run, split, [=](Part part) {
            uint64_t *counts = table + part.index * buckets;
            memset(counts, 0, buckets * sizeof *counts);
            for (uint64_t i = part.begin; i < part.end; i++) {
                counts[from.keys[i] >> shift & mask]++;
            }
        });
        for (uint64_t bucket = 0, place = 0; bucket <= mask; bucket++) {
            for (uint64_t part = 0; part < split.parts; part++) {
                place += std::exchange(table[part * buckets + bucket], place);
            }
        }
        each_part(run, split, [=](Part part) {
            uint64_t *places = table + part.index * buckets;
            for (uint64_t i = part.begin; i < part.end; i++) {
                uint64_t place = places[from.keys[i] >> shift & mask]++;
                to.keys[place] = from.keys[i];
                if (from.payloads) {
                    to.payloads[place] = from.payloads[i];
                }
            }
        });
        std::swap(*keyed, to);
        left &= ~(mask << shift);
    }
}

void keyed_sort(Run *run, Keyed *keyed, uint64_t bits) {
    SCOPED_KEYED spare = {};
    radix_sort(run, keyed, spare, bits,
               [&] { keyed_allocate(run, &spare, keyed->count, keyed->payloads != nullptr); });
}

// With no buffer, `values` stands for none.
bool openmp::sort_pairs(Run *run, Array<uint64_t> &keys, Array<uint64_t> &values, int bits) {
    Keyed keyed = {keys.size(), keys.data(), values.data()};
    Keyed spare = {};
    Array<uint64_t> spare_keys;
    Array<uint64_t> spare_values;
    radix_sort(run, &keyed, spare, bits < 64 ? (uint64_t{1} << bits) - 1 : UINT64_MAX, [&] {
        spare_keys = Array<uint64_t>(run, keyed.count);
        spare_values = keyed.payloads ? Array<uint64_t>(run, keyed.count) : Array<uint64_t>();
        spare = {keyed.count, spare_keys.data(), spare_values.data()};
    });
    if (keyed.keys != keys.data()) {
        std::swap(keys, spare_keys);
        std::swap(values, spare_values);
    }
    return ok(run);
}

bool openmp::sort_keys(Run *run, Array<uint64_t> &keys, int bits) {
    Array<uint64_t> none;
    return sort_pairs(run, keys, none, bits);
}

bool openmp::exclusive_sum(Run *run, uint64_t *values, uint64_t count) {
    PartStarts starts(run, split_items(run, count), [=](Part part) {
        return std::accumulate(values + part.begin, values + part.end, uint64_t{0});
    });
    return starts.each([=](Part part, Span sums) {
        std::exclusive_scan(values + part.begin, values + part.end, values + part.begin,
                            sums.begin);
    });
}

static void insertion_sort(uint32_t *indices, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        uint32_t index = indices[i];
        uint32_t place = i;
        for (; place > 0 && indices[place - 1] > index; place--) {
            indices[place] = indices[place - 1];
        }
        indices[place] = index;
    }
}

static void sort_by_byte(const uint32_t *from, uint32_t *to, uint32_t count, int shift) {
    uint32_t places[UINT8_MAX + 2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        places[(from[i] >> shift & UINT8_MAX) + 1]++;
    }
    for (int byte = 0; byte < UINT8_MAX; byte++) {
        places[byte + 1] += places[byte];
    }
    for (uint32_t i = 0; i < count; i++) {
        to[places[from[i] >> shift & UINT8_MAX]++] = from[i];
    }
}

void sort_indices(uint32_t *indices, uint32_t *spare, uint32_t count, uint32_t limit) {
    if (count <= INSERTION_SORT_UP_TO) {
        insertion_sort(indices, count);
        return;
    }
    uint32_t *from = indices;
    uint32_t *to = spare;
    for (int shift = 0; shift < bits_for(limit); shift += NARROW_DIGIT) {
        sort_by_byte(from, to, count, shift);
        std::swap(from, to);
    }
    if (from != indices) {
        memcpy(indices, from, count * sizeof *indices);
    }
}
