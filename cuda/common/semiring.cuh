// Semirings as kernel parameters. The switch on type and operators is made once, in the launcher.
#pragma once

#include "cuda/common/warp.cuh"

template <class T> struct Arithmetic;

#define ARITHMETIC_FOR(T, SUFFIX)                                                                  \
    template <> struct Arithmetic<T> {                                                             \
        static __host__ __device__ T multiply(Multiply multiply, T a, T b) {                       \
            return multiply_##SUFFIX(multiply, a, b);                                              \
        }                                                                                          \
        static __host__ __device__ T combine(Monoid monoid, T a, T b) {                            \
            return combine_##SUFFIX(monoid, a, b);                                                 \
        }                                                                                          \
        static __host__ __device__ T identity(Monoid monoid) {                                     \
            return identity_##SUFFIX(monoid);                                                      \
        }                                                                                          \
        static __host__ __device__ bool is_terminal(Monoid monoid, T sum) {                        \
            return is_terminal_##SUFFIX(monoid, sum);                                              \
        }                                                                                          \
    };
ARITHMETIC_FOR(bool, bool)
ARITHMETIC_FOR(int32_t, int32)
ARITHMETIC_FOR(int64_t, int64)
ARITHMETIC_FOR(float, fp32)
ARITHMETIC_FOR(double, fp64)
#undef ARITHMETIC_FOR

// An operator left at its COUNT is read at run time: that is the generic kernel.
template <class T, Monoid FIXED_MONOID = MONOID_COUNT, Multiply FIXED_MULTIPLY = MULTIPLY_COUNT>
struct Ring {
    using Value = T;
    Semiring semiring;

    __host__ __device__ Monoid monoid() const {
        return FIXED_MONOID == MONOID_COUNT ? semiring.monoid : FIXED_MONOID;
    }

    __host__ __device__ Multiply multiply() const {
        return FIXED_MULTIPLY == MULTIPLY_COUNT ? semiring.multiply : FIXED_MULTIPLY;
    }

    __device__ T times(T a, T b) const {
        return Arithmetic<T>::multiply(multiply(), a, b);
    }

    __device__ T plus(T a, T b) const {
        return Arithmetic<T>::combine(monoid(), a, b);
    }

    __host__ __device__ T zero() const {
        return Arithmetic<T>::identity(monoid());
    }

    __device__ bool is_terminal(T sum) const {
        return Arithmetic<T>::is_terminal(monoid(), sum);
    }

    // So that a ring can be handed to warp_reduce and block_reduce.
    __device__ T operator()(T a, T b) const {
        return plus(a, b);
    }
};

// Calls `body` with the generic ring of a type.
template <class Body> auto with_generic_ring(Type type, Semiring semiring, Body body) {
    switch (type) {
    case TYPE_BOOL:
        return body(Ring<bool>{semiring});
    case TYPE_INT32:
        return body(Ring<int32_t>{semiring});
    case TYPE_INT64:
        return body(Ring<int64_t>{semiring});
    case TYPE_FP32:
        return body(Ring<float>{semiring});
    default:
        return body(Ring<double>{semiring});
    }
}

// The same, with the hot semirings compiled in. An operand that the multiply ignores must be iso 1,
// which lets `times` stand for `first`, `second` and `pair`.
template <class Body> auto with_ring(Type type, Semiring semiring, Body body) {
    Multiply multiply = semiring.multiply;
    bool is_times = multiply == MULTIPLY_TIMES || multiply == MULTIPLY_FIRST ||
                    multiply == MULTIPLY_SECOND || multiply == MULTIPLY_PAIR;
    bool plus_times = semiring.monoid == MONOID_PLUS && is_times;
    bool min_plus = semiring.monoid == MONOID_MIN && multiply == MULTIPLY_PLUS;
    bool lor_land = semiring.monoid == MONOID_LOR && (is_times || multiply == MULTIPLY_LAND);
    if (plus_times && type == TYPE_FP32) {
        return body(Ring<float, MONOID_PLUS, MULTIPLY_TIMES>{semiring});
    }
    if (plus_times && type == TYPE_FP64) {
        return body(Ring<double, MONOID_PLUS, MULTIPLY_TIMES>{semiring});
    }
    if (plus_times && type == TYPE_INT64) {
        return body(Ring<int64_t, MONOID_PLUS, MULTIPLY_TIMES>{semiring});
    }
    if (min_plus && type == TYPE_FP32) {
        return body(Ring<float, MONOID_MIN, MULTIPLY_PLUS>{semiring});
    }
    if (lor_land && type == TYPE_BOOL) {
        return body(Ring<bool, MONOID_LOR, MULTIPLY_LAND>{semiring});
    }
    return with_generic_ring(type, semiring, body);
}
