// Built-in operators over whole arrays of values, each one pass at the speed of memory.
#include <parallel/loops.h>

#include "engine/algebra/functions.h"

extern "C" {
#include "engine/ops/slots_steps.h"
}

namespace {

// Each thread loads the operands of several slots before it computes any.
template <class Pass> bool stream_slots(Run *run, uint64_t slots, Pass pass) {
    uint64_t stride = divide_up(slots, LOADS_IN_FLIGHT);
    return for_each(run, stride, [=] DEVICE(uint64_t first) {
        decltype(pass.fetch(first)) operands[LOADS_IN_FLIGHT];
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            operands[i] = pass.fetch(i == 0 ? first : min_u64(first + i * stride, slots - 1));
        }
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (i == 0 || first + i * stride < slots) {
                pass.store(first + i * stride, operands[i]);
            }
        }
    });
}

template <class R, class T = typename R::Value> struct BinaryPass {
    struct Operands {
        T x;
        T y;
    };

    R ring;
    Values<T> a;
    Values<T> b;
    void *out;
    bool gives_bool;

    DEVICE ALWAYS_INLINE Operands fetch(uint64_t slot) const {
        return {a[slot], b[slot]};
    }

    DEVICE ALWAYS_INLINE void store(uint64_t slot, Operands operands) const {
        T value = ring.times(operands.x, operands.y);
        if (R::IS_GENERIC && gives_bool) {
            static_cast<bool *>(out)[slot] = is_true(value);
        } else {
            static_cast<T *>(out)[slot] = value;
        }
    }
};

template <Type TYPE, Multiply FIXED>
bool multiply_by(Run *run, const View &a, const View &b, Multiply multiply, void *out) {
    using R = Ring<TYPE, TYPE, MONOID_PLUS, FIXED>;
    using T = typename R::Value;
    return stream_slots(run, a.slots,
                        BinaryPass<R>{R{semiring_of(MONOID_PLUS, multiply)}, Values<T>(a),
                                      Values<T>(b), out, multiply_is_comparison(multiply)});
}

// The usual operators of the usual types have loops with no switch in them.
template <Type TYPE>
bool multiply_in(Run *run, const View &a, const View &b, Multiply multiply, void *out) {
    if constexpr (TYPE == TYPE_INT32 || TYPE == TYPE_INT64 || TYPE == TYPE_FP32 ||
                  TYPE == TYPE_FP64) {
#define TRY_OPERATOR(constant)                                                                     \
    if (multiply == (constant)) {                                                                  \
        return multiply_by<TYPE, constant>(run, a, b, multiply, out);                              \
    }
        TRY_OPERATOR(MULTIPLY_TIMES)
        TRY_OPERATOR(MULTIPLY_PLUS)
        TRY_OPERATOR(MULTIPLY_MINUS)
        TRY_OPERATOR(MULTIPLY_MIN)
        TRY_OPERATOR(MULTIPLY_MAX)
#undef TRY_OPERATOR
    }
    return multiply_by<TYPE, MULTIPLY_COUNT>(run, a, b, multiply, out);
}

template <class T> struct UnaryPass {
    Unary unary;
    const T *in;
    T *out;

    DEVICE ALWAYS_INLINE T fetch(uint64_t slot) const {
        return in[slot];
    }

    DEVICE ALWAYS_INLINE void store(uint64_t slot, T x) const {
        out[slot] = apply_unary(unary, x);
    }
};

template <class T> bool apply_in(Run *run, const View &view, Unary unary, void *out) {
    return stream_slots(
        run, view.slots,
        UnaryPass<T>{unary, static_cast<const T *>(view.values), static_cast<T *>(out)});
}

} // namespace

bool STEP(multiply_values)(Run *run, Matrix *a, Matrix *b, Multiply multiply, void *values) {
#define MULTIPLY_IN(constant, name, c_type, member, kind, numpy) multiply_in<constant>,
    constexpr decltype(&multiply_in<TYPE_BOOL>) LOOPS[] = {NUMBER_TYPE_LIST(MULTIPLY_IN)};
#undef MULTIPLY_IN
    return LOOPS[a->type](run, view_of(run, a, READ_VALUES), view_of(run, b, READ_VALUES), multiply,
                          values);
}

bool STEP(apply_to_values)(Run *run, Matrix *matrix, Unary unary, void *values) {
#define APPLY_IN(constant, name, c_type, member, kind, numpy) apply_in<c_type>,
    constexpr decltype(&apply_in<bool>) LOOPS[] = {NUMBER_TYPE_LIST(APPLY_IN)};
#undef APPLY_IN
    return LOOPS[matrix->type](run, view_of(run, matrix, READ_VALUES), unary, values);
}
