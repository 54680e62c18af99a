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
template <class T> constexpr bool IS_INTEGER = ValueRow<T>::KIND == TYPE_KIND_INTEGER;
template <class T> constexpr bool IS_BOOL = ValueRow<T>::KIND == TYPE_KIND_BOOL;

template <class T> HOST_DEVICE constexpr bool is_signed_integer() {
    if constexpr (IS_INTEGER<T>) {
        return static_cast<T>(-1) < static_cast<T>(1);
    } else {
        return false;
    }
}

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
    if constexpr (IS_COMPLEX<T>) {
        return x.re != 0 || x.im != 0;
    } else {
        return x != 0;
    }
}

template <class T> HOST_DEVICE auto real_part(T x) {
    if constexpr (IS_COMPLEX<T>) {
        return x.re;
    } else {
        return x;
    }
}

// As scalar_cast does.
template <class To, class From> HOST_DEVICE To convert(From x) {
    if constexpr (IS_BOOL<To>) {
        return is_true(x);
    } else if constexpr (IS_COMPLEX<To>) {
        To z = {static_cast<decltype(z.re)>(real_part(x)), 0};
        if constexpr (IS_COMPLEX<From>) {
            z.im = static_cast<decltype(z.im)>(x.im);
        }
        return z;
    } else if constexpr (IS_INTEGER<To> && (IS_FLOAT<From> || IS_COMPLEX<From>)) {
        return static_cast<To>(saturate_to(ValueRow<To>::TYPE, real_part(x)));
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
    if constexpr (IS_COMPLEX<T>) {
        return {x.re + y.re, x.im + y.im};
    } else {
        return convert<T>(wrapping(x) + wrapping(y));
    }
}

template <class T> HOST_DEVICE T difference_of(T x, T y) {
    if constexpr (IS_COMPLEX<T>) {
        return {x.re - y.re, x.im - y.im};
    } else {
        return convert<T>(wrapping(x) - wrapping(y));
    }
}

template <class T> HOST_DEVICE T product_of(T x, T y) {
    if constexpr (IS_COMPLEX<T>) {
        return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    } else {
        return convert<T>(wrapping(x) * wrapping(y));
    }
}

template <class T> HOST_DEVICE bool is_equal(T x, T y) {
    if constexpr (IS_COMPLEX<T>) {
        return x.re == y.re && x.im == y.im;
    } else {
        return x == y;
    }
}

// No job may ask for the order of complex numbers. This one lets `any` choose among them.
template <class T> HOST_DEVICE bool is_less(T x, T y) {
    if constexpr (IS_COMPLEX<T>) {
        return x.re < y.re || (x.re == y.re && x.im < y.im);
    } else {
        return x < y;
    }
}

template <class T> HOST_DEVICE bool is_nan(T x) {
    return !is_equal(x, x);
}

template <class T> HOST_DEVICE bool is_finite(T x) {
    return !is_nan(difference_of(x, x));
}

// Both pass over NaN. A GPU does that in one instruction, and a CPU with no branch on the order.
template <class T> HOST_DEVICE T lesser_of(T x, T y) {
#ifdef __CUDA_ARCH__
    if constexpr (IS_FLOAT<T>) {
        return fmin(x, y);
    } else
#endif
    {
        T lesser = is_less(y, x) ? y : x;
        return is_nan(x) ? y : lesser;
    }
}

template <class T> HOST_DEVICE T greater_of(T x, T y) {
#ifdef __CUDA_ARCH__
    if constexpr (IS_FLOAT<T>) {
        return fmax(x, y);
    } else
#endif
    {
        T greater = is_less(x, y) ? y : x;
        return is_nan(x) ? y : greater;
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
        return convert<T>(UINT64_MAX >> (64 - 8 * sizeof(T) + is_signed_integer<T>()));
    }
}

template <class T> HOST_DEVICE T lowest_value() {
    if constexpr (is_signed_integer<T>()) {
        return static_cast<T>(-highest_value<T>() - 1);
    } else {
        return IS_FLOAT<T> || IS_COMPLEX<T> ? highest_value<T>() : T{};
    }
}

// Bitwise operators are for integers. A job that asks them of another type is refused.
template <class T> HOST_DEVICE auto bits_of(T x) {
    if constexpr (IS_INTEGER<T> || IS_BOOL<T>) {
        return wrapping(x);
    } else {
        return uint32_t{0};
    }
}

template <class T> HOST_DEVICE T from_bits(uint64_t bits) {
    return convert<T>(IS_BOOL<T> ? bits & 1 : bits);
}

// Left by y, or right by -y with the sign kept. As in SuiteSparse, y is read as an int8.
template <class T> HOST_DEVICE T shift_of(T x, T y) {
    constexpr int WIDTH = 8 * sizeof(T);
    int places = static_cast<int8_t>(bits_of(y)); // NOLINT(*-signed-char-misuse,cert-str34-c)
    if constexpr (!IS_INTEGER<T>) {
        return places == 0 ? x : T{};
    } else if (places >= 0) {
        return places < WIDTH ? convert<T>(wrapping(x) << places) : T{};
    } else if (-places < WIDTH) {
        return static_cast<T>(x >> -places);
    } else {
        return static_cast<T>(is_less(x, T{}) ? -1 : 0);
    }
}

// Smith's method, which does not overflow on the way.
PORTABLE Complex complex_quotient(Complex x, Complex y) {
    if (y.im == 0) {
        return {x.re / y.re, x.im / y.re};
    }
    if (fabs(y.re) >= fabs(y.im)) {
        double ratio = y.im / y.re;
        double scale = y.re + ratio * y.im;
        return {(x.re + x.im * ratio) / scale, (x.im - x.re * ratio) / scale};
    }
    double ratio = y.re / y.im;
    double scale = y.im + ratio * y.re;
    return {(x.re * ratio + x.im) / scale, (x.im * ratio - x.re) / scale};
}

// As in SuiteSparse, an integer over zero saturates, and 0 / 0 is 0.
template <class T> HOST_DEVICE T quotient_of(T x, T y) {
    if constexpr (IS_COMPLEX<T>) {
        return convert<T>(complex_quotient(convert<Complex>(x), convert<Complex>(y)));
    } else if constexpr (IS_FLOAT<T>) {
        return x / y;
    } else if (y == 0) {
        return x == 0 ? x : is_less(x, y) ? lowest_value<T>() : highest_value<T>();
    } else if (is_signed_integer<T>() && y == static_cast<T>(-1)) {
        return difference_of(T{}, x);
    } else {
        return convert<T>(x / y);
    }
}

PORTABLE Complex complex_exp(Complex x) {
    double size = exp(x.re);
    if (size == 0 || x.im == 0) { // Zero has no angle, so one that is not finite does no harm.
        return {size, 0};
    }
    return {size * cos(x.im), size * sin(x.im)};
}

PORTABLE Complex complex_log(Complex x) {
    return {log(hypot(x.re, x.im)), atan2(x.im, x.re)};
}

// A GPU's pow may fall just short of a whole number, which a cast would then cut to the one below.
PORTABLE double power_of_integers(double x, double y) {
    double estimate = pow(x, y);
    if (fabs(x) <= 1) {
        return rint(estimate);
    }
    if (y < 0 || fabs(estimate) >= 0x1.fffffffp63) {
        return estimate;
    }
    uint64_t magnitude = 1;
    for (int factors = static_cast<int>(y); factors > 0; factors--) {
        magnitude *= static_cast<uint64_t>(fabs(x));
    }
    return copysign(static_cast<double>(magnitude), estimate);
}

// As in SuiteSparse, it is worked out in fp64, and NaN to any power is NaN.
template <class T> HOST_DEVICE T power_of(T x, T y) {
    if (is_nan(x) || is_nan(y)) {
        return is_nan(x) ? x : y;
    }
    if constexpr (IS_COMPLEX<T>) {
        bool is_real = x.im == 0 && y.im == 0 && (x.re >= 0 || y.re == trunc(y.re));
        if (!is_real && is_true(y)) {
            Complex exponent = product_of(convert<Complex>(y), complex_log(convert<Complex>(x)));
            return convert<T>(complex_exp(exponent));
        }
    }
    double base = convert<double>(x);
    double exponent = convert<double>(y);
#ifdef __CUDA_ARCH__
    if (base == trunc(base) && exponent == trunc(exponent) && (IS_INTEGER<T> || exponent >= 0)) {
        return convert<T>(power_of_integers(base, exponent));
    }
#endif
    return convert<T>(pow(base, exponent));
}

// One copy of each of these serves all of a generic kernel's unrolled loops.
template <class T> NEVER_INLINE HOST_DEVICE T outlined_quotient_of(T x, T y) {
    return quotient_of(x, y);
}

template <class T> NEVER_INLINE HOST_DEVICE T outlined_power_of(T x, T y) {
    return power_of(x, y);
}
