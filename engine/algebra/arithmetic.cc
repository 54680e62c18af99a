#include "engine/algebra/functions.h"
#include "engine/algebra/ring.h"

extern "C" {
#include "engine/algebra/arithmetic.h"
}

Scalar scalar_multiply(Multiply multiply, Scalar a, Scalar b) {
    return multiply_scalars(multiply, a, b);
}

Scalar scalar_combine(Monoid monoid, Scalar a, Scalar b) {
    return combine_scalars(monoid, a, b);
}

Scalar scalar_apply(Unary unary, Scalar value) {
    return with_ring_of_type(value.type, {}, [&](auto ring) {
        return to_scalar(apply_unary(unary, from_scalar<typename decltype(ring)::Value>(value)));
    });
}

Scalar scalar_identity(Monoid monoid, Type type) {
    return with_ring_of_type(type, semiring_of(monoid, MULTIPLY_PAIR),
                             [](auto ring) { return to_scalar(ring.zero()); });
}

Scalar scalar_repeat(Monoid monoid, Scalar value, uint64_t count) {
    return with_ring_of_type(value.type, semiring_of(monoid, MULTIPLY_PAIR), [&](auto ring) {
        using Value = typename decltype(ring)::Value;
        return to_scalar(ring.repeat(from_scalar<Value>(value), count));
    });
}

Scalar scalar_empty_sum(Monoid monoid, Type type) {
    if (monoid == MONOID_ANY) {
        return scalar_zero(type);
    }
    if (type_is_float(type) && (monoid == MONOID_MIN || monoid == MONOID_MAX)) {
        return scalar_cast(scalar_fp64(monoid == MONOID_MIN ? INFINITY : -INFINITY), type);
    }
    return scalar_identity(monoid, type);
}
