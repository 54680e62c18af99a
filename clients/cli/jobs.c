/* The commands on jobs. */
#include <ctype.h>
#include <signal.h>
#include <string.h>

#include "clients/cli/commands.h"
#include "clients/cli/contract.h"
#include "clients/cli/display.h"
#include "clients/cli/fields.h"
#include "clients/cli/http.h"
#include "clients/cli/program.h"

static const char JOB_ROUTE[] = "/v1/jobs/%s";
static const char RESULT_ROUTE[] = "/v1/jobs/%s/result";

/* A signal handler can reach nothing but a global. */
static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = 1;
}

static bool has_state(const json_t *job, const char *state) {
    return strcmp(text_of(job, "state"), state) == 0;
}

static json_t *in_capitals(const char *text) {
    SCOPED_TEXT *capitals = format_text("%s", text);
    for (char *letter = capitals; *letter; letter++) {
        *letter = (char)toupper((unsigned char)*letter);
    }
    return json_string(capitals);
}

static size_t shown_count(const json_t *result) {
    return json_array_size(
        json_object_get(result, json_object_get(result, "ids") ? "ids" : "rows"));
}

static void add_column(json_t *table, const char *heading, const json_t *column) {
    json_array_append_new(json_array_get(table, 0), in_capitals(heading));
    for (size_t i = 0; i < json_array_size(column); i++) {
        json_array_append(json_array_get(table, i + 1), json_array_get(column, i));
    }
}

/* `members` has the schema of each member of a result. A column's has a heading. */
static void print_entries(const json_t *result, json_t *members) {
    size_t count = shown_count(result);
    json_t *table = json_array();
    for (size_t line = 0; line <= count; line++) {
        json_array_append_new(table, json_array());
    }
    const char *name;
    json_t *member;
    json_object_foreach(members, name, member) {
        const char *heading = text_of(member, "x-heading");
        json_t *column = json_object_get(result, name);
        if (*heading && json_is_array(column)) {
            add_column(table, heading, column);
        } else if (*heading) { /* Records have an array for each field. */
            const char *field;
            json_t *values;
            json_object_foreach(column, field, values) {
                add_column(table, field, values);
            }
        }
    }
    print_table(table);
}

static void print_result(const json_t *result, json_t *members) {
    if (!json_object_get(result, "values")) {
        SCOPED_TEXT *value = display_text(json_object_get(result, "value"));
        puts(value);
        fflush(stdout);
        return;
    }
    print_entries(result, members);
    if (json_is_true(json_object_get(result, "truncated"))) {
        fprintf(stderr, "Showing %zu of %lld entries; -o FILE writes them all.\n",
                shown_count(result), json_integer_value(json_object_get(result, "count")));
    }
}

/* On standard error, so that a pipe gets the table alone. */
static void print_summary(const json_t *job, const json_t *members) {
    json_t *result = json_object_get(job, "result");
    bool has_entries = json_object_get(result, "values") != NULL;
    const char *key;
    json_t *value;
    json_object_foreach(result, key, value) {
        bool is_fact = !*text_of(json_object_get(members, key), "x-heading") &&
                       !is_among(key, NAMES("count", "type", "truncated"));
        if (is_fact && (has_entries || strcmp(key, "value") != 0)) {
            SCOPED_TEXT *text = display_text(value);
            fprintf(stderr, "%s: %s\n", key, text);
        }
    }
    print_warnings(job);
    const json_t *placement = json_object_get(job, "placement");
    fprintf(stderr, "Job %s took %.2f ms on the %s: %s\n", text_of(job, "id"),
            json_number_value(json_object_get(json_object_get(job, "timing_ms"), "total")),
            text_of(placement, "backend"), text_of(placement, "reason"));
}

static void delete_job(const Invocation *invocation, HttpReply *job) {
    SCOPED_TEXT *path = route(JOB_ROUTE, text_of(job->json, "id"), NO_FIELDS);
    http_send(invocation, (HttpRequest){"DELETE", .path = path}, job);
}

static void await_end(const Invocation *invocation, HttpReply *reply) {
    SCOPED_TEXT *id = format_text("%s", text_of(reply->json, "id"));
    SCOPED_TEXT *poll = route("/v1/jobs/%s?wait=0.2", id, NO_FIELDS);
    while (has_state(reply->json, "queued") || has_state(reply->json, "running")) {
        if (interrupted) {
            clear_progress();
            delete_job(invocation, reply);
            quit(EXIT_CANCELLED, "cancelled job %s", id);
        }
        SCOPED_TEXT *label = format_text("%s %s", id, text_of(reply->json, "state"));
        show_progress(label, json_number_value(json_object_get(reply->json, "progress")));
        http_send(invocation, (HttpRequest){"GET", .path = poll}, reply);
    }
    clear_progress();
}

/* Waits for the job in the reply to end, and shows what came of it. */
static ExitCode follow(const Invocation *invocation, const json_t *contract, HttpReply *reply,
                       Fields selection) {
    await_end(invocation, reply);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    const json_t *job = reply->json;
    if (invocation->json) {
        print_reply(reply);
    }
    if (has_state(job, "cancelled")) {
        return complain(EXIT_CANCELLED, "job %s was cancelled", text_of(job, "id"));
    }
    if (!has_state(job, "done")) {
        const json_t *problem = json_object_get(job, "error");
        return report_problem(problem, json_integer_value(json_object_get(problem, "status")));
    }
    ExitCode code = EXIT_DONE;
    if (invocation->output) {
        code = http_download(invocation, RESULT_ROUTE, text_of(job, "id"), selection);
    } else if (!invocation->json) {
        print_result(json_object_get(job, "result"), contract_members(contract, "Result"));
    }
    if (!invocation->json) {
        print_summary(job, contract_members(contract, "Result"));
    }
    return code;
}

/* An operation that the contract lacks is sent too, and the daemon names those that it has. */
static json_t *read_job(const Invocation *invocation, const json_t *contract, json_t *files) {
    const char *name = invocation->operands[0];
    const char *graph = invocation->operands[1];
    const json_t *operation = contract_operation(contract, name);
    json_auto_t *schemas = contract_fields(contract, operation);
    json_t *job = json_object();
    json_object_set_new(job, "op", json_string(name));
    bool is_program = strcmp(name, "program") == 0;
    if (graph && operation && !is_program) {
        json_object_set_new(job, text_of(operation, "x-operand"), json_string(graph));
    }
    fields_to_json(invocation->fields, schemas, job);
    if (is_program) {
        program_take_parts(job, schemas, files);
        program_add_file(job, graph);
    }
    fields_take_files(job, schemas, files);
    return job;
}

/* The fields that choose entries apply to the file too, also those from a program's file. */
static Fields selection_in(Fields fields, const json_t *job, char **chosen, json_t *keeper) {
    const char *const *names =
        NAMES("top", "top_per_row", "order", "vertices", "missing", "offset", "limit");
    /* An `order` that only chose what to keep would rank the whole file. */
    bool is_order_spent = fields_find(fields, "keep_per_row") && !fields_find(fields, "top") &&
                          !fields_find(fields, "top_per_row");
    int count = 0;
    for (; *names; names++) {
        char *typed = fields_find(fields, *names);
        chosen[count] = typed ? typed : program_field(job, *names, keeper);
        count += chosen[count] && !(is_order_spent && strcmp(*names, "order") == 0);
    }
    return (Fields){chosen, count};
}

/* If it is not kept. */
static bool computes_few_rows(const json_t *job) {
    return is_among(text_of(job, "op"), NAMES("mxm", "spmv")) && json_object_get(job, "vertices") &&
           !json_object_get(job, "store") && !json_object_get(job, "reduce");
}

ExitCode command_run(const Invocation *invocation) {
    json_auto_t *contract = contract_fetch(invocation);
    json_auto_t *files = json_object();
    json_auto_t *job = read_job(invocation, contract, files);
    /* The file is fetched apart, so the result must be kept until then. */
    bool is_kept_for_file =
        invocation->output && !invocation->detach && json_is_false(json_object_get(job, "keep"));
    if (is_kept_for_file && computes_few_rows(job)) {
        return http_download_job(invocation, job, files);
    }
    if (is_kept_for_file) {
        json_object_del(job, "keep");
    }
    /* The first signal cancels the job, and a second ends the program at once. */
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    SCOPED_REPLY reply = {0};
    const char *path = invocation->detach ? "/v1/jobs?wait=0" : "/v1/jobs?wait=0.2";
    http_send(invocation, (HttpRequest){"POST", path, .body = job, .files = files}, &reply);
    if (!invocation->detach) {
        json_auto_t *texts = json_array();
        char *chosen[8] = {0};
        ExitCode code = follow(invocation, contract, &reply,
                               selection_in(invocation->fields, job, chosen, texts));
        if (is_kept_for_file && code == EXIT_DONE) {
            delete_job(invocation, &reply);
        }
        return code;
    }
    if (invocation->json) {
        print_reply(&reply);
    } else {
        puts(text_of(reply.json, "id"));
    }
    return EXIT_DONE;
}

ExitCode command_explain(const Invocation *invocation) {
    json_auto_t *contract = contract_fetch(invocation);
    json_auto_t *files = json_object();
    json_auto_t *job = read_job(invocation, contract, files);
    return http_show(invocation, (HttpRequest){"POST", "/v1/explain", .body = job, .files = files},
                     print_object);
}

static void print_jobs(json_t *listing) {
    json_t *table = json_pack("[[ssssss]]", "ID", "OP", "STATE", "PROGRESS", "BACKEND", "MS");
    json_t *jobs = json_object_get(listing, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        json_t *row = pick_cells(job, NAMES("id", "op", "state"));
        double progress = json_number_value(json_object_get(job, "progress"));
        json_array_append_new(row, json_sprintf("%.0f%%", 100 * progress));
        json_array_append(row, json_object_get(json_object_get(job, "placement"), "backend"));
        json_array_append(row, json_object_get(json_object_get(job, "timing_ms"), "total"));
        json_array_append_new(table, row);
    }
    print_table(table);
}

ExitCode command_jobs(const Invocation *invocation) {
    return http_show(invocation, (HttpRequest){"GET", .path = "/v1/jobs"}, print_jobs);
}

ExitCode command_watch(const Invocation *invocation) {
    SCOPED_TEXT *path = route("/v1/jobs/%s?wait=0", invocation->operands[0], NO_FIELDS);
    SCOPED_REPLY reply = {0};
    json_auto_t *contract = contract_fetch(invocation);
    http_send(invocation, (HttpRequest){"GET", .path = path}, &reply);
    return follow(invocation, contract, &reply, NO_FIELDS);
}

ExitCode command_result(const Invocation *invocation) {
    return http_download(invocation, RESULT_ROUTE, invocation->operands[0], invocation->fields);
}

ExitCode command_cancel(const Invocation *invocation) {
    SCOPED_TEXT *path = route(JOB_ROUTE, invocation->operands[0], NO_FIELDS);
    return http_show(invocation, (HttpRequest){"DELETE", .path = path}, NULL);
}
