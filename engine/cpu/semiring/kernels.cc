#include "engine/cpu/semiring/pull.h"

template <class R, class T = typename R::Value>
static bool add_pairs(const Arithmetic *arithmetic, const Pairs *pairs, uint32_t count,
                      RunningSum *running) {
    const Operands<R> operands(arithmetic);
    R ring = operands.ring;
    T batch = ring.zero();
    for (uint32_t i = 0; i < count; i++) {
        Position at = {pairs->first_row, 0, pairs->second_row};
        if constexpr (R::NEEDS_POSITIONS) {
            at.k = view_column(arithmetic->second_view, pairs->second[i]);
        }
        batch = ring.plus(batch, operands.product(pairs->first[i], pairs->second[i], at));
    }
    T sum = from_scalar<T>(running->sum);
    T lost = from_scalar<T>(running->lost);
    ring.accumulate(sum, lost, batch);
    memcpy(&running->sum.as, &sum, sizeof sum);
    memcpy(&running->lost.as, &lost, sizeof lost);
    return !ring.is_terminal(sum);
}

template <class R, class T = typename R::Value>
static void repeat(const Arithmetic *arithmetic, uint64_t count, Scalar *sum) {
    T total = R{arithmetic->signature.semiring}.repeat(from_scalar<T>(arithmetic->constant), count);
    memcpy(&sum->as, &total, sizeof total);
}

template <class R, class T = typename R::Value>
static void add_scaled(const Arithmetic *arithmetic, const Scaling *task) {
    // From this length on, a batch costs less than choosing the operators for each term. It gains
    // nothing where the products are bools or positions.
    constexpr uint64_t LONG_ROW = 16;
    constexpr bool BATCHES = R::IS_GENERIC && std::is_same_v<typename R::Input, T>;
    if (BATCHES && span_length(task->second) >= LONG_ROW) {
        BATCHED_LOOPS.add_scaled(arithmetic, task);
        return;
    }
    const Operands<R> operands(arithmetic);
    const Scaling scaling = *task;
    R ring = operands.ring;
    T *sums = static_cast<T *>(scaling.sums);
    T *lost = ring.loses_bits() ? static_cast<T *>(scaling.lost) : nullptr;
    for (uint64_t cell = scaling.fresh.begin; cell < scaling.fresh.end; cell++) {
        sums[cell] = ring.zero();
        if (lost) {
            lost[cell] = T{};
        }
    }
    for (uint64_t i = 0; i < span_length(scaling.second); i++) {
        uint64_t second = scaling.second.begin + i;
        Position at = {};
        if constexpr (R::NEEDS_POSITIONS) {
            at = {scaling.row, arithmetic->first_view->indices[scaling.first],
                  arithmetic->second_view->indices[second]};
        }
        T product = operands.product(scaling.first, second, at);
        uint32_t cell = scaling.cells[i];
        if (lost) {
            ring.accumulate(sums[cell], lost[cell], product);
        } else {
            sums[cell] = ring.plus(sums[cell], product);
        }
    }
}

template <class R> static const RingLoops LOOPS = {pull<R>, add_pairs<R>, repeat<R>, add_scaled<R>};

// Under `pair` a product only counts, whatever its ring.
bool cpu_has_compiled(Signature signature) {
#define OR_IS_RING(input, output, monoid, multiply)                                                \
    || signature_is(signature, monoid, multiply, input, output)
    bool counts =
        signature.semiring.multiply == MULTIPLY_PAIR && signature.semiring.monoid != MONOID_OWN;
    return counts CPU_RING_LIST(OR_IS_RING);
#undef OR_IS_RING
}

static ValueArray values_of(const View *view) {
    return view->values ? ValueArray{view->values, UINT64_MAX} : ValueArray{&view->iso_value.as, 0};
}

static bool is_all_ones(const View *view) {
    return !view->values &&
           scalar_same_bits(view->iso_value, scalar_cast(scalar_bool(true), view->type));
}

Arithmetic arithmetic_bind(Signature signature, const View *first, const View *second) {
    Monoid monoid = signature.semiring.monoid;
    Multiply &multiply = signature.semiring.multiply;
    Arithmetic arithmetic = {};
    // A monoid of one's own is quicker to run on a batch of terms than to count them with.
    arithmetic.is_constant = !first->values && !second->values && monoid != MONOID_OWN &&
                             !(semiring_reads(signature.semiring) & READS_POSITION);
    if (arithmetic.is_constant) {
        arithmetic.constant = scalar_zero(signature.output);
        batch_multiply(signature, {{&first->iso_value.as, &second->iso_value.as}}, 1,
                       &arithmetic.constant.as);
        arithmetic.one_product_decides = monoid_traits(monoid).is_idempotent;
        // `pair` has no loops of its own. Of two ones, it is `times`.
        bool counts = multiply == MULTIPLY_PAIR && is_all_ones(first) && is_all_ones(second);
        multiply = counts ? MULTIPLY_TIMES : multiply;
    } else if (multiply == MULTIPLY_TIMES && is_all_ones(first)) {
        multiply = MULTIPLY_SECOND;
    } else if (multiply == MULTIPLY_TIMES && is_all_ones(second)) {
        multiply = MULTIPLY_FIRST;
    }
    arithmetic.can_stop = arithmetic.one_product_decides || monoid_can_stop(monoid);
    auto loops_of = [](auto ring) {
        return &LOOPS<decltype(ring)>;
    };
    arithmetic.loops = with_compiled_ring<RingLoops>(signature, loops_of);
    arithmetic.is_compiled = arithmetic.loops != nullptr;
    if (!arithmetic.is_compiled) {
        arithmetic.loops = signature_has_generic_ring(signature)
                               ? with_generic_ring(signature, loops_of)
                               : &BATCHED_LOOPS;
    }
    arithmetic.signature = signature;
    arithmetic.first_view = first;
    arithmetic.second_view = second;
    arithmetic.first = values_of(first);
    arithmetic.second = values_of(second);
    arithmetic.identity = sum_identity(&signature.semiring, signature.output);
    return arithmetic;
}
