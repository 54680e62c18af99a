/* Numbers that were chosen to collide, by someone who does not know the secret. */
#include "engine/base/hash.h"
#include "engine/base/integer.h"
#include "engine/matrix/view.h"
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

static void views_carry_the_secret(void **state) {
    (void)state;
    Matrix matrix = {.format = FORMAT_FULL};
    assert_int_equal(matrix_host_view(&matrix).hash_secret, hash_secret());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_guess_at_the_secret_makes_no_long_searches),
        cmocka_unit_test(views_carry_the_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
