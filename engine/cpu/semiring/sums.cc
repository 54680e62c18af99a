// Sums of values that are already there, which need a monoid and no multiply.
#include "engine/cpu/semiring/operands.h"

// Calls `body` with a ring that has `plus` compiled in, if that is the monoid.
template <class Body> static auto with_monoid(Monoid monoid, Type type, Body body) {
    return with_ring_of_type(type, semiring_of(monoid, MULTIPLY_FIRST), [&](auto ring) {
        constexpr Type TYPE = ValueRow<typename decltype(ring)::Value>::TYPE;
        return monoid == MONOID_PLUS ? body(Ring<TYPE, TYPE, MONOID_PLUS>{ring.semiring})
                                     : body(ring);
    });
}

template <class R, class T>
static T fold_plainly(R ring, const T *values, const uint8_t *present, Span span) {
    T sum = ring.zero();
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        if (!present || present[slot]) {
            sum = ring.plus(sum, values[slot]);
            if (ring.is_terminal(sum)) {
                break;
            }
        }
    }
    return sum;
}

Scalar values_fold(Monoid monoid, Type type, const void *values, const uint8_t *present,
                   Span span) {
    return with_monoid(monoid, type, [&](auto ring) {
        auto fold = [&](Span piece) {
            using T = typename decltype(ring)::Value;
            return fold_plainly(ring, static_cast<const T *>(values), present, piece);
        };
        return to_scalar(ring.loses_bits() ? sum_in_pieces(ring, span, fold) : fold(span));
    });
}

void values_add_atomically(Monoid monoid, void *sums, uint64_t cell, const Scalar *term) {
    with_monoid(monoid, term->type, [&](auto ring) {
        using T = typename decltype(ring)::Value;
        if constexpr (decltype(ring)::HAS_ATOMIC) {
            T *sum = static_cast<T *>(sums) + cell;
            T seen;
            T next;
            __atomic_load(sum, &seen, __ATOMIC_RELAXED);
            do {
                next = ring.plus(seen, from_scalar<T>(*term));
            } while (!__atomic_compare_exchange(sum, &seen, &next, true, __ATOMIC_RELAXED,
                                                __ATOMIC_RELAXED));
        }
    });
}

void scalar_add_to(Monoid monoid, Scalar *sum, const Scalar *term) {
    with_monoid(monoid, term->type, [&](auto ring) {
        using T = typename decltype(ring)::Value;
        T total = ring.plus(from_scalar<T>(*sum), from_scalar<T>(*term));
        memcpy(&sum->as, &total, sizeof total);
    });
}
