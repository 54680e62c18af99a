// C++: the operators of unary.h and the rest of what an expression's code calls, for the C type of
// each Type. It compiles under NVRTC.
#pragma once

#include "engine/algebra/values.h"

extern "C" {
#include "engine/algebra/unary.h"
}

template <class T> HOST_DEVICE T negation_of(T x) {
    if constexpr (IS_COMPLEX<T>) {
        return {-x.re, -x.im};
    } else if constexpr (IS_FLOAT<T>) {
        return -x;
    } else {
        return difference_of(T{}, x);
    }
}

template <class T> HOST_DEVICE auto magnitude_of(T x) {
    if constexpr (IS_COMPLEX<T>) {
        return hypot(x.re, x.im);
    } else if constexpr (IS_FLOAT<T>) {
        return fabs(x);
    } else {
        return is_less(x, T{}) ? negation_of(x) : x;
    }
}

template <class T> HOST_DEVICE T ones_of(T x) {
    uint64_t bits = bits_of(x) & UINT64_MAX >> (sizeof(T) < 8 ? 64 - 8 * sizeof(T) : 0);
#ifdef __CUDA_ARCH__
    return convert<T>(__popcll(bits));
#else
    return convert<T>(__builtin_popcountll(bits));
#endif
}

// An integer is whole already, and a complex number is rounded part by part.
#define DEFINE_ROUNDING(name, function)                                                            \
    template <class T> HOST_DEVICE T name(T x) {                                                   \
        if constexpr (IS_COMPLEX<T>) {                                                             \
            return {function(x.re), function(x.im)};                                               \
        } else if constexpr (IS_FLOAT<T>) {                                                        \
            return function(x);                                                                    \
        } else {                                                                                   \
            return x;                                                                              \
        }                                                                                          \
    }
DEFINE_ROUNDING(floor_of, floor)
DEFINE_ROUNDING(ceiling_of, ceil)
DEFINE_ROUNDING(rounded, round)
#undef DEFINE_ROUNDING

PORTABLE Complex complex_root(Complex x) {
    double larger = sqrt((hypot(x.re, x.im) + fabs(x.re)) / 2);
    double smaller = larger == 0 ? 0 : fabs(x.im) / (2 * larger);
    return x.re >= 0 ? Complex{larger, copysign(smaller, x.im)}
                     : Complex{smaller, copysign(larger, x.im)};
}

PORTABLE Complex complex_log1p(Complex x) {
    return x.im == 0 && x.re >= -1 ? Complex{log1p(x.re), x.im} : complex_log({1 + x.re, x.im});
}

PORTABLE Complex complex_tanh(Complex x) {
    double real = tanh(x.re);
    double imaginary = tan(x.im);
    return complex_quotient({real, imaginary}, {1, real * imaginary});
}

// An integer goes by way of fp64.
#define DEFINE_FUNCTION(name, of_real, of_complex)                                                 \
    template <class T> HOST_DEVICE T name(T x) {                                                   \
        if constexpr (IS_COMPLEX<T>) {                                                             \
            return convert<T>(of_complex(convert<Complex>(x)));                                    \
        } else if constexpr (IS_FLOAT<T>) {                                                        \
            return of_real(x);                                                                     \
        } else {                                                                                   \
            return convert<T>(of_real(convert<double>(x)));                                        \
        }                                                                                          \
    }
DEFINE_FUNCTION(root_of, sqrt, complex_root)
DEFINE_FUNCTION(exp_of, exp, complex_exp)
DEFINE_FUNCTION(log_of, log, complex_log)
DEFINE_FUNCTION(log1p_of, log1p, complex_log1p)
DEFINE_FUNCTION(tanh_of, tanh, complex_tanh)
#undef DEFINE_FUNCTION

// The result is cast to the operand's type, which holds it exactly.
template <class T> HOST_DEVICE ALWAYS_INLINE T apply_unary(Unary unary, T x) {
    switch (unary) {
#define UNARY_CASE(constant, name, expression, gives)                                              \
    case constant:                                                                                 \
        return convert<T>(expression);
        UNARY_LIST(UNARY_CASE)
#undef UNARY_CASE
    case UNARY_COUNT:
        break;
    }
    __builtin_unreachable();
}

// With the sign of x, as in C. An integer's remainder by zero is zero.
template <class T> HOST_DEVICE T remainder_of(T x, T y) {
    if constexpr (IS_FLOAT<T>) {
        return fmod(x, y);
    } else {
        bool divides_all = y == 0 || (is_signed_integer<T>() && y == static_cast<T>(-1));
        return divides_all ? T{} : static_cast<T>(x % y);
    }
}

// A count past any type's width shifts out as much as that width does.
PORTABLE int64_t shift_count(int64_t places) {
    return places < -64 ? -64 : places > 64 ? 64 : places;
}

// SplitMix64's finaliser.
PORTABLE uint64_t scrambled(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

// The nth of a seed's numbers in [0, 1). It has no more bits than T holds, so never rounds to 1.
template <class T> HOST_DEVICE T random_of(int64_t seed, int64_t n) {
    constexpr uint64_t STEP = 0x9e3779b97f4a7c15ULL;
    constexpr int DIGITS = sizeof(T) == sizeof(float) ? 24 : 53;
    uint64_t bits = scrambled(scrambled(wrapping(seed) + STEP) + (wrapping(n) + 1) * STEP);
    return static_cast<T>(static_cast<int64_t>(bits >> (64 - DIGITS))) / (1LL << DIGITS);
}

template <class T> HOST_DEVICE T field_of(const RecordBytes &record, uint32_t offset) {
    T value;
    memcpy(&value, reinterpret_cast<const char *>(&record) + offset, sizeof value);
    return value;
}

template <class T>
HOST_DEVICE RecordBytes with_field(RecordBytes record, uint32_t offset, T value) {
    memcpy(reinterpret_cast<char *>(&record) + offset, &value, sizeof value);
    return record;
}
