// C++: arrays of up to BATCH values whose type is known only at run time.
#pragma once

#include "engine/algebra/sized.h"

extern "C" {
#include "engine/algebra/expression/interpret.h"
#include "engine/cpu/semiring/kernels.h"
#include "engine/cpu/support/slots.h"
}

struct ValueBatch {
    alignas(64) char bytes[BATCH * MAX_VALUE_BYTES];
};

inline void *value_at(void *values, uint64_t position, size_t size) {
    return static_cast<char *>(values) + position * size;
}

inline const void *value_at(const void *values, uint64_t position, size_t size) {
    return static_cast<const char *>(values) + position * size;
}

constexpr uint64_t LINE_BYTES = 64;

ALWAYS_INLINE void fetch(const void *start, uint64_t bytes) {
    for (uint64_t offset = 0; offset < bytes; offset += LINE_BYTES) {
        __builtin_prefetch(static_cast<const char *>(start) + offset);
    }
}

template <class Index>
void values_gather(const void *values, size_t size, const Index *slots, uint32_t count, void *out) {
    with_size(size, [=](auto sized) {
        using Bits = typename decltype(sized)::Bits;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < count; i++) {
            static_cast<Bits *>(out)[i] = static_cast<const Bits *>(values)[slots[i]];
        }
    });
}

template <class Index>
void values_scatter(const void *values, size_t size, const Index *slots, uint32_t count,
                    void *out) {
    with_size(size, [=](auto sized) {
        using Bits = typename decltype(sized)::Bits;
        for (uint32_t i = 0; i < count; i++) {
            static_cast<Bits *>(out)[slots[i]] = static_cast<const Bits *>(values)[i];
        }
    });
}

// These three give a view's values as an array: where they lie if they can, or else in `room`.
inline const void *value_repeated(const View *view, uint64_t slot, uint32_t count,
                                  ValueBatch *room) {
    size_t size = type_size(view->type);
    const void *value = view->values ? value_at(view->values, slot, size) : &view->iso_value.as;
    values_spread(value, size, count, room);
    return room;
}

inline const void *values_from(const View *view, uint64_t slot, uint32_t count, ValueBatch *room) {
    return view->values ? value_at(view->values, slot, type_size(view->type))
                        : value_repeated(view, 0, count, room);
}

template <class Index>
const void *values_in_slots(const View *view, const Index *slots, uint32_t count,
                            ValueBatch *room) {
    if (!view->values) {
        return value_repeated(view, 0, count, room);
    }
    values_gather(view->values, type_size(view->type), slots, count, room);
    return room;
}

inline const uint32_t *position_repeated(uint32_t position, uint32_t count, uint32_t *room) {
    values_spread(&position, sizeof position, count, room);
    return room;
}

inline const uint32_t *positions_from(uint32_t first, uint32_t count, uint32_t *room) {
    for (uint32_t i = 0; i < count; i++) {
        room[i] = first + i;
    }
    return room;
}

// Multiplies what the signature reads of `factors`, and gives products of its output type.
void batch_multiply(const Signature &signature, FunctionInputs factors, uint32_t count,
                    void *products);

// The most that batch_sum_segments takes. Only a monoid of one's own is given more than a batch.
constexpr uint32_t MAX_HELD_TERMS = 8 * BATCH;
constexpr uint32_t MAX_HELD_SEGMENTS = 2 * BATCH;

// Sums each of `count` runs of terms, of which none is empty: the first starts at 0, and each at
// the end of the one before. The terms may be overwritten.
void batch_sum_segments(const Semiring &semiring, Type type, void *terms, const uint32_t *ends,
                        uint32_t count, void *sums);

// Adds each term to its own sum. `lost` is NULL, or has what rounding took from each.
void batch_add(const Semiring &semiring, Type type, const void *terms, uint32_t count, void *sums,
               void *lost);

// Adds at least one term to the sum, and returns whether further ones can change it.
bool batch_sum(const Semiring &semiring, void *terms, uint32_t count, RunningSum *running);

// Whether a sum of at least one term may stop here.
bool sum_is_terminal(const Semiring &semiring, const Scalar &sum);

// The loops for any signature, in which a batch of products is worked out and then summed.
extern const RingLoops BATCHED_LOOPS;
extern const DenseLoops BATCHED_DENSE_LOOPS;
