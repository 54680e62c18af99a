#include "tests/unit/support/fixture.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/cpu/driver.h"

static int fixture_open(void **state, bool on_rank) {
    Error error = {0};
    Fixture *fixture = calloc(1, sizeof *fixture);
    assert_non_null(fixture);
    *state = fixture;
    EngineConfig config = {
        .host_driver = cpu_driver(), .threads = FIXTURE_THREADS, .host_memory = (uint64_t)1 << 30};
    fixture->engine = engine_create(&config, &error);
    assert_non_null(fixture->engine);
    assert_true(engine_add_device(fixture->engine, cpu_driver(), 0, config.host_memory, 1, &error));
    Device *device = on_rank ? &fixture->engine->devices[0] : &fixture->engine->host;
    assert_true(stream_open(&fixture->stream, device, false, &error));
    run_begin(&fixture->run, &fixture->stream);
    return 0;
}

int fixture_on_host(void **state) {
    return fixture_open(state, false);
}

int fixture_on_rank(void **state) {
    return fixture_open(state, true);
}

int fixture_close(void **state) {
    Fixture *fixture = *state;
    run_end(&fixture->run);
    stream_close(&fixture->stream);
    uint64_t on_host = fixture->engine->host.used;
    uint64_t on_rank = fixture->engine->devices[0].used;
    engine_destroy(fixture->engine);
    free(fixture);
    if (on_host || on_rank) {
        print_error("leaked %" PRIu64 " bytes on the host and %" PRIu64 " on the rank\n", on_host,
                    on_rank);
        return -1;
    }
    return 0;
}

void run_restart(Run *run) {
    run_end(run);
    run_begin(run, run->stream);
}

void assert_failed_with(Run *run, Status status, const char *words) {
    if (run->error.status != status || !strstr(run->error.message, words)) {
        fail_msg("expected status %d with \"%s\", got %d: \"%s\"", status, words, run->error.status,
                 run->error.message);
    }
    error_clear(&run->error);
}
