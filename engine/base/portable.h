/* What a header needs in order to compile as C, as C++, under nvcc and under NVRTC. */
#pragma once

#ifdef __CUDACC_RTC__
/* NVRTC has no standard library. It knows size_t, memcpy and the mathematical functions itself. */
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 9223372036854775807LL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ULL
#define UINT32_MAX 4294967295U
#define UINT16_MAX 65535
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#endif

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#define DEVICE __device__
#else
#define HOST_DEVICE
#define DEVICE
#endif

#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

/* Marks a header function that both back ends compile, so that they cannot disagree. */
#define PORTABLE static inline HOST_DEVICE

/* ALWAYS_INLINE is for a function whose callers pass constants, so that each gets a copy made for
 * them. FLATTEN inlines all that a function calls. Under ASan either takes minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define ALWAYS_INLINE inline
#define FLATTEN
#else
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define FLATTEN __attribute__((flatten))
#endif

/* For a long function that a switch in an unrolled loop would otherwise copy many times. */
#define NEVER_INLINE __attribute__((noinline))

/* Calls `function` with the variable's address when the variable leaves scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
