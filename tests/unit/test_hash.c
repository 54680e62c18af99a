/* Numbers that were chosen to collide, by someone who does not know the secret. */
#include "engine/base/hash.h"
#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/matrix/build.h"
#include "tests/unit/support/fixture.h"

enum { KEYS = 1 << 12, CELLS = 2 * KEYS, SECRETS = 50 };

static uint64_t probes_for_each(const uint32_t *keys, uint32_t secret) {
    bool taken[CELLS] = {0};
    uint64_t probes = 0;
    for (int i = 0; i < KEYS; i++) {
        uint32_t cell = hash_cell(keys[i], secret, CELLS);
        for (probes++; taken[cell]; probes++) {
            cell = (cell + 1) % CELLS;
        }
        taken[cell] = true;
    }
    return probes / KEYS;
}

static void check_colliding_keys(uint32_t guessed_secret) {
    uint32_t keys[KEYS];
    for (uint32_t number = 0, count = 0; count < KEYS; number++) {
        if (hash_cell(number, guessed_secret, CELLS) < CELLS / 256) {
            keys[count++] = number;
        }
    }
    assert_true(probes_for_each(keys, guessed_secret) > KEYS / 4);
    for (int i = 0; i < SECRETS; i++) {
        assert_in_range(probes_for_each(keys, (uint32_t)scramble(i)), 1, 2);
    }
}

static void a_wrong_guess_at_the_secret_makes_no_long_searches(void **state) {
    (void)state;
    check_colliding_keys(0);
    check_colliding_keys(0x5bd1e995);
}

typedef uint32_t KnownHash(uint32_t number, uint64_t cells);

static uint32_t fibonacci_cell(uint32_t number, uint64_t cells) {
    return (uint32_t)((number * 0x9e3779b97f4a7c15U >> 32) % cells);
}

static uint32_t unkeyed_cell(uint32_t number, uint64_t cells) {
    return hash_cell(number, 0, cells);
}

static Matrix *matrix_of_colliding_rows(Run *run, KnownHash *cell_of) {
    Triples triples = {.count = KEYS,
                       .row_of = memory_allocate(run, KEYS, sizeof(uint32_t)),
                       .col_of = memory_zeroed(run, KEYS, sizeof(uint32_t))};
    assert_true(triples.row_of && triples.col_of);
    uint64_t cells = row_hash_cells(KEYS);
    for (uint32_t number = 0, count = 0; count < KEYS; number++) {
        if (cell_of(number, cells) < cells / 256) {
            triples.row_of[count++] = number;
        }
    }
    BuildShape shape = {.rows = 1 << 24, .cols = 1, .type = TYPE_BOOL};
    return matrix_build(run, &shape, &triples, 1, &(BuildReport){0});
}

/* Rows that collided would fill one stretch of the table. */
static void check_rows_are_spread(Run *run, KnownHash *cell_of) {
    SCOPED_MATRIX *matrix = matrix_of_colliding_rows(run, cell_of);
    assert_non_null(matrix);
    View view;
    assert_true(matrix_view(run, matrix, READ_ENTRIES | READ_LOOKUP, &view));
    assert_int_equal(view.format, FORMAT_HYPERSPARSE);
    uint32_t stretch = 0;
    for (uint32_t cell = 0; cell <= view.hash_mask; cell++) {
        stretch = view.row_hash[cell] == NO_INDEX ? 0 : stretch + 1;
        assert_true(stretch < KEYS / 4);
    }
}

static void a_matrix_spreads_rows_that_collide_under_known_hashes(void **state) {
    check_rows_are_spread(fixture_run(state), fibonacci_cell);
    check_rows_are_spread(fixture_run(state), unkeyed_cell);
}

static void views_carry_the_secret(void **state) {
    (void)state;
    Matrix matrix = {.format = FORMAT_FULL, .shared = true};
    View view;
    assert_true(matrix_host_view(&matrix, &view));
    assert_int_equal(view.hash_secret, hash_secret());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_guess_at_the_secret_makes_no_long_searches),
        HOST_TEST(a_matrix_spreads_rows_that_collide_under_known_hashes),
        cmocka_unit_test(views_carry_the_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
