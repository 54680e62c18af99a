// Choosing a kernel's ring. The switch on types and operators is made once, in the launcher.
#pragma once

#include "cuda/common/warp.cuh"

// X(input, output, monoid, multiply): the rings that get kernels of their own.
#define GPU_RING_LIST(X)                                                                           \
    X(TYPE_FP32, TYPE_FP32, MONOID_PLUS, MULTIPLY_TIMES)                                           \
    X(TYPE_FP64, TYPE_FP64, MONOID_PLUS, MULTIPLY_TIMES)                                           \
    X(TYPE_INT64, TYPE_INT64, MONOID_PLUS, MULTIPLY_TIMES)                                         \
    X(TYPE_FP32, TYPE_FP32, MONOID_MIN, MULTIPLY_PLUS)                                             \
    X(TYPE_BOOL, TYPE_BOOL, MONOID_LOR, MULTIPLY_LAND)

// An operand that the multiply ignores is iso 1, which lets `times`, or for bools `land`, stand for
// `first`, `second` and `pair`.
inline Signature as_compiled(Signature signature) {
    Multiply &multiply = signature.semiring.multiply;
    if (multiply == MULTIPLY_TIMES || multiply == MULTIPLY_FIRST || multiply == MULTIPLY_SECOND ||
        multiply == MULTIPLY_PAIR) {
        multiply = signature.first == TYPE_BOOL ? MULTIPLY_LAND : MULTIPLY_TIMES;
    }
    return signature;
}

inline bool gpu_has_compiled(Signature signature) {
#define TRY_RING(input, output, monoid, multiply)                                                  \
    if (signature_is(as_compiled(signature), monoid, multiply, input, output)) {                   \
        return true;                                                                               \
    }
    GPU_RING_LIST(TRY_RING)
#undef TRY_RING
    return false;
}

// Calls `body` with the signature's ring: compiled in, or else generic.
template <class Body> auto with_ring(Signature signature, Body body) {
#define TRY_RING(input, output, monoid, multiply)                                                  \
    if (signature_is(as_compiled(signature), monoid, multiply, input, output)) {                   \
        return body(Ring<input, output, monoid, multiply>{signature.semiring});                    \
    }
    GPU_RING_LIST(TRY_RING)
#undef TRY_RING
    return with_generic_ring(signature, body);
}
