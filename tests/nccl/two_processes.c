/* The daemon's own NCCL code, with one card. NCCL refuses two ranks of one process on a card, so
 * each rank is a process here, and they pass for two hosts that talk over loopback.
 *
 * Both run each job alone and then together, and the answers must agree. In the middle, one drops
 * out of a transfer: the other must abort it and report the fault, and the next job must work. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/driver.h"
#include "engine/backend/backend.h"
#include "engine/base/clock.h"
#include "engine/comm/threads.h"
#include "engine/cpu/driver.h"
#include "engine/graph/generate.h"
#include "engine/job/execute.h"
#include "tests/unit/support/jobs.h"

enum { RANKS = 2, BUDGET_BYTES = 1 << 30, PATIENCE_SECONDS = 60, DEFAULT_SCALE = 14 };

static const char FAULT[] = "this rank drops out on purpose";

typedef struct {
    int number;
    ThreadChannel *threads;
    Stream stream;
    const CommTransport *nccl;
    int failures;
} Process;

static void expect(Process *process, bool holds, const char *what, const char *detail) {
    process->failures += !holds;
    if (!holds || process->number == 0) {
        printf("%s rank %d: %s %s\n", holds ? "ok    " : "FAILED", process->number, what, detail);
    }
}

static bool is_close(Scalar got, Scalar wanted) {
    double tolerance = type_is_float(wanted.type) ? 1e-9 * fabs(scalar_to_double(wanted)) : 0;
    return fabs(scalar_to_double(got) - scalar_to_double(wanted)) <= tolerance;
}

static bool same_answer(const Outcome *got, const Outcome *wanted) {
    const Entries *left = &got->shown;
    const Entries *right = &wanted->shown;
    bool same = left->count == right->count && (right->count > 0 || !wanted->result.whole) &&
                is_close(result_number(&got->result), result_number(&wanted->result));
    for (uint64_t i = 0; same && i < right->count; i++) {
        same = left->rows[i] == right->rows[i] && left->cols[i] == right->cols[i] &&
               is_close(scalar_load(left->type, left->values, i),
                        scalar_load(right->type, right->values, i));
    }
    return same;
}

static Error run_together(Process *process, const Job *job, const CommTransport *transport,
                          Comm *comm, Outcome *outcome) {
    Run run;
    run_begin(&run, &process->stream);
    *outcome = (Outcome){0};
    if (comm_begin(&run, comm, &process->threads->channel, process->number, transport)) {
        /* A job selects only at its first rank, and the other's answer is checked too. */
        if (job_execute(&run, job, outcome) && !run_leads(&run) && outcome->result.whole) {
            result_select(&run, &outcome->result, &job->selection, &outcome->shown);
        }
    } else { /* Copies cannot reach another process. */
        fail(&run.error, STATUS_NO_DEVICE, "%s", comm->fallback);
    }
    comm_end(&run);
    run_end(&run);
    return run.error;
}

static void check_job(Process *process, const char *name, const Job *job) {
    Run run;
    Outcome alone;
    run_begin(&run, &process->stream);
    job_execute(&run, job, &alone);
    run_end(&run);

    Comm comm;
    Outcome together;
    double start = clock_ms();
    Error error = run_together(process, job, process->nccl, &comm, &together);
    char detail[sizeof error.message * 3];
    snprintf(detail, sizeof detail, "(%llu bytes received, %.0f ms) %s%s",
             (unsigned long long)comm.account.received_bytes, clock_ms() - start, run.error.message,
             error.message);
    expect(process,
           !failed(&run.error) && !failed(&error) && same_answer(&together, &alone) &&
               comm.account.work > 0 && comm.account.received_bytes > 0,
           name, detail);
    outcome_free(&alone);
    outcome_free(&together);
}

static bool drop_out(Run *run, const Gather *gather) {
    (void)gather;
    usleep(200 * 1000); /* Until the other rank is well into its transfer. */
    run->comm->channel->set_fault(run, true);
    return fail(&run->error, STATUS_DEVICE_FAULT, "%s", FAULT);
}

static void check_fault(Process *process, const Job *job) {
    CommTransport faulty = *process->nccl;
    if (process->number == 1) {
        faulty.all_gather = drop_out;
    }
    Comm comm;
    Outcome outcome;
    Error error = run_together(process, job, &faulty, &comm, &outcome);
    expect(process, strcmp(error.message, FAULT) == 0, "a fault ends the job:", error.message);
    outcome_free(&outcome);
}

static void check_graph(Process *process, Generator generator) {
    generator.weighted = true;
    generator.type = TYPE_FP64;
    Run run;
    run_begin(&run, &process->stream);
    SCOPED_GRAPH *graph = graph_generate(&run, &generator, FORMAT_SPARSE, false);
    run_end(&run);
    expect(process, graph != NULL, GENERATOR_NAMES[generator.kind], run.error.message);
    if (!graph) {
        return;
    }
    bool is_wheel = generator.kind == GENERATOR_WHEEL;
    const char *const jobs[] = {
        "{'op': 'spmv', 'a': 'g', 'x': 3}",
        "{'op': 'mxm', 'a': 'g', 'b': 'g', 'mask': 'g'}",
        "{'op': 'pagerank', 'graph': 'g', 'iterations': 10}",
        "{'op': 'bfs', 'graph': 'g', 'source': 2}",
        "{'op': 'sssp', 'graph': 'g', 'source': 2}",
        "{'op': 'components', 'graph': 'g'}",
        "{'op': 'triangles', 'graph': 'g', 'per_vertex': true}",
        "{'op': 'clustering', 'graph': 'g'}",
        is_wheel ? "{'op': 'ktruss', 'graph': 'g', 'k': 3}"
                 : "{'op': 'ktruss', 'graph': 'g', 'k': 5}",
        "{'op': 'jaccard', 'graph': 'g'}",
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        Request request;
        Job job = parse_job(&request, run.engine, (Graph *[]){graph, NULL}, jobs[i]);
        job.selection = selection_of_all();
        check_job(process, job.call.operation->name, &job);
        if (i == 0 && is_wheel) {
            check_fault(process, &job);
        }
        request_free(&request);
    }
}

static int be_rank(int number, ThreadChannel *threads, int scale) {
    setenv("NCCL_HOSTID", number ? "second" : "first", 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
    alarm(PATIENCE_SECONDS);
    Error error = {0};
    Process process = {.number = number, .threads = threads};
    Engine *engine = engine_create(&(EngineConfig){.host_driver = cpu_driver()}, &error);
    if (!engine || !engine_add_device(engine, cuda_driver(), 0, BUDGET_BYTES, 1, &error) ||
        !stream_open(&process.stream, &engine->devices[0], false, &error)) {
        printf("FAILED rank %d: %s\n", number, error.message);
        return 1;
    }
    process.nccl = cuda_driver()->backend->between_cards;
    check_graph(&process, (Generator){GENERATOR_KRONECKER, .scale = scale, .edge_factor = 16});
    check_graph(&process, (Generator){GENERATOR_WHEEL, .spokes = (int64_t)1 << scale});
    stream_close(&process.stream);
    engine_destroy(engine);
    return process.failures > 0;
}

int main(int count, char **arguments) {
    int scale = count > 1 ? (int)strtol(arguments[1], NULL, 10) : DEFAULT_SCALE;
    Error error = {0};
    setvbuf(stdout, NULL, _IOLBF, 0);
    ThreadChannel *threads =
        mmap(NULL, sizeof *threads, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t second =
        threads != MAP_FAILED && thread_channel_open(threads, RANKS, &error) ? fork() : -1;
    if (second < 0) {
        perror("starting the second rank");
        return 1;
    }
    int own_status = be_rank(second == 0, threads, scale);
    if (second == 0) {
        return own_status;
    }
    int other_status = 0;
    bool passed = waitpid(second, &other_status, 0) == second && !other_status && !own_status;
    puts(passed ? "Both ranks passed." : "FAILED");
    return !passed;
}
