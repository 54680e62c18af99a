/* The body of TypedKernels. kernels.c includes it once for each type, having defined T, the C
 * type; TYPE_CONSTANT, its Type; and TYPED(name), which gives a name the type's suffix. */

static inline Scalar TYPED(wrap)(T value) {
    return scalar_load(TYPE_CONSTANT, &value, 0);
}

static inline T TYPED(unwrap)(Scalar scalar) {
    T value;
    memcpy(&value, &scalar.as, sizeof value);
    return value;
}

/* As `combine`, but a float's min makes no library call. */
SPECIALISED T TYPED(add)(Monoid monoid, T sum, T term) {
    if (monoid != MONOID_MIN) {
        return TYPED(combine)(monoid, sum, term);
    }
    if (type_is_float(TYPE_CONSTANT) && isnan((double)sum)) {
        return term;
    }
    return term < sum ? term : sum;
}

SPECIALISED T TYPED(product)(Multiply multiply, const Arithmetic *arithmetic, uint64_t first,
                             uint64_t second) {
    const T *firsts = arithmetic->first.items;
    const T *seconds = arithmetic->second.items;
    return TYPED(multiply)(multiply, firsts[first & arithmetic->first.mask],
                           seconds[second & arithmetic->second.mask]);
}

static inline T TYPED(repeat)(Monoid monoid, T value, uint64_t count) {
    if (monoid == MONOID_PLUS && count > 0) {
        return TYPED(multiply)(MULTIPLY_TIMES, value, (T)count);
    }
    T sum = TYPED(identity)(monoid);
    for (; count > 0; count /= 2) {
        if (count % 2) {
            sum = TYPED(add)(monoid, sum, value);
        }
        value = TYPED(add)(monoid, value, value);
    }
    return sum;
}

static Scalar TYPED(identity_scalar)(Monoid monoid) {
    return TYPED(wrap)(TYPED(identity)(monoid));
}

static Scalar TYPED(add_scalars)(Monoid monoid, Scalar a, Scalar b) {
    return TYPED(wrap)(TYPED(add)(monoid, TYPED(unwrap)(a), TYPED(unwrap)(b)));
}

static Scalar TYPED(repeat_scalar)(Monoid monoid, Scalar value, uint64_t count) {
    return TYPED(wrap)(TYPED(repeat)(monoid, TYPED(unwrap)(value), count));
}

SPECIALISED T TYPED(fold_with)(Monoid monoid, const T *values, const uint8_t *present, Span span) {
    T sum = TYPED(identity)(monoid);
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        if (!present || present[slot]) {
            sum = TYPED(add)(monoid, sum, values[slot]);
            if (TYPED(is_terminal)(monoid, sum)) {
                break;
            }
        }
    }
    return sum;
}

static Scalar TYPED(fold)(Monoid monoid, const void *values, const uint8_t *present, Span span) {
    return TYPED(wrap)(monoid == MONOID_PLUS ? TYPED(fold_with)(MONOID_PLUS, values, present, span)
                                             : TYPED(fold_with)(monoid, values, present, span));
}

static void TYPED(add_atomically)(Monoid monoid, void *sums, uint64_t cell, Scalar term) {
    T *sum = (T *)sums + cell;
    T seen;
    T next;
    __atomic_load(sum, &seen, __ATOMIC_RELAXED);
    do {
        next = TYPED(add)(monoid, seen, TYPED(unwrap)(term));
    } while (
        !__atomic_compare_exchange(sum, &seen, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

static void TYPED(multiply_slots)(const Arithmetic *shared, Span span, void *products) {
    const Arithmetic arithmetic = *shared;
    for (uint64_t slot = span.begin; slot < span.end; slot++) {
        ((T *)products)[slot] =
            TYPED(product)(arithmetic.semiring.multiply, &arithmetic, slot, slot);
    }
}

/* A sparse row times a full vector, in four running sums so that no addition waits for the one
 * before it. */
SPECIALISED T TYPED(dot_with_full)(Semiring semiring, const Arithmetic *arithmetic,
                                   const uint32_t *indices, Span row) {
    enum { LANES = 4 };
    const Monoid monoid = semiring.monoid;
    uint64_t slot = row.begin;
    T sum = TYPED(identity)(monoid);
    if (span_length(row) / LANES >= 2) {
        T sums[LANES] = {sum, sum, sum, sum};
        for (; slot + LANES <= row.end; slot += LANES) {
#pragma GCC unroll 4
            for (int lane = 0; lane < LANES; lane++) {
                T product = TYPED(product)(semiring.multiply, arithmetic, slot + lane,
                                           indices[slot + lane]);
                sums[lane] = TYPED(add)(monoid, sums[lane], product);
            }
        }
        sum = TYPED(add)(monoid, TYPED(add)(monoid, sums[0], sums[1]),
                         TYPED(add)(monoid, sums[2], sums[3]));
    }
    for (; slot < row.end; slot++) {
        T product = TYPED(product)(semiring.multiply, arithmetic, slot, indices[slot]);
        sum = TYPED(add)(monoid, sum, product);
    }
    return sum;
}

/* Any row times any vector. Returns whether there was a product. */
SPECIALISED bool TYPED(dot_with_tests)(Semiring semiring, const Arithmetic *arithmetic,
                                       const PullRow *row, T *result) {
    T sum = TYPED(identity)(semiring.monoid);
    bool found = false;
    for (uint64_t slot = row->slots.begin; slot < row->slots.end; slot++) {
        uint64_t col = pull_column(row, slot);
        if (pull_meets(row, slot, col)) {
            T product = TYPED(product)(semiring.multiply, arithmetic, slot, col);
            sum = TYPED(add)(semiring.monoid, sum, product);
            found = true;
            if (TYPED(is_terminal)(semiring.monoid, sum)) {
                break;
            }
        }
    }
    *result = sum;
    return found;
}

SPECIALISED void TYPED(pull_with)(Semiring semiring, const Arithmetic *shared, const Pull *task) {
    const Arithmetic arithmetic = *shared;
    const Pull pull = *task;
    const View a = *pull.a;
    T *sums = pull.sums;
    PullRow row = pull_start(&pull);
    bool needs_tests = !row.indices || row.x_bitmap || monoid_can_stop(semiring.monoid);
    if (needs_tests) {
        for (uint64_t i = 0; i < span_length(pull.rows); i++) {
            pull_select(&row, &pull, &a, pull.rows.begin + i);
            pull.present[i] = TYPED(dot_with_tests)(semiring, &arithmetic, &row, &sums[i]);
        }
        return;
    }
    for (uint64_t i = 0; i < span_length(pull.rows); i++) {
        pull_select(&row, &pull, &a, pull.rows.begin + i);
        sums[i] = TYPED(dot_with_full)(semiring, &arithmetic, row.indices, row.slots);
        pull.present[i] = row.slots.begin < row.slots.end;
    }
}

static void TYPED(pull_constant)(const Arithmetic *shared, const Pull *task) {
    const Arithmetic arithmetic = *shared;
    const Pull pull = *task;
    const View a = *pull.a;
    T constant = TYPED(unwrap)(arithmetic.constant);
    PullRow row = pull_start(&pull);
    for (uint64_t i = 0; i < span_length(pull.rows); i++) {
        pull_select(&row, &pull, &a, pull.rows.begin + i);
        uint64_t count = pull_count(&row, arithmetic.one_product_decides);
        ((T *)pull.sums)[i] = TYPED(repeat)(arithmetic.semiring.monoid, constant, count);
        pull.present[i] = count > 0;
    }
}

static void TYPED(pull)(const Arithmetic *arithmetic, const Pull *pull) {
    if (arithmetic->is_constant) {
        TYPED(pull_constant)(arithmetic, pull);
        return;
    }
    SPECIALISE(TYPED(pull_with), arithmetic->semiring, arithmetic, pull)
}

SPECIALISED void TYPED(add_pairs_with)(Semiring semiring, const Arithmetic *arithmetic,
                                       const Pairs *pairs, uint32_t count, T *sum) {
    for (uint32_t i = 0; i < count; i++) {
        T product =
            TYPED(product)(semiring.multiply, arithmetic, pairs->first[i], pairs->second[i]);
        *sum = TYPED(add)(semiring.monoid, *sum, product);
    }
}

static bool TYPED(add_pairs)(const Arithmetic *arithmetic, const Pairs *pairs, uint32_t count,
                             Scalar *result) {
    T sum = TYPED(unwrap)(*result);
    SPECIALISE(TYPED(add_pairs_with), arithmetic->semiring, arithmetic, pairs, count, &sum)
    *result = TYPED(wrap)(sum);
    return !TYPED(is_terminal)(arithmetic->semiring.monoid, sum);
}

SPECIALISED void TYPED(add_scaled_with)(Semiring semiring, const Arithmetic *shared,
                                        const Scaling *task) {
    const Arithmetic arithmetic = *shared;
    const Scaling scaling = *task;
    T *sums = scaling.sums;
    for (uint64_t cell = scaling.fresh.begin; cell < scaling.fresh.end; cell++) {
        sums[cell] = TYPED(identity)(semiring.monoid);
    }
    for (uint64_t i = 0; i < span_length(scaling.second); i++) {
        T product =
            TYPED(product)(semiring.multiply, &arithmetic, scaling.first, scaling.second.begin + i);
        sums[scaling.cells[i]] = TYPED(add)(semiring.monoid, sums[scaling.cells[i]], product);
    }
}

static void TYPED(add_scaled)(const Arithmetic *arithmetic, const Scaling *scaling) {
    SPECIALISE(TYPED(add_scaled_with), arithmetic->semiring, arithmetic, scaling)
}

static const TypedKernels TYPED(KERNELS) = {
    .identity = TYPED(identity_scalar),
    .add = TYPED(add_scalars),
    .repeat = TYPED(repeat_scalar),
    .fold = TYPED(fold),
    .add_atomically = TYPED(add_atomically),
    .multiply_slots = TYPED(multiply_slots),
    .pull = TYPED(pull),
    .add_pairs = TYPED(add_pairs),
    .add_scaled = TYPED(add_scaled),
};

#undef T
#undef TYPED
#undef TYPE_CONSTANT
