#include "engine/algebra/semiring.h"

#include "engine/algebra/function.h"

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
    *semiring = semiring_of((Monoid)monoid, (Multiply)multiply);
    return true;
}

MultiplyTraits multiply_traits(Multiply multiply) {
    return multiply == MULTIPLY_OWN ? (MultiplyTraits){READS_BOTH, GIVES_OWN, MULTIPLY_OWN}
                                    : TRAITS[multiply];
}

Semiring semiring_flip(Semiring semiring) {
    semiring.multiply = multiply_traits(semiring.multiply).flipped;
    semiring.is_flipped = semiring.multiply == MULTIPLY_OWN && !semiring.is_flipped;
    return semiring;
}

bool semiring_commutes(Semiring semiring) {
    return semiring.multiply == MULTIPLY_OWN
               ? semiring.own_multiply->commutes
               : semiring_flip(semiring).multiply == semiring.multiply;
}

static int swap_flags(int flags, int one, int other) {
    return (flags & ~(one | other)) | (flags & one ? other : 0) | (flags & other ? one : 0);
}

int semiring_reads(Semiring semiring) {
    if (semiring.multiply != MULTIPLY_OWN) {
        return TRAITS[semiring.multiply].reads;
    }
    int reads = semiring.own_multiply->reads;
    return semiring.is_flipped ? swap_flags(swap_flags(reads, READS_X, READS_Y), READS_I, READS_J)
                               : reads;
}

bool semiring_reads_first(Semiring semiring) {
    return semiring_reads(semiring) & READS_X;
}

bool semiring_reads_second(Semiring semiring) {
    return semiring_reads(semiring) & READS_Y;
}

bool multiply_is_positional(Multiply multiply) {
    return multiply_traits(multiply).gives == GIVES_POSITION;
}

bool multiply_is_comparison(Multiply multiply) {
    Gives gives = multiply_traits(multiply).gives;
    return gives == GIVES_EQUALITY || gives == GIVES_ORDER;
}

bool semiring_needs_own_kernel(Semiring semiring) {
    return semiring_is_own(semiring) || multiply_traits(semiring.multiply).gives == GIVES_QUOTIENT;
}

bool semiring_needs_order(Semiring semiring) {
    Multiply multiply = semiring.multiply;
    Gives gives = multiply_traits(multiply).gives;
    bool ranks = gives == GIVES_RANK && multiply != MULTIPLY_ISEQ && multiply != MULTIPLY_ISNE;
    bool sums_values = gives != GIVES_EQUALITY && gives != GIVES_POSITION;
    return gives == GIVES_EXTREME || gives == GIVES_ORDER || ranks ||
           (sums_values && (semiring.monoid == MONOID_MIN || semiring.monoid == MONOID_MAX));
}

Signature signature_of(Semiring semiring, Type type) {
    Signature signature = {semiring, type, type, type};
    if (semiring.multiply == MULTIPLY_OWN) {
        const Function *times = semiring.own_multiply;
        signature.first = semiring.is_flipped ? times->y.type : times->x.type;
        signature.second = semiring.is_flipped ? times->x.type : times->y.type;
        signature.output = times->output.type;
    } else if (multiply_is_positional(semiring.multiply)) {
        signature.first = signature.second = TYPE_BOOL;
        signature.output = TYPE_INT64;
    } else if (multiply_is_comparison(semiring.multiply)) {
        signature.output = monoid_is_arithmetic(semiring.monoid) ? TYPE_INT64 : TYPE_BOOL;
    } else if (monoid_is_logical(semiring.monoid)) {
        signature.output = TYPE_BOOL;
    }
    if (semiring.monoid == MONOID_OWN) {
        signature.output = semiring.own_monoid->plus.output.type;
    }
    return signature;
}

Signature signature_flip(Signature signature) {
    return (Signature){semiring_flip(signature.semiring), signature.second, signature.first,
                       signature.output};
}

bool signature_has_generic_ring(Signature signature) {
#define RING_TYPES(input, output) {input, output},
    static const Type RINGS[][2] = {GENERIC_RING_LIST(RING_TYPES)};
    for (size_t i = 0; i < COUNT_OF(RINGS); i++) {
        if (RINGS[i][0] == signature.first && RINGS[i][1] == signature.output) {
            return !semiring_needs_own_kernel(signature.semiring);
        }
    }
    return false;
}

bool signature_sums_atomically(Signature signature) {
    return type_size(signature.output) <= MAX_ATOMIC_BYTES &&
           !(type_is_inexact(signature.output) && monoid_is_arithmetic(signature.semiring.monoid));
}
