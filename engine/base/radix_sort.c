#include "engine/base/radix_sort.h"

#include <stdbool.h>
#include <string.h>

#include "engine/base/integer.h"

enum { WIDEST_DIGIT = 11, NARROWEST_DIGIT = 4 };

static bool is_sorted(const uint64_t *keys, uint64_t count, uint64_t mask) {
    for (uint64_t i = 1; i < count; i++) {
        if ((keys[i - 1] & mask) > (keys[i] & mask)) {
            return false;
        }
    }
    return true;
}

static void sort_by_digit(KeyArrays from, KeyArrays to, uint64_t count, int shift, int width) {
    uint64_t next[1 << WIDEST_DIGIT];
    uint64_t mask = ((uint64_t)1 << width) - 1;
    memset(next, 0, (mask + 1) * sizeof *next);
    for (uint64_t i = 0; i < count; i++) {
        next[(from.keys[i] >> shift) & mask]++;
    }
    for (uint64_t digit = 0, total = 0; digit <= mask; digit++) {
        uint64_t here = next[digit];
        next[digit] = total;
        total += here;
    }
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = from.keys[i];
        uint64_t place = next[(key >> shift) & mask]++;
        to.keys[place] = key;
        if (from.payloads) {
            to.payloads[place] = from.payloads[i];
        }
    }
}

KeyArrays radix_sort(KeyArrays data, KeyArrays spare, uint64_t count, int bits) {
    if (bits == 0 || is_sorted(data.keys, count, UINT64_MAX >> (64 - bits))) {
        return data;
    }
    /* A table much larger than the data would cost more than the passes that it saves. */
    uint64_t widest = min_u64(WIDEST_DIGIT, max_u64(NARROWEST_DIGIT, bits_for(count)));
    int width = (int)divide_up(bits, divide_up(bits, widest));
    for (int shift = 0; shift < bits; shift += width) {
        sort_by_digit(data, spare, count, shift, (int)min_u64(width, bits - shift));
        KeyArrays sorted = spare;
        spare = data;
        data = sorted;
    }
    return data;
}

uint64_t sort_distinct_keys(uint64_t *keys, uint64_t *spare, uint64_t count, int bits) {
    const uint64_t *sorted =
        radix_sort((KeyArrays){keys, NULL}, (KeyArrays){spare, NULL}, count, bits).keys;
    uint64_t distinct = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (distinct == 0 || keys[distinct - 1] != sorted[i]) {
            keys[distinct++] = sorted[i];
        }
    }
    return distinct;
}
