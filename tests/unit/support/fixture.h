/* cmocka, and an engine for each test. Include this in place of <cmocka.h>. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The engine has a `fail` of its own. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...)                                                                      \
    do {                                                                                           \
        print_error("ERROR: " format "\n", ##__VA_ARGS__);                                         \
        _fail(__FILE__, __LINE__);                                                                 \
        __builtin_trap();                                                                          \
    } while (0)

#include "engine/device/run.h"

enum { FIXTURE_THREADS = 3 };

/* The engine has one CPU rank, engine->devices[0]. A test finds its fixture in *state. */
typedef struct {
    Engine *engine;
    Stream stream; /* On the host or on the rank. */
    Run run;       /* Begun on `stream`. */
} Fixture;

int fixture_on_host(void **state);
int fixture_on_rank(void **state);

/* Fails the test if any memory is still charged to the host or the rank. */
int fixture_close(void **state);

#define HOST_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_on_host, fixture_close)
#define RANK_TEST(test)                                                                            \
    { #test " on a rank", test, fixture_on_rank, fixture_close, NULL }

static inline Run *fixture_run(void **state) {
    return &((Fixture *)*state)->run;
}

/* Ends the run, which drops its pins and its error, and begins another in its place. */
void run_restart(Run *run);

/* Shows the run's message if it has failed. */
#define assert_succeeded(run) assert_string_equal((run)->error.message, "")

/* Checks the run's error, and then clears it. `words` must appear in the message. */
void assert_failed_with(Run *run, Status status, const char *words);
