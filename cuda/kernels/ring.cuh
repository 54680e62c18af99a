// The ring that a kernel is compiled for: a monoid's sums, and a multiply's products. Every kernel
// makes it from the same parameters, so one launcher serves all rings, compiled in or not.
#pragma once

#include "cuda/kernels/warp.cuh"
#include "engine/algebra/ring.h"

constexpr int RING_ARGUMENTS = 16;

// All that a ring's code leaves open.
struct RingParameters {
    Monoid monoid;
    Multiply multiply;
    bool has_terminal; // These are for operators of one's own.
    RecordBytes identity;
    RecordBytes terminal;
    RecordBytes plus_arguments[RING_ARGUMENTS];
    RecordBytes times_arguments[RING_ARGUMENTS];
};

template <class T, class U> constexpr bool IS_SAME = false;
template <class T> constexpr bool IS_SAME<T, T> = true;

// Here and below, an operator that is left at its COUNT is read from the parameters.
template <Type TYPE, Monoid MONOID = MONOID_COUNT>
struct BuiltInSums : Ring<TYPE, TYPE, MONOID, MULTIPLY_FIRST> {
    __device__ explicit BuiltInSums(const RingParameters &parameters)
        : Ring<TYPE, TYPE, MONOID, MULTIPLY_FIRST>{semiring_of(parameters.monoid, MULTIPLY_FIRST)} {
    }
};

template <Type INPUT, Type OUTPUT, Multiply MULTIPLY = MULTIPLY_COUNT,
          bool READS_POSITIONS = Ring<INPUT, OUTPUT>::NEEDS_POSITIONS>
struct BuiltInProducts {
    using First = ValueOf<INPUT>;
    using Second = ValueOf<INPUT>;
    static constexpr bool IS_GENERIC = MULTIPLY == MULTIPLY_COUNT;
    static constexpr bool NEEDS_POSITIONS = READS_POSITIONS;

    Multiply multiply;

    __device__ explicit BuiltInProducts(const RingParameters &parameters)
        : multiply(parameters.multiply) {
    }

    __device__ ALWAYS_INLINE ValueOf<OUTPUT> times(First x, Second y, Position at) const {
        Ring<INPUT, OUTPUT, MONOID_PLUS, MULTIPLY> ring = {semiring_of(MONOID_PLUS, multiply)};
        return ring.template times<!IS_GENERIC>(x, y, at);
    }
};

template <class Sums, class Products> struct KernelRing : Sums {
    using Value = typename Sums::Value;
    using First = typename Products::First;
    using Second = typename Products::Second;
    static constexpr bool IS_GENERIC = Products::IS_GENERIC;
    static constexpr bool NEEDS_POSITIONS = Products::NEEDS_POSITIONS;

    Products products;

    __device__ explicit KernelRing(const RingParameters &parameters)
        : Sums(parameters), products(parameters) {
    }

    __device__ ALWAYS_INLINE Value times(First x, Second y, Position at = {}) const {
        return products.times(x, y, at);
    }
};

template <Type INPUT, Type OUTPUT, Monoid MONOID = MONOID_COUNT, Multiply MULTIPLY = MULTIPLY_COUNT>
using BuiltInRing =
    KernelRing<BuiltInSums<OUTPUT, MONOID>, BuiltInProducts<INPUT, OUTPUT, MULTIPLY>>;

// A kernel's first parameter. A ring points into it, which would otherwise make each thread copy
// it.
#define RING_PARAMETERS const __grid_constant__ RingParameters
