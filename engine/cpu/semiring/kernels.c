#include "engine/cpu/semiring/kernels.h"

#include "engine/algebra/arithmetic.h"
#include "engine/cpu/semiring/gather.h"
#include "engine/cpu/semiring/pull_row.h"

/* `lor` is hot for bool, and the others for numbers. The compiler drops the rest. */
#define IF_HOT(hot_monoid, hot_multiply, function, semiring, ...)                                  \
    if ((TYPE_CONSTANT == TYPE_BOOL) == ((hot_monoid) == MONOID_LOR) &&                            \
        (semiring).monoid == (hot_monoid) && (semiring).multiply == (hot_multiply)) {              \
        function((Semiring){hot_monoid, hot_multiply}, __VA_ARGS__);                               \
    } else

/* Calls function(semiring, ...), with the semiring as a constant if it is a hot one. */
#define SPECIALISE(function, semiring, ...)                                                        \
    HOT_SEMIRING_LIST(IF_HOT, function, semiring, __VA_ARGS__) {                                   \
        function(semiring, __VA_ARGS__);                                                           \
    }

#define T bool
#define TYPED(name) name##_bool
#define TYPE_CONSTANT TYPE_BOOL
#include "engine/cpu/semiring/typed.h"

#define T int32_t
#define TYPED(name) name##_int32
#define TYPE_CONSTANT TYPE_INT32
#include "engine/cpu/semiring/typed.h"

#define T int64_t
#define TYPED(name) name##_int64
#define TYPE_CONSTANT TYPE_INT64
#include "engine/cpu/semiring/typed.h"

#define T float
#define TYPED(name) name##_fp32
#define TYPE_CONSTANT TYPE_FP32
#include "engine/cpu/semiring/typed.h"

#define T double
#define TYPED(name) name##_fp64
#define TYPE_CONSTANT TYPE_FP64
#include "engine/cpu/semiring/typed.h"

const TypedKernels *kernels_for(Type type) {
    static const TypedKernels *const BY_TYPE[TYPE_COUNT] = {
        [TYPE_BOOL] = &KERNELS_bool, [TYPE_INT32] = &KERNELS_int32, [TYPE_INT64] = &KERNELS_int64,
        [TYPE_FP32] = &KERNELS_fp32, [TYPE_FP64] = &KERNELS_fp64,
    };
    return BY_TYPE[type];
}

static Values values_of(const View *view) {
    return view->values ? (Values){view->values, UINT64_MAX} : (Values){&view->iso_value.as, 0};
}

static bool is_all_ones(const View *view) {
    return !view->values && scalar_to_double(view->iso_value) == 1;
}

Arithmetic arithmetic_bind(Semiring semiring, const View *first, const View *second) {
    Arithmetic arithmetic = {.kernels = kernels_for(first->type),
                             .semiring = semiring,
                             .first = values_of(first),
                             .second = values_of(second),
                             .is_constant = !first->values && !second->values};
    arithmetic.identity = arithmetic.kernels->identity(semiring.monoid);
    if (arithmetic.is_constant) {
        arithmetic.constant =
            scalar_multiply(semiring.multiply, first->iso_value, second->iso_value);
        arithmetic.one_product_decides = semiring.monoid != MONOID_PLUS &&
                                         semiring.monoid != MONOID_TIMES &&
                                         semiring.monoid != MONOID_LXOR;
    } else if (semiring.multiply == MULTIPLY_TIMES && is_all_ones(first)) {
        arithmetic.semiring.multiply = MULTIPLY_SECOND;
    } else if (semiring.multiply == MULTIPLY_TIMES && is_all_ones(second)) {
        arithmetic.semiring.multiply = MULTIPLY_FIRST;
    }
    return arithmetic;
}
