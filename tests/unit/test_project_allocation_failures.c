/* Whichever allocation fails in a projection, the result is a clean error and no leak. */
#include "engine/io/table/load.h"
#include "engine/job/execute.h"
#include "tests/unit/support/faults.h"
#include "tests/unit/support/jobs.h"

static const char ROWS[] = "a,b,n,far,w\n"
                           "ann,bo,1,18446744073709551615,0.5\n"
                           "bo,ann,2,3,\n"
                           "ann,bo,3,20,2\n"
                           "cy,,4,3,1\n";

static int64_t read_text(void *context, void *destination, size_t capacity, Error *error) {
    (void)error;
    const char **rest = context;
    size_t count = min_u64(capacity, strlen(*rest));
    memcpy(destination, *rest, count);
    *rest += count;
    return (int64_t)count;
}

/* Each attempt has its own table, so that ordering its texts can fail too. */
static bool attempt_job(Run *run, const void *text) {
    Run host;
    run_begin_on_host(&host, run->engine);
    const char *rest = ROWS;
    TableOptions options = table_load_defaults();
    options.types = (GivenTypes){&(ColumnSchema){"far", HOLDS_NUMBERS, .type = TYPE_UINT64}, 1};
    SCOPED_GRAPH *table = table_load(&host, (ByteSource){read_text, (void *)&rest}, &options);
    run_end(&host);
    assert_succeeded(&host);
    Request request;
    Job job = parse_job(&request, run->engine, (Graph *[]){table, NULL}, text);
    faults_begin();
    Outcome outcome;
    bool done = job_execute(run, &job, &outcome);
    outcome_free(&outcome);
    request_free(&request);
    return done;
}

#define PROJECT "'op': 'project', 'table': 'g', "

static void projections(void **state) {
    const char *const jobs[] = {
        "{" PROJECT "'source': 'a', 'target': 'b', 'weight': 'n', 'where': 'a != b', "
        "'directed': false, 'store': 's'}",
        "{" PROJECT "'source': 'far', 'target': 'n', 'duplicates': 'error'}",
        "{'op': 'program', 'steps': [{'let': '$v', " PROJECT "'id': 'b'}, "
        "{'let': '$x', " PROJECT "'id': 'a', 'values': ['n', 'w'], 'ids_from': '$v'}]}",
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        fail_each_allocation(fixture_run(state), jobs[i], attempt_job, jobs[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {HOST_TEST(projections), RANK_TEST(projections)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
