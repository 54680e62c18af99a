/* A program's JSON. One that is accepted is run, for a moment. */
#include "engine/base/clock.h"
#include "engine/job/execute.h"
#include "proto/request/job.h"
#include "proto/request/program.h"
#include "tests/fuzz/harness.h"

static const double MOST_MS = 5;

static void run_briefly(Run *parent, const Job *job) {
    Run run;
    run_begin_on_host(&run, parent->engine);
    run.deadline_ms = clock_ms() + MOST_MS;
    Outcome outcome;
    bool is_done = job_execute(&run, job, &outcome);
    REQUIRE(is_done != failed(&run.error));
    REQUIRE_SAYING(run.error.status != STATUS_INTERNAL, run.error.message);
    outcome_free(&outcome);
    run_end(&run);
}

void fuzz(Run *run, FuzzBytes input) {
    CLEANUP(request_free) Request request = request_on(run);
    if (!request_read_body(&request, source_of(&input))) {
        return;
    }
    Input body = body_input(&request);
    if (!is_program(&body)) {
        return;
    }
    JobRequest parsed;
    bool is_read = read_job_request(&request, NULL, &parsed);
    REQUIRE(is_read != failed(&run->error));
    REQUIRE_SAYING(run->error.status != STATUS_INTERNAL, run->error.message);
    if (is_read) {
        run_briefly(run, &parsed.job);
    }
}
