#include "tests/unit/support/reference.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/algebra/arithmetic.h"

Sample sample_in(Run *run, Random *random, Layout layout, Type type, uint32_t rows, uint32_t cols,
                 uint32_t percent) {
    CellTable table = table_random(random, type, rows, cols, percent, layout);
    return (Sample){table, table_to_matrix(run, &table, layout)};
}

Sample sample_random(Run *run, Random *random, Type type, uint32_t rows, uint32_t cols,
                     uint32_t percent) {
    return sample_in(run, random, layout_random(random), type, rows, cols, percent);
}

Sample sample_symmetric(Run *run, Random *random, Layout layout, Type type, uint32_t size,
                        uint32_t percent) {
    CellTable table = table_random(random, type, size, size, percent, layout);
    table_mirror(&table);
    Sample sample = {table, table_to_matrix(run, &table, layout)};
    sample.matrix->symmetric = true;
    return sample;
}

void sample_free(Sample *sample) {
    table_free(&sample->table);
    matrix_release(sample->matrix);
}

Type random_type(Random *random) {
    return (Type)random_below(random, NUMBER_TYPE_COUNT);
}

Semiring random_built_in_semiring(Random *random, Type type) {
    const Semiring usual[] = {
        semiring_of(MONOID_PLUS, MULTIPLY_TIMES), semiring_of(MONOID_PLUS, MULTIPLY_PAIR),
        semiring_of(MONOID_PLUS, MULTIPLY_FIRST), semiring_of(MONOID_PLUS, MULTIPLY_SECOND),
        semiring_of(MONOID_MIN, MULTIPLY_PLUS),   semiring_of(MONOID_LOR, MULTIPLY_LAND)};
    Semiring semiring = usual[random_below(random, COUNT_OF(usual))];
    if (random_below(random, 2)) {
        semiring.monoid = (Monoid)random_below(random, MONOID_COUNT);
        semiring.multiply = (Multiply)random_below(random, MULTIPLY_COUNT);
    }
    Monoid monoid = semiring.monoid;
    Gives gives = multiply_traits(semiring.multiply).gives;
    bool rounds = monoid == MONOID_TIMES || (monoid == MONOID_PLUS && gives == GIVES_QUOTIENT);
    if (monoid == MONOID_ANY || (rounds && type_is_inexact(type))) {
        semiring.monoid = MONOID_MAX;
    }
    bool needs_bits = monoid_traits(monoid).sums == SUMS_BITS || gives == GIVES_BITS;
    if ((type_is_complex(type) && semiring_needs_order(semiring)) ||
        (type_is_inexact(type) && needs_bits)) {
        semiring = usual[0];
    }
    return semiring;
}

Semiring random_semiring(Random *random, Type type) {
    return random_below(random, 3) ? random_built_in_semiring(random, type)
                                   : random_own_semiring(random, type);
}

static Scalar combine(Semiring semiring, Scalar a, Scalar b) {
    static const Multiply operators[MONOID_COUNT] = {
        [MONOID_PLUS] = MULTIPLY_PLUS, [MONOID_TIMES] = MULTIPLY_TIMES,
        [MONOID_MIN] = MULTIPLY_MIN,   [MONOID_MAX] = MULTIPLY_MAX,
        [MONOID_ANY] = MULTIPLY_FIRST, [MONOID_LOR] = MULTIPLY_LOR,
        [MONOID_LAND] = MULTIPLY_LAND, [MONOID_LXOR] = MULTIPLY_LXOR,
        [MONOID_BOR] = MULTIPLY_BOR,   [MONOID_BAND] = MULTIPLY_BAND,
        [MONOID_BXOR] = MULTIPLY_BXOR, [MONOID_BXNOR] = MULTIPLY_BXNOR};
    if (semiring.monoid == MONOID_OWN) {
        return function_evaluate(&semiring.own_monoid->plus, a, b, NULL);
    }
    if (semiring.monoid == MONOID_EQ) {
        return scalar_cast(scalar_bool(scalar_is_zero(a) == scalar_is_zero(b)), a.type);
    }
    return scalar_multiply(operators[semiring.monoid], a, b);
}

void cell_add(Cell *sum, Semiring semiring, Scalar term) {
    if (sum->present) {
        term = combine(semiring, sum->value, term);
    } else if (monoid_is_logical(semiring.monoid)) {
        term = scalar_cast(scalar_cast(term, TYPE_BOOL), term.type);
    }
    *sum = (Cell){true, term};
}

CellTable reference_transpose(const CellTable *table) {
    CellTable transposed = table_empty(table->type, table->cols, table->rows);
    for (uint32_t i = 0; i < table->rows; i++) {
        for (uint32_t j = 0; j < table->cols; j++) {
            *table_at(&transposed, j, i) = *table_at(table, i, j);
        }
    }
    return transposed;
}

static Scalar term_of(Signature signature, Scalar x, Scalar y, int64_t i, int64_t k, int64_t j) {
    const int64_t positions[MULTIPLY_COUNT] = {
        [MULTIPLY_FIRSTI] = i,       [MULTIPLY_FIRSTJ] = k,      [MULTIPLY_SECONDI] = k,
        [MULTIPLY_SECONDJ] = j,      [MULTIPLY_FIRSTI1] = i + 1, [MULTIPLY_FIRSTJ1] = k + 1,
        [MULTIPLY_SECONDI1] = k + 1, [MULTIPLY_SECONDJ1] = j + 1};
    Multiply multiply = signature.semiring.multiply;
    x = scalar_cast(x, signature.first);
    y = scalar_cast(y, signature.second);
    if (multiply == MULTIPLY_OWN) {
        const uint32_t at[3] = {(uint32_t)i, (uint32_t)k, (uint32_t)j};
        return function_evaluate(signature.semiring.own_multiply, x, y, at);
    }
    Scalar term = multiply_is_positional(multiply) ? scalar_int64(positions[multiply])
                                                   : scalar_multiply(multiply, x, y);
    return scalar_cast(term, signature.output);
}

CellTable reference_multiply(const CellTable *a, const CellTable *b, Semiring semiring, Type type) {
    Signature signature = signature_of(semiring, type);
    CellTable product = table_empty(signature.output, a->rows, b->cols);
    for (uint32_t i = 0; i < a->rows; i++) {
        for (uint32_t k = 0; k < a->cols; k++) {
            const Cell *left = table_at(a, i, k);
            for (uint32_t j = 0; left->present && j < b->cols; j++) {
                const Cell *right = table_at(b, k, j);
                if (right->present) {
                    cell_add(table_at(&product, i, j), semiring,
                             term_of(signature, left->value, right->value, i, k, j));
                }
            }
        }
    }
    return product;
}

CellTable reference_reduce(const CellTable *table, Semiring semiring, Reduce reduce) {
    CellTable sums = table_empty(table->type, 1, reduce == REDUCE_ROWS ? table->rows : 1);
    for (uint32_t row = 0; row < table->rows; row++) {
        for (uint32_t col = 0; col < table->cols; col++) {
            const Cell *cell = table_at(table, row, col);
            if (cell->present) {
                cell_add(&sums.cells[reduce == REDUCE_ROWS ? row : 0], semiring, cell->value);
            }
        }
    }
    return sums;
}

void reference_mask(CellTable *table, const CellTable *mask, bool complement) {
    for (size_t i = 0; i < (size_t)table->rows * table->cols; i++) {
        table->cells[i].present &= mask->cells[i].present != complement;
    }
}

CaseLabel case_label(uint64_t seed) {
    CaseLabel label;
    (void)snprintf(label.text, sizeof label.text, "seed %" PRIu64, seed);
    return label;
}
