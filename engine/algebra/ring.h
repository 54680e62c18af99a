// C++: a semiring as the parameter of a kernel, on either back end. This header and those that it
// includes compile under NVRTC.
#pragma once

#include "engine/algebra/values.h"

extern "C" {
#include "engine/algebra/semiring.h"
}

// Of the product A[i,k] B[k,j].
struct Position {
    uint32_t i;
    uint32_t k;
    uint32_t j;
};

// An operator left at its COUNT is read at run time: that is a generic ring. With a fixed one the
// switches below fold away.
template <Type INPUT, Type OUTPUT = INPUT, Monoid FIXED_MONOID = MONOID_COUNT,
          Multiply FIXED_MULTIPLY = MULTIPLY_COUNT>
struct Ring {
    using Input = ValueOf<INPUT>;
    using Value = ValueOf<OUTPUT>;

    static constexpr bool IS_GENERIC = FIXED_MULTIPLY == MULTIPLY_COUNT;
    // Where this is false, a kernel need not work out a product's Position.
    static constexpr bool NEEDS_POSITIONS = INPUT == TYPE_BOOL && OUTPUT == TYPE_INT64;
    static constexpr bool HAS_ATOMIC = sizeof(Value) <= MAX_ATOMIC_BYTES;
    static constexpr bool ROUNDS = IS_FLOAT<Value> || IS_COMPLEX<Value>;

    Semiring semiring;

    HOST_DEVICE ALWAYS_INLINE Monoid monoid() const {
        return FIXED_MONOID == MONOID_COUNT ? semiring.monoid : FIXED_MONOID;
    }

    HOST_DEVICE ALWAYS_INLINE Multiply multiply() const {
        return FIXED_MULTIPLY == MULTIPLY_COUNT ? semiring.multiply : FIXED_MULTIPLY;
    }

    // Whether a GPU's generic kernel can be asked for such a multiply. Each that it leaves out
    // makes the others quicker.
    static HOST_DEVICE constexpr bool is_generic_on_gpu(Gives gives) {
        return gives != GIVES_QUOTIENT && (gives != GIVES_POSITION || NEEDS_POSITIONS) &&
               (gives != GIVES_BITS || !IS_FLOAT<Input>);
    }

    template <bool HAS_EVERY_MULTIPLY = true>
    HOST_DEVICE ALWAYS_INLINE Value times(Input x, Input y, Position at = {}) const {
        switch (multiply()) {
#define MULTIPLY_CASE(constant, name, expression, reads, gives, flipped)                           \
    case constant:                                                                                 \
        if constexpr (HAS_EVERY_MULTIPLY || is_generic_on_gpu(gives)) {                            \
            return convert<Value>(expression);                                                     \
        }                                                                                          \
        break;
            MULTIPLY_LIST(MULTIPLY_CASE)
#undef MULTIPLY_CASE
        case MULTIPLY_OWN:
        case MULTIPLY_COUNT:
            break;
        }
        __builtin_unreachable();
    }

    HOST_DEVICE ALWAYS_INLINE Value plus(Value x, Value y) const {
        switch (monoid()) {
#define MONOID_CASE(constant, name, expression, identity, terminal, idempotent, sums, atomic)      \
    case constant:                                                                                 \
        return convert<Value>(expression);
            MONOID_LIST(MONOID_CASE)
#undef MONOID_CASE
        case MONOID_OWN:
        case MONOID_COUNT:
            break;
        }
        __builtin_unreachable();
    }

    HOST_DEVICE ALWAYS_INLINE Value zero() const {
        switch (monoid_traits(monoid()).identity) {
        case IDENTITY_ZERO:
            return convert<Value>(0);
        case IDENTITY_ONE:
            return convert<Value>(1);
        case IDENTITY_HIGHEST:
            return highest_value<Value>();
        case IDENTITY_LOWEST:
            return lowest_value<Value>();
        case IDENTITY_ALL_BITS:
            return from_bits<Value>(UINT64_MAX);
        }
        __builtin_unreachable();
    }

    // Whether a sum of at least one product may stop here.
    HOST_DEVICE ALWAYS_INLINE bool is_terminal(Value sum) const {
        switch (monoid_traits(monoid()).terminal) {
        case TERMINAL_NONE:
            return false;
        case TERMINAL_TRUE:
            return is_true(sum);
        case TERMINAL_FALSE:
            return !is_true(sum);
        case TERMINAL_ALL:
            return true;
        case TERMINAL_ZERO:
            return !ROUNDS && !is_true(sum);
        case TERMINAL_LOWEST:
            return is_equal(sum, ROUNDS ? convert<Value>(-INFINITY) : lowest_value<Value>());
        case TERMINAL_HIGHEST:
            return is_equal(sum, ROUNDS ? convert<Value>(INFINITY) : highest_value<Value>());
        case TERMINAL_ALL_BITS:
            return is_equal(sum, from_bits<Value>(UINT64_MAX));
        }
        __builtin_unreachable();
    }

    // Whether a long sum must be compensated, or cut into short ones.
    HOST_DEVICE ALWAYS_INLINE bool loses_bits() const {
        return ROUNDS && monoid() == MONOID_PLUS;
    }

    // Kahan's addition: `lost`, at first zero, carries what rounding took from the sum into the
    // next term, so the error does not grow with the number of terms.
    HOST_DEVICE ALWAYS_INLINE void accumulate(Value &sum, Value &lost, Value term) const {
        if (!loses_bits()) {
            sum = plus(sum, term);
            return;
        }
        Value restored = sum_of(term, lost);
        Value next = sum_of(sum, restored);
        Value left_out = difference_of(restored, difference_of(next, sum));
        lost = is_finite(left_out) ? left_out : Value{};
        sum = next;
    }

    // The sum of `count` copies.
    HOST_DEVICE Value repeat(Value value, uint64_t count) const {
        if (monoid() == MONOID_PLUS && count > 0 && !IS_COMPLEX<Value>) {
            return product_of(value, convert<Value>(count));
        }
        Value sum = zero();
        for (; count > 0; count /= 2) {
            sum = count % 2 ? plus(sum, value) : sum;
            value = plus(value, value);
        }
        return sum;
    }

    // So that a ring can be handed to a reduction.
    HOST_DEVICE ALWAYS_INLINE Value operator()(Value x, Value y) const {
        return plus(x, y);
    }
};

// A running sum of any length.
template <class R> struct Total {
    using Value = typename R::Value;
    R ring;
    Value sum;
    Value lost = {};

    HOST_DEVICE explicit Total(R of_ring) : ring(of_ring), sum(of_ring.zero()) {
    }

    HOST_DEVICE ALWAYS_INLINE void add(Value term) {
        ring.accumulate(sum, lost, term);
    }
};

// Calls `body` with the generic ring whose input and output are both `type`.
template <class Body> auto with_ring_of_type(Type type, Semiring semiring, Body body) {
    switch (type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return body(Ring<constant>{semiring});
        NUMBER_TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_RECORD:
    case TYPE_AUTO:
        break;
    }
    __builtin_unreachable();
}

// Calls `body` with a signature's generic ring. The registry has made sure that there is one.
template <class Body> auto with_generic_ring(Signature signature, Body body) {
#define TRY_RING(input_type, output_type)                                                          \
    if (signature.first == (input_type) && signature.output == (output_type)) {                    \
        return body(Ring<input_type, output_type>{signature.semiring});                            \
    }
    GENERIC_RING_LIST(TRY_RING)
#undef TRY_RING
    __builtin_unreachable();
}

// For two scalars of one type that is known only at run time. The result has that type too.
PORTABLE Scalar multiply_scalars(Multiply multiply, Scalar x, Scalar y) {
    switch (x.type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return to_scalar(                                                                          \
            Ring<constant>{semiring_of(MONOID_PLUS, multiply)}.times(x.as.member, y.as.member));
        NUMBER_TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_RECORD: // It has only `first` and `second`.
        return multiply == MULTIPLY_SECOND ? y : x;
    case TYPE_AUTO:
        break;
    }
    __builtin_unreachable();
}

PORTABLE Scalar combine_scalars(Monoid monoid, Scalar x, Scalar y) {
    switch (x.type) {
#define TYPE_CASE(constant, name, c_type, member, kind, numpy)                                     \
    case constant:                                                                                 \
        return to_scalar(                                                                          \
            Ring<constant>{semiring_of(monoid, MULTIPLY_PAIR)}.plus(x.as.member, y.as.member));
        NUMBER_TYPE_LIST(TYPE_CASE)
#undef TYPE_CASE
    case TYPE_RECORD:
    case TYPE_AUTO:
        break;
    }
    __builtin_unreachable();
}
