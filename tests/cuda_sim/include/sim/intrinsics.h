/* Device functions that involve no other thread. */
#pragma once

#include <math.h>
#include <string.h>
#include <time.h>

#include "sim/language.h"

#define SIM_MIN_MAX(RESULT, A, B)                                                                  \
    inline RESULT min(A a, B b) {                                                                  \
        return (RESULT)b < (RESULT)a ? (RESULT)b : (RESULT)a;                                      \
    }                                                                                              \
    inline RESULT max(A a, B b) {                                                                  \
        return (RESULT)b > (RESULT)a ? (RESULT)b : (RESULT)a;                                      \
    }

#define SIM_INTEGER_MIN_MAX(T)                                                                     \
    SIM_MIN_MAX(T, T, T)                                                                           \
    SIM_MIN_MAX(unsigned T, unsigned T, unsigned T)                                                \
    SIM_MIN_MAX(unsigned T, T, unsigned T)                                                         \
    SIM_MIN_MAX(unsigned T, unsigned T, T)

SIM_INTEGER_MIN_MAX(int)
SIM_INTEGER_MIN_MAX(long)
SIM_INTEGER_MIN_MAX(long long)

inline float min(float a, float b) {
    return fminf(a, b);
}

inline float max(float a, float b) {
    return fmaxf(a, b);
}

inline double min(double a, double b) {
    return fmin(a, b);
}

inline double max(double a, double b) {
    return fmax(a, b);
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline int __popcll(unsigned long long bits) {
    return __builtin_popcountll(bits);
}

inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

inline int __ffsll(long long bits) {
    return __builtin_ffsll(bits);
}

inline int __clz(int bits) {
    return bits == 0 ? 32 : __builtin_clz(bits);
}

inline int __clzll(long long bits) {
    return bits == 0 ? 64 : __builtin_clzll(bits);
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return (uint64_t)a * b >> 32;
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}

namespace sim {

template <class T>
using Cacheable = OneOf<T, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                        long, unsigned long, long long, unsigned long long, float, double, char2,
                        char4, uchar2, uchar4, short2, short4, ushort2, ushort4, int2, int4, uint2,
                        uint4, longlong2, ulonglong2, float2, float4, double2>;

} // namespace sim

template <class T> sim::Cacheable<T> __ldg(const T *address) {
    return *address;
}

template <class T> sim::Cacheable<T> __ldcs(const T *address) {
    return *address;
}

/* It reads what other blocks wrote, so the compiler may not reuse an earlier read. */
template <class T> sim::Cacheable<T> __ldcg(const T *address) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return *address;
}

template <class T> void __stcs(T *address, sim::Cacheable<T> value) {
    *address = value;
}

template <class T> void __stcg(T *address, sim::Cacheable<T> value) {
    *address = value;
}

#define SIM_BIT_CAST(NAME, FROM, TO)                                                               \
    inline TO NAME(FROM value) {                                                                   \
        return __builtin_bit_cast(TO, value);                                                      \
    }

SIM_BIT_CAST(__float_as_int, float, int)
SIM_BIT_CAST(__float_as_uint, float, unsigned)
SIM_BIT_CAST(__int_as_float, int, float)
SIM_BIT_CAST(__uint_as_float, unsigned, float)
SIM_BIT_CAST(__double_as_longlong, double, long long)
SIM_BIT_CAST(__longlong_as_double, long long, double)

/* A cycle is a nanosecond. */
inline long long clock64() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

inline void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

inline void __threadfence_block() {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
