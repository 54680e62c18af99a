// C++: an Arithmetic's operands with their type, as the loops read them.
#pragma once

#include "engine/algebra/ring.h"

extern "C" {
#include "engine/cpu/semiring/kernels.h"
}

// A copy, which the compiler can keep in registers.
template <class R> struct Operands {
    using Input = typename R::Input;
    using Value = typename R::Value;

    R ring;
    const Input *firsts;
    const Input *seconds;
    uint64_t first_mask;
    uint64_t second_mask;

    ALWAYS_INLINE explicit Operands(const Arithmetic *arithmetic)
        : ring{arithmetic->signature.semiring},
          firsts(static_cast<const Input *>(arithmetic->first.items)),
          seconds(static_cast<const Input *>(arithmetic->second.items)),
          first_mask(arithmetic->first.mask), second_mask(arithmetic->second.mask) {
    }

    ALWAYS_INLINE Value product(uint64_t first, uint64_t second, Position at) const {
        Input x = ring.multiply() == MULTIPLY_SECOND ? Input{} : firsts[first & first_mask];
        Input y = ring.multiply() == MULTIPLY_FIRST ? Input{} : seconds[second & second_mask];
        return ring.times(x, y, R::NEEDS_POSITIONS ? at : Position{});
    }
};

template <class R> ALWAYS_INLINE bool starts_from_nan(R ring) {
    Identity identity = monoid_traits(ring.monoid()).identity;
    return R::ROUNDS && (identity == IDENTITY_HIGHEST || identity == IDENTITY_LOWEST);
}

// For a sum that is not NaN: then a float's min and max are one instruction.
template <class R, class T> ALWAYS_INLINE T add_to_number(R ring, T sum, T term) {
    if (ring.monoid() == MONOID_MIN) {
        return is_less(term, sum) ? term : sum;
    }
    if (ring.monoid() == MONOID_MAX) {
        return is_less(sum, term) ? term : sum;
    }
    return ring.plus(sum, term);
}

// What such a sum starts from: infinity, where the identity is NaN. If it ends there, its terms may
// all have been NaN, and must be added again from the identity.
template <class R, class T = typename R::Value> ALWAYS_INLINE T first_number(R ring) {
    float infinity = ring.monoid() == MONOID_MIN ? INFINITY : -INFINITY;
    return starts_from_nan(ring) ? convert<T>(infinity) : ring.zero();
}

// Calls `add_piece` with each piece of a span that is short enough to be summed plainly, and adds
// up what it returns as far as a terminal value. The monoid is not `any`.
template <class R, class AddPiece>
ALWAYS_INLINE typename R::Value sum_in_pieces(R ring, Span span, AddPiece add_piece) {
    Total<R> total(ring);
    for (uint64_t begin = span.begin; begin < span.end; begin += PLAIN_SUM_TERMS) {
        total.add(add_piece(Span{begin, min_u64(begin + PLAIN_SUM_TERMS, span.end)}));
        if (ring.is_terminal(total.sum)) {
            break;
        }
    }
    return total.sum;
}

// What `body` gives for the ring that is compiled for a signature, or null if none is.
template <class Loops, class Body> const Loops *with_compiled_ring(Signature signature, Body body) {
#define TRY_RING(input, output, monoid, multiply)                                                  \
    if (signature_is(signature, monoid, multiply, input, output)) {                                \
        return body(Ring<input, output, monoid, multiply>{});                                      \
    }
    CPU_RING_LIST(TRY_RING)
#undef TRY_RING
    return nullptr;
}
