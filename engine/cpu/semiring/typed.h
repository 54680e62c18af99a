/* The body of TypedKernels. kernels.c includes it once for each type, having defined T, the C
 * type; TYPE_CONSTANT, its Type; and TYPED(name), which gives a name the type's suffix. */

static inline Scalar TYPED(wrap)(T value) {
    return scalar_load(TYPE_CONSTANT, &value, 0);
}

static inline T TYPED(unwrap)(Scalar scalar) {
    T value;
    memcpy(&value, &scalar.as, sizeof value);
    return value;
}

/* As `combine`, for a sum that is not NaN: then a float's min and max are one instruction. */
SPECIALISED T TYPED(add_to_number)(Monoid monoid, T sum, T term) {
    if (monoid == MONOID_MIN) {
        return term < sum ? term : sum;
    }
    if (monoid == MONOID_MAX || monoid == MONOID_ANY) {
        return term > sum ? term : sum;
    }
    return TYPED(combine)(monoid, sum, term);
}

SPECIALISED bool TYPED(starts_from_nan)(Monoid monoid) {
    return type_is_float(TYPE_CONSTANT) &&
           (monoid == MONOID_MIN || monoid == MONOID_MAX || monoid == MONOID_ANY);
}

SPECIALISED T TYPED(add)(Monoid monoid, T sum, T term) {
    return TYPED(starts_from_nan)(monoid) && isnan((double)sum)
               ? term
               : TYPED(add_to_number)(monoid, sum, term);
}

SPECIALISED T TYPED(product)(Multiply multiply, const Arithmetic *arithmetic, uint64_t first,
                             uint64_t second) {
    const T *firsts = arithmetic->first.items;
    const T *seconds = arithmetic->second.items;
    T a = multiply == MULTIPLY_SECOND ? 0 : firsts[first & arithmetic->first.mask];
    T b = multiply == MULTIPLY_FIRST ? 0 : seconds[second & arithmetic->second.mask];
    return TYPED(multiply)(multiply, a, b);
}

static inline T TYPED(repeat)(Monoid monoid, T value, uint64_t count) {
    if (monoid == MONOID_PLUS && count > 0) {
        return TYPED(multiply)(MULTIPLY_TIMES, value, (T)count);
    }
    T sum = TYPED(identity)(monoid);
    for (; count > 0; count /= 2) {
        if (count % 2) {
            sum = TYPED(add)(monoid, sum, value);
        }
        value = TYPED(add)(monoid, value, value);
    }
    return sum;
}

static Scalar TYPED(identity_scalar)(Monoid monoid) {
    return TYPED(wrap)(TYPED(identity)(monoid));
}

static Scalar TYPED(add_scalars)(Monoid monoid, Scalar a, Scalar b) {
    return TYPED(wrap)(TYPED(add)(monoid, TYPED(unwrap)(a), TYPED(unwrap)(b)));
}

static Scalar TYPED(repeat_scalar)(Monoid monoid, Scalar value, uint64_t count) {
    return TYPED(wrap)(TYPED(repeat)(monoid, TYPED(unwrap)(value), count));
}

SPECIALISED T TYPED(fold_with)(Monoid monoid, const T *values, const uint8_t *present, Span span) {
    T sum = TYPED(identity)(monoid);
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        if (!present || present[slot]) {
            sum = TYPED(add)(monoid, sum, values[slot]);
            if (TYPED(is_terminal)(monoid, sum)) {
                break;
            }
        }
    }
    return sum;
}

static Scalar TYPED(fold)(Monoid monoid, const void *values, const uint8_t *present, Span span) {
    return TYPED(wrap)(monoid == MONOID_PLUS ? TYPED(fold_with)(MONOID_PLUS, values, present, span)
                                             : TYPED(fold_with)(monoid, values, present, span));
}

static void TYPED(add_atomically)(Monoid monoid, void *sums, uint64_t cell, Scalar term) {
    T *sum = (T *)sums + cell;
    T seen;
    T next;
    __atomic_load(sum, &seen, __ATOMIC_RELAXED);
    do {
        next = TYPED(add)(monoid, seen, TYPED(unwrap)(term));
    } while (
        !__atomic_compare_exchange(sum, &seen, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

static void TYPED(multiply_slots)(const Arithmetic *shared, Span span, void *products) {
    const Arithmetic arithmetic = *shared;
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        ((T *)products)[slot] =
            TYPED(product)(arithmetic.semiring.multiply, &arithmetic, slot, slot);
    }
}

#include "engine/cpu/semiring/typed_pull.h"

SPECIALISED void TYPED(add_pairs_with)(Semiring semiring, const Arithmetic *arithmetic,
                                       const Pairs *pairs, uint32_t count, T *sum) {
    for (uint32_t i = 0; i < count; i++) {
        T product =
            TYPED(product)(semiring.multiply, arithmetic, pairs->first[i], pairs->second[i]);
        *sum = TYPED(add)(semiring.monoid, *sum, product);
    }
}

static bool TYPED(add_pairs)(const Arithmetic *arithmetic, const Pairs *pairs, uint32_t count,
                             Scalar *result) {
    T sum = TYPED(unwrap)(*result);
    SPECIALISE(TYPED(add_pairs_with), arithmetic->semiring, arithmetic, pairs, count, &sum)
    *result = TYPED(wrap)(sum);
    return !TYPED(is_terminal)(arithmetic->semiring.monoid, sum);
}

SPECIALISED void TYPED(add_scaled_with)(Semiring semiring, const Arithmetic *shared,
                                        const Scaling *task) {
    const Arithmetic arithmetic = *shared;
    const Scaling scaling = *task;
    T *sums = scaling.sums;
    for (uint64_t cell = scaling.fresh.begin; cell < scaling.fresh.end; cell++) {
        sums[cell] = TYPED(identity)(semiring.monoid);
    }
    for (uint64_t i = 0; i < span_length(scaling.second); i++) {
        T product =
            TYPED(product)(semiring.multiply, &arithmetic, scaling.first, scaling.second.begin + i);
        sums[scaling.cells[i]] = TYPED(add)(semiring.monoid, sums[scaling.cells[i]], product);
    }
}

static void TYPED(add_scaled)(const Arithmetic *arithmetic, const Scaling *scaling) {
    SPECIALISE(TYPED(add_scaled_with), arithmetic->semiring, arithmetic, scaling)
}

static const TypedKernels TYPED(KERNELS) = {
    .identity = TYPED(identity_scalar),
    .add = TYPED(add_scalars),
    .repeat = TYPED(repeat_scalar),
    .fold = TYPED(fold),
    .add_atomically = TYPED(add_atomically),
    .multiply_slots = TYPED(multiply_slots),
    .pull = TYPED(pull),
    .add_pairs = TYPED(add_pairs),
    .add_scaled = TYPED(add_scaled),
};

#undef T
#undef TYPED
#undef TYPE_CONSTANT
