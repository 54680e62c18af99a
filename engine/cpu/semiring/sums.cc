// Sums of values that are already there, which need a monoid and no multiply.
#include "engine/cpu/semiring/batch.h"
#include "engine/cpu/semiring/operands.h"

extern "C" {
#include "engine/algebra/expression/expression.h"
}

// Calls `body` with a ring that has `plus` compiled in, if that is the monoid.
template <class Body> static auto with_monoid(Monoid monoid, Type type, Body body) {
    return with_ring_of_type(type, semiring_of(monoid, MULTIPLY_FIRST), [&](auto ring) {
        constexpr Type TYPE = ValueRow<typename decltype(ring)::Value>::TYPE;
        return monoid == MONOID_PLUS ? body(Ring<TYPE, TYPE, MONOID_PLUS>{ring.semiring})
                                     : body(ring);
    });
}

// The same with `min` and `max` too, which stands for `any`.
template <class Body> static void with_usual_monoid(Monoid monoid, Type type, Body body) {
    with_monoid(monoid, type, [&](auto ring) {
        constexpr Type TYPE = ValueRow<typename decltype(ring)::Value>::TYPE;
        if (monoid == MONOID_MIN) {
            body(Ring<TYPE, TYPE, MONOID_MIN>{ring.semiring});
        } else if (monoid == MONOID_MAX || monoid == MONOID_ANY) {
            body(Ring<TYPE, TYPE, MONOID_MAX>{ring.semiring});
        } else {
            body(ring);
        }
    });
}

Scalar sum_identity(const Semiring *semiring, Type type) {
    return semiring->monoid == MONOID_OWN ? semiring->own_monoid->identity
                                          : scalar_identity(semiring->monoid, type);
}

bool sum_is_terminal(const Semiring &semiring, const Scalar &sum) {
    if (semiring.monoid == MONOID_OWN) {
        const OwnMonoid *own = semiring.own_monoid;
        return own->has_terminal && scalar_same_bits(sum, own->terminal);
    }
    return with_ring_of_type(sum.type, semiring, [&](auto ring) {
        return ring.is_terminal(from_scalar<typename decltype(ring)::Value>(sum));
    });
}

// Folds a segment in half until it is no longer than `longest`. Returns its new length.
static ALWAYS_INLINE uint32_t shorten_segment(const Function *plus, char *terms, uint32_t length,
                                              uint32_t longest) {
    while (length > longest) {
        size_t size = type_size(plus->output.type);
        uint32_t pairs = length / 2;
        length -= pairs;
        RecordBytes folded[MAX_HELD_TERMS / 2];
        FunctionInputs inputs = {{terms, terms + length * size}};
        function_run(plus, &inputs, pairs, folded);
        memcpy(terms, folded, pairs * size);
    }
    return length;
}

// The segments are summed side by side, so that the function is run on many values at a time: each
// step adds one more term of every segment that has one. The longest come first, so those that are
// left are always a prefix.
static void sum_own_segments(const Function *plus, char *terms, const uint32_t *ends,
                             uint32_t count, void *sums) {
    constexpr uint32_t MOST_STEPS = 32;
    size_t size = type_size(plus->output.type);
    uint32_t steps = min_u64(count, MOST_STEPS); // For few segments, halving takes fewer calls.
    uint32_t lengths[MAX_HELD_SEGMENTS];
    uint32_t longer_than[MOST_STEPS + 1] = {};
    for (uint32_t i = 0, begin = 0; i < count; begin = ends[i++]) {
        lengths[i] = shorten_segment(plus, terms + begin * size, ends[i] - begin, steps);
        longer_than[lengths[i] - 1]++;
    }
    for (uint32_t length = steps; length > 0; length--) {
        longer_than[length - 1] += longer_than[length];
    }
    uint32_t places[MOST_STEPS + 1];
    uint32_t segments[MAX_HELD_SEGMENTS];
    uint32_t begins[MAX_HELD_SEGMENTS];
    memcpy(places, longer_than, sizeof places);
    for (uint32_t i = 0, begin = 0; i < count; begin = ends[i++]) {
        uint32_t place = places[lengths[i]]++;
        segments[place] = i;
        begins[place] = begin;
    }
    RecordBytes totals[2][MAX_HELD_SEGMENTS];
    RecordBytes next_terms[MAX_HELD_SEGMENTS];
    values_gather(terms, size, begins, count, totals[1]);
    for (uint32_t step = 1;; step++) {
        uint32_t left = longer_than[step];
        values_scatter(value_at(totals[step % 2], left, size), size, segments + left,
                       longer_than[step - 1] - left, sums);
        if (left == 0) {
            return;
        }
        values_gather(terms + step * size, size, begins, left, next_terms);
        FunctionInputs inputs = {{totals[step % 2], next_terms}};
        function_run(plus, &inputs, left, totals[(step + 1) % 2]);
    }
}

template <class R, class T>
static T fold_plainly(R ring, const T *values, const uint8_t *present, Span span) {
    T sum = ring.zero();
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        if (!present || present[slot]) {
            sum = ring.plus(sum, values[slot]);
            if (ring.is_terminal(sum)) {
                break;
            }
        }
    }
    return sum;
}

// Four running sums, so that no addition waits for the one before it.
template <class R, class T> static ALWAYS_INLINE T sum_in_lanes(R ring, const T *terms, Span span) {
    constexpr int LANES = 4;
    T start = first_number(ring);
    T sum = start;
    uint64_t slot = span.begin;
    if (!IS_COMPLEX<T> && span_length(span) / LANES >= 2) {
        T sums[LANES] = {start, start, start, start};
        for (; slot + LANES <= span.end; slot += LANES) {
#pragma GCC unroll 4
            for (int lane = 0; lane < LANES; lane++) {
                sums[lane] = add_to_number(ring, sums[lane], terms[slot + lane]);
            }
        }
        sum = add_to_number(ring, add_to_number(ring, sums[0], sums[1]),
                            add_to_number(ring, sums[2], sums[3]));
    }
    for (; slot < span.end; slot++) {
        sum = add_to_number(ring, sum, terms[slot]);
    }
    bool may_be_nan = starts_from_nan(ring) && is_equal(sum, start);
    return may_be_nan ? fold_plainly(ring, terms, nullptr, span) : sum;
}

void batch_sum_segments(const Semiring &semiring, Type type, void *terms, const uint32_t *ends,
                        uint32_t count, void *sums) {
    if (semiring.monoid == MONOID_OWN) {
        sum_own_segments(&semiring.own_monoid->plus, static_cast<char *>(terms), ends, count, sums);
        return;
    }
    with_usual_monoid(semiring.monoid, type, [=](auto ring) {
        using T = typename decltype(ring)::Value;
        const T *first = static_cast<const T *>(terms);
        for (uint32_t i = 0, begin = 0; i < count; begin = ends[i++]) {
            static_cast<T *>(sums)[i] = sum_in_lanes(ring, first, {begin, ends[i]});
        }
    });
}

template <class R, class T>
static void add_each(R ring, const T *terms, uint32_t count, T *sums, T *lost) {
    if (ring.loses_bits() && lost) {
        for (uint32_t i = 0; i < count; i++) {
            ring.accumulate(sums[i], lost[i], terms[i]);
        }
        return;
    }
#pragma omp simd
    for (uint32_t i = 0; i < count; i++) {
        sums[i] = ring.plus(sums[i], terms[i]);
    }
}

void batch_add(const Semiring &semiring, Type type, const void *terms, uint32_t count, void *sums,
               void *lost) {
    if (semiring.monoid == MONOID_OWN) {
        ValueBatch totals;
        FunctionInputs inputs = {{sums, terms}};
        function_run(&semiring.own_monoid->plus, &inputs, count, &totals);
        memcpy(sums, &totals, count * type_size(type));
        return;
    }
    with_usual_monoid(semiring.monoid, type, [=](auto ring) {
        using T = typename decltype(ring)::Value;
        add_each(ring, static_cast<const T *>(terms), count, static_cast<T *>(sums),
                 static_cast<T *>(lost));
    });
}

bool batch_sum(const Semiring &semiring, void *terms, uint32_t count, RunningSum *running) {
    Scalar sum = scalar_zero(running->sum.type);
    batch_sum_segments(semiring, sum.type, terms, &count, 1, &sum.as);
    batch_add(semiring, sum.type, &sum.as, 1, &running->sum.as, &running->lost.as);
    return !sum_is_terminal(semiring, running->sum);
}

static Scalar fold_own(const Semiring &semiring, Type type, const void *values,
                       const uint8_t *present, Span span) {
    RunningSum running = {semiring.own_monoid->identity, scalar_zero(type)};
    for (uint64_t begin = span.begin; begin < span.end; begin += BATCH) {
        uint64_t slots[BATCH];
        uint32_t count = 0;
        for (uint64_t slot = begin; slot < min_u64(begin + BATCH, span.end); slot++) {
            slots[count] = slot;
            count += !present || present[slot];
        }
        ValueBatch terms;
        values_gather(values, type_size(type), slots, count, &terms);
        if (count > 0 && !batch_sum(semiring, &terms, count, &running)) {
            break;
        }
    }
    return running.sum;
}

Scalar values_fold(const Semiring *semiring, Type type, const void *values, const uint8_t *present,
                   Span span) {
    if (semiring->monoid == MONOID_OWN) {
        return fold_own(*semiring, type, values, present, span);
    }
    return with_monoid(semiring->monoid, type, [&](auto ring) {
        auto fold = [&](Span piece) {
            using T = typename decltype(ring)::Value;
            return fold_plainly(ring, static_cast<const T *>(values), present, piece);
        };
        return to_scalar(ring.loses_bits() ? sum_in_pieces(ring, span, fold) : fold(span));
    });
}

void scalar_add_to(const Semiring *semiring, Scalar *sum, const Scalar *term) {
    if (semiring->monoid == MONOID_OWN) {
        *sum = function_evaluate(&semiring->own_monoid->plus, *sum, *term, nullptr);
        return;
    }
    with_monoid(semiring->monoid, term->type, [&](auto ring) {
        using T = typename decltype(ring)::Value;
        T total = ring.plus(from_scalar<T>(*sum), from_scalar<T>(*term));
        memcpy(&sum->as, &total, sizeof total);
    });
}

Scalar sum_of_copies(const Semiring *semiring, Scalar value, uint64_t count) {
    if (semiring->monoid != MONOID_OWN) {
        return scalar_repeat(semiring->monoid, value, count);
    }
    Scalar sum = semiring->own_monoid->identity;
    for (; count > 0; count /= 2) {
        if (count % 2) {
            scalar_add_to(semiring, &sum, &value);
        }
        scalar_add_to(semiring, &value, &value);
    }
    return sum;
}

template <class T, class Add> static void update_atomically(T *sum, Add add) {
    if constexpr (sizeof(T) <= MAX_ATOMIC_BYTES) {
        // An fc32's type promises less alignment than its arrays have, and an atomic needs.
        struct alignas(sizeof(T)) Aligned {
            T value;
        };
        auto *cell = reinterpret_cast<Aligned *>(sum);
        Aligned seen;
        Aligned next;
        __atomic_load(cell, &seen, __ATOMIC_RELAXED);
        do {
            next.value = add(seen.value);
        } while (!__atomic_compare_exchange(cell, &seen, &next, true, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED));
    }
}

void values_add_atomically(const Semiring *semiring, void *sums, uint64_t cell,
                           const Scalar *term) {
    if (semiring->monoid == MONOID_OWN) {
        with_size(type_size(term->type), [&](auto sized) {
            using Bits = typename decltype(sized)::Bits;
            update_atomically(static_cast<Bits *>(sums) + cell, [&](Bits seen) {
                Scalar sum = scalar_zero(term->type);
                memcpy(&sum.as, &seen, sizeof seen);
                scalar_add_to(semiring, &sum, term);
                return from_scalar<Bits>(sum);
            });
        });
        return;
    }
    with_monoid(semiring->monoid, term->type, [&](auto ring) {
        using T = typename decltype(ring)::Value;
        update_atomically(static_cast<T *>(sums) + cell,
                          [&](T seen) { return ring.plus(seen, from_scalar<T>(*term)); });
    });
}
