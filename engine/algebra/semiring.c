#include "engine/algebra/semiring.h"

#define OPERATOR_NAME(constant, name, ...) name,
const char *const MONOID_NAMES[MONOID_COUNT] = {MONOID_LIST(OPERATOR_NAME)};
const char *const MULTIPLY_NAMES[MULTIPLY_COUNT] = {MULTIPLY_LIST(OPERATOR_NAME)};

#define MULTIPLY_TRAITS(constant, name, expression, reads, gives, flipped) {reads, gives, flipped},
static const MultiplyTraits TRAITS[MULTIPLY_COUNT] = {MULTIPLY_LIST(MULTIPLY_TRAITS)};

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

MultiplyTraits multiply_traits(Multiply multiply) {
    return TRAITS[multiply];
}

Multiply multiply_flip(Multiply multiply) {
    return TRAITS[multiply].flipped;
}

bool multiply_reads_first(Multiply multiply) {
    return TRAITS[multiply].reads & READS_X;
}

bool multiply_reads_second(Multiply multiply) {
    return TRAITS[multiply].reads & READS_Y;
}

bool multiply_is_positional(Multiply multiply) {
    return TRAITS[multiply].gives == GIVES_POSITION;
}

bool multiply_is_comparison(Multiply multiply) {
    return TRAITS[multiply].gives == GIVES_EQUALITY || TRAITS[multiply].gives == GIVES_ORDER;
}

bool semiring_needs_order(Semiring semiring) {
    Gives gives = multiply_traits(semiring.multiply).gives;
    bool sums_values = gives != GIVES_EQUALITY && gives != GIVES_POSITION;
    return gives == GIVES_EXTREME || gives == GIVES_ORDER ||
           (sums_values && (semiring.monoid == MONOID_MIN || semiring.monoid == MONOID_MAX));
}

Signature signature_of(Semiring semiring, Type type) {
    if (multiply_is_positional(semiring.multiply)) {
        return (Signature){semiring, TYPE_BOOL, TYPE_INT64};
    }
    if (multiply_is_comparison(semiring.multiply)) {
        bool counts = monoid_is_arithmetic(semiring.monoid);
        return (Signature){semiring, type, counts ? TYPE_INT64 : TYPE_BOOL};
    }
    return (Signature){semiring, type, monoid_is_logical(semiring.monoid) ? TYPE_BOOL : type};
}

bool signature_sums_atomically(Signature signature) {
    return type_size(signature.output) <= MAX_ATOMIC_BYTES &&
           !(type_is_inexact(signature.output) && monoid_is_arithmetic(signature.semiring.monoid));
}
