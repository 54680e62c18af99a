// A batch of products, by any multiply.
#include <utility>

#include "engine/algebra/ring.h"
#include "engine/cpu/semiring/batch.h"

template <class R>
static void multiply_each(R ring, FunctionInputs factors, uint32_t count, void *out) {
    const auto *xs = static_cast<const typename R::Input *>(factors.arrays[INPUT_X]);
    const auto *ys = static_cast<const typename R::Input *>(factors.arrays[INPUT_Y]);
#pragma omp simd if (!R::IS_GENERIC)
    for (uint32_t i = 0; i < count; i++) {
        static_cast<typename R::Value *>(out)[i] = ring.times(xs[i], ys[i]);
    }
}

// For a multiply that reads both operands. The products have their type.
static void multiply_numbers(const Semiring &semiring, Type type, FunctionInputs factors,
                             uint32_t count, void *products) {
    with_ring_of_type(type, semiring, [&](auto ring) {
        constexpr Type TYPE = ValueRow<typename decltype(ring)::Value>::TYPE;
        if (semiring.multiply == MULTIPLY_TIMES) {
            multiply_each(Ring<TYPE, TYPE, MONOID_PLUS, MULTIPLY_TIMES>{}, factors, count,
                          products);
        } else if (semiring.multiply == MULTIPLY_PLUS) {
            multiply_each(Ring<TYPE, TYPE, MONOID_PLUS, MULTIPLY_PLUS>{}, factors, count, products);
        } else {
            multiply_each(ring, factors, count, products);
        }
    });
}

static void multiply_positions(const Semiring &semiring, const uint32_t *positions, uint32_t count,
                               void *products) {
    int64_t first = Ring<TYPE_BOOL, TYPE_INT64>{semiring}.times(false, false, {0, 0, 0});
    for (uint32_t i = 0; i < count; i++) {
        static_cast<int64_t *>(products)[i] = first + positions[i];
    }
}

static void multiply_own(const Semiring &semiring, FunctionInputs factors, uint32_t count,
                         void *products) {
    if (semiring.is_flipped) {
        std::swap(factors.arrays[INPUT_X], factors.arrays[INPUT_Y]);
        std::swap(factors.arrays[INPUT_I], factors.arrays[INPUT_J]);
    }
    function_run(semiring.own_multiply, &factors, count, products);
}

void batch_multiply(const Signature &signature, FunctionInputs factors, uint32_t count,
                    void *products) {
    const Semiring &semiring = signature.semiring;
    MultiplyTraits traits = multiply_traits(semiring.multiply);
    Type type = traits.gives == GIVES_OWN        ? semiring.own_multiply->output.type
                : traits.gives == GIVES_POSITION ? TYPE_INT64
                : traits.reads == READS_Y        ? signature.second
                                                 : signature.first;
    ValueBatch uncast;
    void *results = type == signature.output ? products : &uncast;
    if (traits.gives == GIVES_OWN) {
        multiply_own(semiring, factors, count, results);
    } else if (traits.reads == READS_BOTH) {
        multiply_numbers(semiring, type, factors, count, results);
    } else if (traits.reads == READS_NOTHING) {
        Scalar one = scalar_cast(scalar_bool(true), type);
        values_spread(&one.as, type_size(type), count, results);
    } else if (const void *read = factors.arrays[__builtin_ctz(traits.reads)];
               traits.gives == GIVES_POSITION) {
        multiply_positions(semiring, static_cast<const uint32_t *>(read), count, results);
    } else {
        memcpy(results, read, count * type_size(type));
    }
    if (results != products) {
        numbers_cast(type, results, count, signature.output, products);
    }
}
