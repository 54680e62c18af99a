// C++: the functions that operators' expressions are written in, for the C type of each Type.
#pragma once

extern "C" {
#include "engine/algebra/type.h"
}

template <Type TYPE> struct TypeRow;

#define TYPE_ROW(constant, name, c_type, member, kind, numpy)                                      \
    template <> struct TypeRow<constant> {                                                         \
        using Value = c_type;                                                                      \
        static constexpr TypeKind KIND = kind;                                                     \
    };                                                                                             \
    template <> struct ValueRow<c_type> : TypeRow<constant> {                                      \
        static constexpr Type TYPE = constant;                                                     \
    };
template <class T> struct ValueRow;
TYPE_LIST(TYPE_ROW)
#undef TYPE_ROW

template <Type TYPE> using ValueOf = typename TypeRow<TYPE>::Value;
template <class T> constexpr bool IS_FLOAT = ValueRow<T>::KIND == TYPE_KIND_FLOAT;
template <class T> constexpr bool IS_COMPLEX = ValueRow<T>::KIND == TYPE_KIND_COMPLEX;

template <class T> HOST_DEVICE Scalar to_scalar(T value) {
    Scalar scalar = scalar_zero(ValueRow<T>::TYPE);
    memcpy(&scalar.as, &value, sizeof value);
    return scalar;
}

template <class T> HOST_DEVICE T from_scalar(const Scalar &scalar) {
    T value;
    memcpy(&value, &scalar.as, sizeof value);
    return value;
}

template <class T> HOST_DEVICE bool is_true(T x) {
    return x != 0;
}

PORTABLE bool is_true(Complex x) {
    return x.re != 0 || x.im != 0;
}

template <class T> HOST_DEVICE T real_part(T x) {
    return x;
}

PORTABLE double real_part(Complex x) {
    return x.re;
}

template <class T> HOST_DEVICE Complex as_complex(T x) {
    return {static_cast<double>(x), 0};
}

PORTABLE Complex as_complex(Complex x) {
    return x;
}

// An expression's result, as a ring's output.
template <class To, class From> HOST_DEVICE To convert(From x) {
    if constexpr (ValueRow<To>::KIND == TYPE_KIND_BOOL) {
        return is_true(x);
    } else if constexpr (IS_COMPLEX<To>) {
        return as_complex(x);
    } else {
        return static_cast<To>(real_part(x));
    }
}

// Integers are worked on unsigned, so that they wrap. A bool's arithmetic is an integer's, cast
// back: plus is or, times is and, minus is xor.
template <class T> HOST_DEVICE auto wrapping(T x) {
    if constexpr (IS_FLOAT<T>) {
        return x;
    } else if constexpr (sizeof(T) == sizeof(uint64_t)) {
        return static_cast<uint64_t>(x);
    } else {
        return static_cast<uint32_t>(x);
    }
}

template <class T> HOST_DEVICE T sum_of(T x, T y) {
    return convert<T>(wrapping(x) + wrapping(y));
}

template <class T> HOST_DEVICE T difference_of(T x, T y) {
    return convert<T>(wrapping(x) - wrapping(y));
}

template <class T> HOST_DEVICE T product_of(T x, T y) {
    return convert<T>(wrapping(x) * wrapping(y));
}

PORTABLE Complex sum_of(Complex x, Complex y) {
    return {x.re + y.re, x.im + y.im};
}

PORTABLE Complex difference_of(Complex x, Complex y) {
    return {x.re - y.re, x.im - y.im};
}

PORTABLE Complex product_of(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

template <class T> HOST_DEVICE bool is_equal(T x, T y) {
    return x == y;
}

template <class T> HOST_DEVICE bool is_less(T x, T y) {
    return x < y;
}

PORTABLE bool is_equal(Complex x, Complex y) {
    return x.re == y.re && x.im == y.im;
}

// No job may ask for the order of complex numbers. This one lets `any` choose among them.
PORTABLE bool is_less(Complex x, Complex y) {
    return x.re < y.re || (x.re == y.re && x.im < y.im);
}

template <class T> HOST_DEVICE bool is_nan(T x) {
    return !is_equal(x, x);
}

template <class T> HOST_DEVICE bool is_finite(T x) {
    return !is_nan(difference_of(x, x));
}

// Both pass over NaN. A GPU does that in one instruction.
template <class T> HOST_DEVICE T lesser_of(T x, T y) {
#ifdef __CUDA_ARCH__
    if constexpr (IS_FLOAT<T>) {
        return fmin(x, y);
    } else
#endif
    {
        return is_less(y, x) || is_nan(x) ? y : x;
    }
}

template <class T> HOST_DEVICE T greater_of(T x, T y) {
#ifdef __CUDA_ARCH__
    if constexpr (IS_FLOAT<T>) {
        return fmax(x, y);
    } else
#endif
    {
        return is_less(x, y) || is_nan(x) ? y : x;
    }
}

// Whether the exact result leaves int64. No other type is ever checked.
template <class T> HOST_DEVICE bool sum_wraps(T, T) {
    return false;
}

template <class T> HOST_DEVICE bool difference_wraps(T, T) {
    return false;
}

template <class T> HOST_DEVICE bool product_wraps(T, T) {
    return false;
}

PORTABLE bool sum_wraps(int64_t x, int64_t y) {
    return static_cast<__int128>(x) + y != sum_of(x, y);
}

PORTABLE bool difference_wraps(int64_t x, int64_t y) {
    return static_cast<__int128>(x) - y != difference_of(x, y);
}

PORTABLE bool product_wraps(int64_t x, int64_t y) {
    return static_cast<__int128>(x) * y != product_of(x, y);
}

template <class T> HOST_DEVICE T highest_value() {
    if constexpr (IS_FLOAT<T> || IS_COMPLEX<T>) {
        return convert<T>(NAN);
    } else {
        return convert<T>(sizeof(T) == sizeof(int64_t) ? INT64_MAX : INT32_MAX);
    }
}

template <class T> HOST_DEVICE T lowest_value() {
    if constexpr (ValueRow<T>::KIND == TYPE_KIND_INTEGER) {
        return -highest_value<T>() - 1;
    } else {
        return ValueRow<T>::KIND == TYPE_KIND_BOOL ? T{} : highest_value<T>();
    }
}
