#include "engine/cpu/support/sort.h"

#include "engine/cpu/support/parts.h"

enum { NARROW_DIGIT = 8, WIDE_DIGIT = 11, WIDE_DIGIT_FROM = 1 << 16, INSERTION_SORT_UP_TO = 32 };

bool keyed_allocate(Run *run, Keyed *keyed, uint64_t count, bool with_payloads) {
    *keyed = (Keyed){.count = count, .keys = memory_allocate(run, count, sizeof(uint64_t))};
    if (keyed->keys && with_payloads) {
        keyed->payloads = memory_allocate(run, count, sizeof(uint64_t));
        return keyed->payloads != NULL;
    }
    return keyed->keys != NULL;
}

void keyed_free(Keyed *keyed) {
    memory_free(keyed->keys);
    memory_free(keyed->payloads);
    *keyed = (Keyed){0};
}

typedef struct {
    Keyed *from;
    Keyed *to;
    uint64_t bits;
    uint64_t varying; /* The bits in which some two keys differ. */
    int shift;
    uint64_t digit_mask;
    uint64_t buckets;
    uint64_t *places; /* For each part and bucket: a count, and then where its next key goes. */
} Radix;

/* Counts the keys that are out of order. */
static uint64_t survey_keys(void *context, Part part) {
    Radix *radix = context;
    const uint64_t *keys = radix->from->keys;
    uint64_t varying = 0;
    uint64_t descents = 0;
    for (uint64_t i = max_u64(part.begin, 1); i < part.end; i++) {
        varying |= keys[i] ^ keys[i - 1];
        descents += (keys[i] & radix->bits) < (keys[i - 1] & radix->bits);
    }
    __atomic_fetch_or(&radix->varying, varying, __ATOMIC_RELAXED);
    return descents;
}

static uint64_t count_digits(void *context, Part part) {
    const Radix radix = *(Radix *)context;
    const uint64_t *keys = radix.from->keys;
    uint64_t *counts = radix.places + part.index * radix.buckets;
    memset(counts, 0, radix.buckets * sizeof *counts);
    for (uint64_t i = part.begin; i < part.end; i++) {
        counts[keys[i] >> radix.shift & radix.digit_mask]++;
    }
    return 0;
}

static void counts_to_places(Radix *radix, uint64_t parts) {
    uint64_t place = 0;
    for (uint64_t bucket = 0; bucket <= radix->digit_mask; bucket++) {
        for (uint64_t part = 0; part < parts; part++) {
            uint64_t *cell = &radix->places[part * radix->buckets + bucket];
            uint64_t count = *cell;
            *cell = place;
            place += count;
        }
    }
}

static uint64_t move_keys(void *context, Part part) {
    const Radix radix = *(Radix *)context;
    const Keyed from = *radix.from;
    const Keyed to = *radix.to;
    uint64_t *places = radix.places + part.index * radix.buckets;
    for (uint64_t i = part.begin; i < part.end; i++) {
        uint64_t place = places[from.keys[i] >> radix.shift & radix.digit_mask]++;
        to.keys[place] = from.keys[i];
        if (from.payloads) {
            to.payloads[place] = from.payloads[i];
        }
    }
    return 0;
}

bool keyed_sort(Run *run, Keyed *keyed, uint64_t bits) {
    int threads = run_threads(run, keyed->count);
    Split split = split_into(keyed->count, max_u64((uint64_t)threads, keyed->count >> 21), threads);
    SCOPED_KEYED spare = {0};
    Radix radix = {.from = keyed, .to = &spare, .bits = bits};
    uint64_t descents = 0;
    if (!parts_sum(run, split, survey_keys, &radix, &descents)) {
        return false;
    }
    if (descents == 0) {
        return true;
    }
    radix.buckets = (uint64_t)1 << (keyed->count < WIDE_DIGIT_FROM ? NARROW_DIGIT : WIDE_DIGIT);
    SCOPED_MEMORY uint64_t *places =
        memory_allocate(run, split.parts * radix.buckets, sizeof *places);
    if (!places || !keyed_allocate(run, &spare, keyed->count, keyed->payloads != NULL)) {
        return false;
    }
    radix.places = places;
    for (uint64_t left = radix.varying & bits; left; left &= ~(radix.digit_mask << radix.shift)) {
        radix.shift = __builtin_ctzll(left);
        radix.digit_mask = left >> radix.shift & (radix.buckets - 1);
        if (!parts_run(run, split, count_digits, &radix)) {
            return false;
        }
        counts_to_places(&radix, split.parts);
        if (!parts_run(run, split, move_keys, &radix)) {
            return false;
        }
        Keyed sorted = spare;
        spare = *keyed;
        *keyed = sorted;
    }
    return true;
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
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != indices) {
        memcpy(indices, from, count * sizeof *indices);
    }
}
