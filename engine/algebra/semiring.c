#include "engine/algebra/semiring.h"

#define MONOID_NAME(constant, name) name,
const char *const MONOID_NAMES[MONOID_COUNT] = {MONOID_LIST(MONOID_NAME)};

#define MULTIPLY_NAME(constant, name, ...) name,
const char *const MULTIPLY_NAMES[MULTIPLY_COUNT] = {MULTIPLY_LIST(MULTIPLY_NAME)};

#define MULTIPLY_TRAIT(constant, name, flipped, first, second) {flipped, first, second},
static const struct {
    Multiply flipped;
    bool reads_first;
    bool reads_second;
} TRAITS[MULTIPLY_COUNT] = {MULTIPLY_LIST(MULTIPLY_TRAIT)};

static int find_name(const char *const *names, int count, const char *text, size_t length) {
    for (int i = 0; i < count; i++) {
        if (names[i] && strlen(names[i]) == length && memcmp(names[i], text, length) == 0) {
            return i;
        }
    }
    return -1;
}

bool semiring_parse(const char *name, Semiring *semiring) {
    const char *separator = strchr(name, '_');
    if (!separator) {
        return false;
    }
    int monoid = find_name(MONOID_NAMES, MONOID_COUNT, name, (size_t)(separator - name));
    int multiply = find_name(MULTIPLY_NAMES, MULTIPLY_COUNT, separator + 1, strlen(separator + 1));
    if (monoid < 0 || multiply < 0) {
        return false;
    }
    *semiring = (Semiring){(Monoid)monoid, (Multiply)multiply};
    return true;
}

bool monoid_is_logical(Monoid monoid) {
    return monoid == MONOID_LOR || monoid == MONOID_LAND || monoid == MONOID_LXOR;
}

Multiply multiply_flip(Multiply multiply) {
    return TRAITS[multiply].flipped;
}

bool multiply_reads_first(Multiply multiply) {
    return TRAITS[multiply].reads_first;
}

bool multiply_reads_second(Multiply multiply) {
    return TRAITS[multiply].reads_second;
}
