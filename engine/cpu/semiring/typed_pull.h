/* The SpMV loops of typed.h, which includes this once for each type. */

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

SPECIALISED void TYPED(read_ahead)(Multiply multiply, const Arithmetic *arithmetic,
                                   const uint32_t *indices, uint64_t slot) {
    __builtin_prefetch(indices + slot + SLOTS_READ_AHEAD);
    if (multiply != MULTIPLY_SECOND) {
        __builtin_prefetch((const T *)arithmetic->first.items +
                           ((slot + SLOTS_READ_AHEAD) & arithmetic->first.mask));
    }
}

/* Four running sums, so that no addition waits for the one before it. */
SPECIALISED T TYPED(dot_in_lanes)(Semiring semiring, const Arithmetic *arithmetic,
                                  const uint32_t *indices, Span row, T start) {
    enum { LANES = 4 };
    const Monoid monoid = semiring.monoid;
    uint64_t slot = row.begin;
    T sum = start;
    TYPED(read_ahead)(semiring.multiply, arithmetic, indices, slot);
    if (span_length(row) / LANES >= 2) {
        T sums[LANES] = {start, start, start, start};
        for (; slot + LANES <= row.end; slot += LANES) {
            TYPED(read_ahead)(semiring.multiply, arithmetic, indices, slot);
#pragma GCC unroll 4
            for (int lane = 0; lane < LANES; lane++) {
                T product = TYPED(product)(semiring.multiply, arithmetic, slot + lane,
                                           indices[slot + lane]);
                sums[lane] = TYPED(add_to_number)(monoid, sums[lane], product);
            }
        }
        sum = TYPED(add_to_number)(monoid, TYPED(add_to_number)(monoid, sums[0], sums[1]),
                                   TYPED(add_to_number)(monoid, sums[2], sums[3]));
    }
    for (; slot < row.end; slot++) {
        T product = TYPED(product)(semiring.multiply, arithmetic, slot, indices[slot]);
        sum = TYPED(add_to_number)(monoid, sum, product);
    }
    return sum;
}

/* A sparse row times a full vector. A float's min or max starts from infinity instead of NaN, and
 * looks again in the rare case that it ends there, since all the products may have been NaN. */
SPECIALISED T TYPED(dot_with_full)(Semiring semiring, const Arithmetic *arithmetic,
                                   const PullRow *row) {
    T start = TYPED(identity)(semiring.monoid);
    if (TYPED(starts_from_nan)(semiring.monoid)) {
        Scalar infinity = scalar_fp64(semiring.monoid == MONOID_MIN ? INFINITY : -INFINITY);
        start = TYPED(unwrap)(scalar_cast(infinity, TYPE_CONSTANT));
    }
    T sum = start;
    if (!monoid_can_stop(semiring.monoid)) {
        sum = TYPED(dot_in_lanes)(semiring, arithmetic, row->indices, row->slots, start);
    }
    if (monoid_can_stop(semiring.monoid) ||
        (TYPED(starts_from_nan)(semiring.monoid) && sum == start)) {
        TYPED(dot_with_tests)(semiring, arithmetic, row, &sum);
    }
    return sum;
}

SPECIALISED void TYPED(pull_rows)(Semiring semiring, PullForm form, const Arithmetic *shared,
                                  const Pull *task) {
    Arithmetic arithmetic = *shared;
    if (form == PULL_PLAIN) {
        arithmetic.first.mask = arithmetic.second.mask = UINT64_MAX;
    }
    PullRow row = pull_start(task, form);
    T *sums = task->sums;
    uint8_t *present = task->present;
    const uint32_t *order = task->order;
    for (uint64_t turn = 0, rows = span_length(task->rows); turn < rows; turn++) {
        uint64_t i = order ? order[turn] : turn;
        pull_select(&row, i);
        if (form == PULL_ANY || row.x_bitmap) {
            present[i] = TYPED(dot_with_tests)(semiring, &arithmetic, &row, &sums[i]);
        } else {
            sums[i] = TYPED(dot_with_full)(semiring, &arithmetic, &row);
            present[i] = row.slots.begin < row.slots.end;
        }
    }
}

SPECIALISED void TYPED(pull_plain)(Semiring semiring, const Arithmetic *arithmetic,
                                   const Pull *pull) {
    TYPED(pull_rows)(semiring, PULL_PLAIN, arithmetic, pull);
}

SPECIALISED void TYPED(pull_sparse)(Semiring semiring, const Arithmetic *arithmetic,
                                    const Pull *pull) {
    TYPED(pull_rows)(semiring, PULL_SPARSE, arithmetic, pull);
}

SPECIALISED void TYPED(pull_any)(Semiring semiring, const Arithmetic *arithmetic,
                                 const Pull *pull) {
    TYPED(pull_rows)(semiring, PULL_ANY, arithmetic, pull);
}

static void TYPED(pull_constant)(const Arithmetic *shared, const Pull *task) {
    const Arithmetic arithmetic = *shared;
    T constant = TYPED(unwrap)(arithmetic.constant);
    PullRow row = pull_start(task, PULL_ANY);
    T *sums = task->sums;
    uint8_t *present = task->present;
    for (uint64_t i = 0, rows = span_length(task->rows); i < rows; i++) {
        pull_select(&row, i);
        uint64_t count = pull_count(&row, arithmetic.one_product_decides);
        sums[i] = TYPED(repeat)(arithmetic.semiring.monoid, constant, count);
        present[i] = count > 0;
    }
}

static void TYPED(pull)(const Arithmetic *arithmetic, const Pull *pull) {
    PullForm form = pull_form(arithmetic, pull);
    if (arithmetic->is_constant) {
        TYPED(pull_constant)(arithmetic, pull);
    } else if (form == PULL_PLAIN) {
        if (!pull_by_gathering(arithmetic, pull)) {
            SPECIALISE(TYPED(pull_plain), arithmetic->semiring, arithmetic, pull)
        }
    } else if (form == PULL_SPARSE) {
        SPECIALISE(TYPED(pull_sparse), arithmetic->semiring, arithmetic, pull)
    } else {
        SPECIALISE(TYPED(pull_any), arithmetic->semiring, arithmetic, pull)
    }
}
