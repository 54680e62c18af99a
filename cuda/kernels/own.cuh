// The parts of a ring that only kernels made at run time have. `Code` is a printed Function: its
// types X, Y and Output, and `evaluate`.
#pragma once

#include "cuda/kernels/ring.cuh"
#include "engine/algebra/functions.h"

template <class T> __device__ T from_bytes(const RecordBytes &bytes) {
    T value;
    memcpy(&value, &bytes, sizeof value);
    return value;
}

// It has the members of Ring that are about sums.
template <class Code> struct OwnSums {
    using Value = typename Code::Output;
    static constexpr bool HAS_ATOMIC = sizeof(Value) <= MAX_ATOMIC_BYTES;

    const RingParameters *parameters;

    __device__ explicit OwnSums(const RingParameters &of_kernel) : parameters(&of_kernel) {
    }

    __device__ Monoid monoid() const {
        return MONOID_OWN;
    }

    __device__ ALWAYS_INLINE Value plus(Value x, Value y) const {
        return Code::evaluate(x, y, {}, parameters->plus_arguments);
    }

    __device__ ALWAYS_INLINE Value operator()(Value x, Value y) const {
        return plus(x, y);
    }

    __device__ Value zero() const {
        return from_bytes<Value>(parameters->identity);
    }

    __device__ bool is_terminal(Value sum) const {
        Value terminal = from_bytes<Value>(parameters->terminal);
        if constexpr (IS_SAME<Value, RecordBytes>) {
            return parameters->has_terminal && sum.words[0] == terminal.words[0] &&
                   sum.words[1] == terminal.words[1];
        } else {
            return parameters->has_terminal && is_equal(sum, terminal);
        }
    }

    __device__ bool loses_bits() const {
        return false;
    }

    __device__ ALWAYS_INLINE void accumulate(Value &sum, Value &, Value term) const {
        sum = plus(sum, term);
    }

    __device__ Value repeat(Value value, uint64_t count) const {
        Value sum = zero();
        for (; count > 0; count /= 2) {
            sum = count % 2 ? plus(sum, value) : sum;
            value = plus(value, value);
        }
        return sum;
    }
};

template <Type FIRST, Type SECOND, Type OUTPUT, class Code, bool IS_FLIPPED, bool READS_POSITIONS>
struct OwnProducts {
    using First = ValueOf<FIRST>;
    using Second = ValueOf<SECOND>;
    using Value = ValueOf<OUTPUT>;
    static constexpr bool IS_GENERIC = false;
    static constexpr bool NEEDS_POSITIONS = READS_POSITIONS;

    const RecordBytes *arguments;

    __device__ explicit OwnProducts(const RingParameters &parameters)
        : arguments(parameters.times_arguments) {
    }

    __device__ ALWAYS_INLINE Value times(First x, Second y, Position at) const {
        typename Code::Output product;
        if constexpr (IS_FLIPPED) {
            product = Code::evaluate(y, x, {at.j, at.k, at.i}, arguments);
        } else {
            product = Code::evaluate(x, y, at, arguments);
        }
        if constexpr (IS_SAME<Value, typename Code::Output>) {
            return product;
        } else {
            return convert<Value>(product);
        }
    }
};

// `first` and `second`, the only built-in multiplies that records have.
template <Multiply MULTIPLY> struct RecordProducts {
    using First = RecordBytes;
    using Second = RecordBytes;
    static constexpr bool IS_GENERIC = false;
    static constexpr bool NEEDS_POSITIONS = false;

    __device__ explicit RecordProducts(const RingParameters &) {
    }

    __device__ RecordBytes times(RecordBytes x, RecordBytes y, Position) const {
        return MULTIPLY == MULTIPLY_FIRST ? x : y;
    }
};
