/* CUDA's qualifiers, vector types and built-in variables. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <type_traits>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

/* An OS thread runs one block at a time, so what is the thread's is the block's. */
#define __shared__ thread_local

#define SIM_VECTOR_TYPES(NAME, T)                                                                  \
    struct alignas(2 * sizeof(T)) NAME##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) NAME##4 {                                   \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline NAME##2 make_##NAME##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }                                                                                              \
    inline NAME##4 make_##NAME##4(T x, T y, T z, T w) {                                            \
        return {x, y, z, w};                                                                       \
    }

SIM_VECTOR_TYPES(char, signed char)
SIM_VECTOR_TYPES(uchar, unsigned char)
SIM_VECTOR_TYPES(short, short)
SIM_VECTOR_TYPES(ushort, unsigned short)
SIM_VECTOR_TYPES(int, int)
SIM_VECTOR_TYPES(uint, unsigned)
SIM_VECTOR_TYPES(longlong, long long)
SIM_VECTOR_TYPES(ulonglong, unsigned long long)
SIM_VECTOR_TYPES(float, float)
SIM_VECTOR_TYPES(double, double)

struct uint3 {
    unsigned x, y, z;
};

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {
    }
};

extern __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace sim {

/* Keeps a template to the overloads that CUDA has, so that what compiles here compiles there. */
template <class T, class... Allowed>
using OneOf = std::enable_if_t<(std::is_same_v<T, Allowed> || ...), T>;

/* What fresh memory and undefined results hold: large as an index, and not a small float. */
constexpr unsigned char GARBAGE_BYTE = 0x7b;

/* Reports a misuse of CUDA, and aborts. */
[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

} // namespace sim
