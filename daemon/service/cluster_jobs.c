#include "daemon/service/cluster_jobs.h"

#include <math.h>
#include <stdio.h>

#include "daemon/cluster/graphs.h"
#include "engine/comm/exchange.h"
#include "engine/device/memory.h"
#include "engine/graph/distributed.h"
#include "engine/linear/linear.h"
#include "proto/request/form.h"

/* What reading a request again takes, beside its body and its graphs. */
typedef struct {
    bool is_exported;
    bool is_multiply; /* The body is that route's query, and the graphs are a and x. */
    bool transposes_x;
} Rereading;

static const LinearJob *product_of(const JobRequest *parsed) {
    return parsed->array.ndim > 0 ? parsed->job.call.parameters : NULL;
}

static Rereading reading_of(const JobRequest *parsed) {
    const LinearJob *product = product_of(parsed);
    return (Rereading){parsed->is_exported, product != NULL, product && product->b.transpose};
}

static int graph_count_of(const Request *request, const JobRequest *parsed) {
    return product_of(parsed) ? 2 : request->graph_count;
}

static Graph *graph_of(const Request *request, const JobRequest *parsed, int index) {
    return product_of(parsed) && index == 1 ? product_of(parsed)->b.graph : request->graphs[index];
}

static Graph *find_nothing(void *context, const char *name) {
    (void)context;
    (void)name;
    return NULL;
}

/* It knows only the graphs that it is given. */
static Request empty_request(Run *run) {
    return (Request){
        .engine = run->engine,
        .names.find = find_nothing,
        .error = &run->error,
        .control = run->control,
    };
}

static bool read_again(Request *request, Rereading reading, JobRequest *parsed) {
    if (!reading.is_multiply) {
        return read_job_request(request, reading.is_exported ? &(ExportOptions){0} : NULL, parsed);
    }
    if (!read_multiply_query(request, request->body, parsed)) {
        return false;
    }
    ((LinearJob *)parsed->job.call.parameters)->a.graph = request->graphs[0];
    multiply_set_x(&parsed->job, request->graphs[1], reading.transposes_x);
    return true;
}

/* A job on parts */

typedef struct {
    Rereading reading;
    bool is_reused;
    int graph_count;
    int part_count; /* Of its form. */
    char part_names[MAX_PARTS][MAX_PART_NAME + 1];
    uint64_t keys[]; /* Of each graph, or 0 for one that is sent. */
} JobOrder;

typedef struct {
    History *history;
    const Request *request;
    const JobRequest *parsed;
    Outcome *outcome;
} LedJob;

static void send_request(Run *run, const JobOrder *order, const LedJob *led) {
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY;
    const Request *request = led->request;
    size_t length = json_dumpb(request->body, NULL, 0, flags);
    SCOPED_MEMORY char *body = memory_allocate(run, length, 1);
    if (body && json_dumpb(request->body, body, length, flags) != length) {
        fail(&run->error, STATUS_NO_MEMORY, "the system refused memory to pass the job on");
    }
    exchange_broadcast(run, LEADER, &(Bytes){body, length});
    for (int i = 0; i < order->part_count && !failed(&run->error); i++) {
        const FormPart *part = &request->form->parts[i];
        exchange_broadcast(run, LEADER, &(Bytes){part->bytes, part->length});
    }
    for (int i = 0; i < order->graph_count && !failed(&run->error); i++) {
        if (order->keys[i] == 0) {
            graph_release(cluster_broadcast_graph(run, graph_of(request, led->parsed, i)));
        }
    }
}

static bool receive_request(Run *run, const JobOrder *order, Request *request, Form *form) {
    Bytes body = {0};
    bool has_come = exchange_broadcast(run, LEADER, &body) &&
                    request_parse_body(request, body.data, body.length);
    memory_free(body.data);
    for (int i = 0; has_come && i < order->part_count; i++) {
        Bytes bytes = {0};
        has_come = exchange_broadcast(run, LEADER, &bytes);
        FormPart *part = &form->parts[form->part_count++];
        *part = (FormPart){.bytes = bytes.data, .length = bytes.length, .is_used = true};
        memcpy(part->name, order->part_names[i], sizeof part->name);
    }
    request->form = form;
    for (int i = 0; has_come && i < order->graph_count; i++) {
        uint64_t key = order->keys[i];
        Graph *graph = key ? cluster_find(run, key) : cluster_broadcast_graph(run, NULL);
        has_come = graph && request_keep_graph(request, graph);
    }
    return has_come;
}

typedef struct {
    RankAccount account;
    double prefetch_ms;
    double plan_ms;
} ProcessReport;

static void add_prefetch(Outcome *outcome, const Prefetch *more) {
    int i = 0;
    while (i < outcome->prefetch_count && strcmp(outcome->prefetched[i].name, more->name) != 0) {
        i++;
    }
    if (i < outcome->prefetch_count) {
        outcome->prefetched[i].bytes += more->bytes;
    } else if (i < MAX_PREFETCHES) {
        outcome->prefetched[outcome->prefetch_count++] = *more;
    }
}

/* Collective. Adds what the followers moved to the leader's report. */
static bool sum_prefetches(Run *run, Outcome *outcome) {
    if (run_on_host(run)) {
        return true;
    }
    size_t count = cluster_leads() ? 0 : (size_t)outcome->prefetch_count;
    SCOPED_RECEIVED all = {0};
    if (!exchange_gather(run, LEADER, (Bytes){outcome->prefetched, count * sizeof(Prefetch)},
                         &all)) {
        return false;
    }
    for (uint64_t at = 0; at < all.starts[cluster_size()]; at += sizeof(Prefetch)) {
        add_prefetch(outcome, (const Prefetch *)(all.data + at));
    }
    return true;
}

/* Collective. As on several devices, the timings are those of the slowest to get ready. */
static void report_processes(Run *run, Outcome *outcome) {
    const Comm *comm = run->comm;
    ProcessReport own = {comm->account, outcome->prefetch_ms, outcome->plan_ms};
    ProcessReport all[MAX_PROCESSES];
    _Static_assert(sizeof own <= NOTE_BYTES, "a report must fit a note");
    if (!comm_exchange(run, &own, all, sizeof own) || !sum_prefetches(run, outcome)) {
        return;
    }
    TeamReport *team = &outcome->team;
    *team = (TeamReport){.count = comm->size, .are_processes = true};
    team->collectives = comm->transport->name;
    snprintf(team->fallback, sizeof team->fallback, "%s", comm->fallback);
    for (int i = 0; i < comm->size; i++) {
        team->ranks[i] = all[i].account;
        double longer_ms =
            all[i].prefetch_ms + all[i].plan_ms - outcome->prefetch_ms - outcome->plan_ms;
        if (longer_ms > 0) {
            outcome->prefetch_ms = all[i].prefetch_ms;
            outcome->plan_ms = all[i].plan_ms;
            outcome->compute_ms = fmax(outcome->compute_ms - longer_ms, 0);
        }
    }
}

static void lead_job(Run *run, const JobOrder *order, const LedJob *led) {
    Job job = led->parsed->job;
    job.is_reused = order->is_reused;
    send_request(run, order, led);
    if (!failed(&run->error) && history_execute(led->history, run, &job, led->outcome)) {
        report_processes(run, led->outcome);
    }
}

static void follow_job(Run *run, const JobOrder *order) {
    CLEANUP(form_free) Form form = {0};
    CLEANUP(request_free) Request request = empty_request(run);
    CLEANUP(outcome_free) Outcome outcome = {0};
    JobRequest parsed;
    if (receive_request(run, order, &request, &form) &&
        read_again(&request, order->reading, &parsed)) {
        parsed.job.is_reused = order->is_reused;
        if (job_execute(run, &parsed.job, &outcome)) {
            report_processes(run, &outcome);
        }
    }
}

static void perform_job(Run *run, const TaskInput *input) {
    if (cluster_leads()) {
        lead_job(run, input->message, input->context);
    } else {
        follow_job(run, input->message);
    }
}

const ClusterTask JOB_TASK = {"job", perform_job};

bool cluster_execute(Run *run, History *history, const Request *request, const JobRequest *parsed,
                     Outcome *outcome) {
    int graph_count = graph_count_of(request, parsed);
    size_t bytes = sizeof(JobOrder) + graph_count * sizeof(uint64_t);
    SCOPED_MEMORY JobOrder *order = memory_zeroed(run, 1, bytes);
    if (!order) {
        return false;
    }
    /* No warmup runs in the other processes, so a job that has earned a plan builds it. */
    Usage usage = history_usage(history, &parsed->job);
    usage.jobs++;
    order->is_reused = usage.plans_at_once || usage_earns_plan(usage);
    order->reading = reading_of(parsed);
    order->graph_count = graph_count;
    for (int i = 0; i < graph_count; i++) {
        order->keys[i] = graph_of(request, parsed, i)->cluster_key;
    }
    order->part_count = request->form ? request->form->part_count : 0;
    for (int i = 0; i < order->part_count; i++) {
        memcpy(order->part_names[i], request->form->parts[i].name, sizeof order->part_names[i]);
    }
    return cluster_run(run, &JOB_TASK, order, bytes, &(LedJob){history, request, parsed, outcome});
}

/* Gathering */

static void perform_gather(Run *run, const TaskInput *input) {
    SCOPED_GRAPH *distributed = cluster_find(run, *(const uint64_t *)input->message);
    Graph *none = NULL;
    if (distributed) {
        graph_gather(run, distributed, cluster_leads() ? input->context : &none);
    }
}

const ClusterTask GATHER_TASK = {"gather", perform_gather};

static bool is_input(OperationCall call, const Graph *graph) {
    const Graph *input = NULL;
    for (int i = 0; (input = call_input(call, i)) && input != graph; i++) {
    }
    return input != NULL;
}

static Graph *gather_for(Run *run, OperationCall call, const Graph *graph) {
    SCOPED_GRAPH *whole = NULL;
    if (cluster_run(run, &GATHER_TASK, &graph->cluster_key, sizeof graph->cluster_key, &whole)) {
        whole->stamp = whole->first_stamp = 0; /* It lasts for one job, and so has no history. */
        return graph_retain(whole);
    }
    if (run->error.status == STATUS_NO_MEMORY) {
        Error cause = run->error;
        error_clear(&run->error);
        fail(
            &run->error, STATUS_NO_MEMORY,
            "this `%s` job cannot run on the parts of a distributed graph, and \"%s\" does not fit "
            "in one process: %.240s",
            call.operation->name, graph->name, cause.message);
    }
    return NULL;
}

bool cluster_gather(Run *run, const Request *request, const JobRequest *parsed, Request *gathered,
                    OperationCall *call) {
    *gathered = empty_request(run);
    for (int i = 0; i < graph_count_of(request, parsed); i++) {
        Graph *graph = graph_of(request, parsed, i);
        bool is_wanted = graph->cluster_key != 0 && is_input(parsed->job.call, graph);
        Graph *whole = is_wanted ? gather_for(run, parsed->job.call, graph) : graph_retain(graph);
        if (!whole || !request_keep_graph(gathered, whole)) {
            return false;
        }
    }
    gathered->body = json_incref(request->body);
    gathered->form = request->form;
    if (gathered->form) {
        gathered->form->array_uses = 0;
    }
    JobRequest again;
    if (!read_again(gathered, reading_of(parsed), &again)) {
        return false;
    }
    *call = again.job.call;
    return true;
}

/* Prefetching */

typedef struct {
    uint64_t key;
    unsigned components;
    Hold hold;
} PrefetchOrder;

static void perform_prefetch(Run *run, const TaskInput *input) {
    const PrefetchOrder *order = input->message;
    SCOPED_GRAPH *graph = cluster_find(run, order->key);
    Outcome unheard;
    Outcome *outcome = cluster_leads() ? input->context : &unheard;
    run->local_depth++;
    bool is_done = graph && graph_prefetch(run, graph, order->components, order->hold, outcome);
    run->local_depth--;
    if (is_done) {
        sum_prefetches(run, outcome);
    }
}

const ClusterTask PREFETCH_TASK = {"prefetch", perform_prefetch};

bool cluster_prefetch(Run *run, Graph *graph, unsigned components, Hold hold, Outcome *outcome) {
    PrefetchOrder order = {graph->cluster_key, components, hold};
    return cluster_run(run, &PREFETCH_TASK, &order, sizeof order, outcome);
}
