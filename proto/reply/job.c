#include "proto/reply/job.h"

#include "proto/export/export.h"
#include "proto/reply/problem.h"

const char *const JOB_STATE_NAMES[JOB_STATE_COUNT] = {"queued", "running", "done", "failed",
                                                      "cancelled"};

static void write_versions(Writer *writer, const Request *request) {
    begin_object(writer, "versions");
    for (int i = 0; i < request->graph_count; i++) {
        write_integer(writer, request->graphs[i]->name, request->graphs[i]->version);
    }
    end_object(writer);
}

void write_prefetched(Writer *writer, const Outcome *outcome) {
    begin_object(writer, "prefetched");
    for (int i = 0; i < outcome->prefetch_count; i++) {
        write_count(writer, outcome->prefetched[i].name, outcome->prefetched[i].bytes);
    }
    end_object(writer);
}

static void write_team(Writer *writer, const TeamReport *team) {
    if (team->count == 0) {
        return;
    }
    write_string(writer, "collectives", team->collectives);
    if (team->fallback[0]) {
        write_string(writer, "collectives_reason", team->fallback);
    }
    begin_array(writer, "shards");
    for (int i = 0; i < team->count; i++) {
        begin_object(writer, NULL);
        if (team->are_processes) {
            write_integer(writer, "node", i);
        }
        if (team->ranks[i].device != HOST_POSITION) {
            write_integer(writer, "device", team->ranks[i].device);
        }
        write_count(writer, "work", team->ranks[i].work);
        write_count(writer, "received_bytes", team->ranks[i].received_bytes);
        end_object(writer);
    }
    end_array(writer);
}

static void write_placement(Writer *writer, const Placement *placement, const Outcome *outcome) {
    begin_object(writer, "placement");
    write_string(writer, "backend", placement->backend);
    begin_array(writer, "devices");
    for (int i = 0; i < placement->device_count; i++) {
        write_integer(writer, NULL, placement->devices[i]);
    }
    end_array(writer);
    if (placement->processes > 0) {
        write_integer(writer, "nodes", placement->processes);
    }
    if (placement->gathers || placement->has_gathered) {
        write_flag(writer, "gathered", true);
    }
    write_string(writer, "lane", placement->is_long ? "long" : "short");
    write_count(writer, "work", placement->work);
    begin_object(writer, "estimate_ms");
    write_measure(writer, "cpu", placement->cpu_ms);
    if (placement->gpu_ms >= 0) {
        write_measure(writer, "gpu", placement->gpu_ms);
    }
    end_object(writer);
    write_count(writer, "bytes_to_move", placement->bytes_to_move);
    write_count(writer, "memory_bytes", placement->memory_bytes);
    write_count(writer, "streamed_bytes",
                outcome ? outcome->streamed_bytes : placement->streamed_bytes);
    write_string(writer, "reason", placement->reason);
    if (outcome) {
        write_string(writer, "kernel", outcome->kernel);
        write_prefetched(writer, outcome);
        write_team(writer, &outcome->team);
    }
    end_object(writer);
}

static void write_timing(Writer *writer, const JobReport *report) {
    begin_object(writer, "timing_ms");
    write_measure(writer, "queue", report->queue_ms);
    if (report->outcome) {
        write_measure(writer, "prefetch", report->outcome->prefetch_ms);
        write_measure(writer, "plan", report->outcome->plan_ms);
        write_measure(writer, "compute", report->outcome->compute_ms);
    }
    write_measure(writer, "total", report->total_ms);
    end_object(writer);
}

static void write_stored(Writer *writer, const Graph *stored) {
    begin_object(writer, "stored");
    write_string(writer, "name", stored->name);
    write_string(writer, "kind", graph_is_vector(stored) ? "vector" : "graph");
    write_integer(writer, "version", stored->version);
    end_object(writer);
}

static void write_warnings(Writer *writer, const Result *result) {
    begin_array(writer, "warnings");
    for (int i = 0; i < result->warning_count; i++) {
        write_string(writer, NULL, result->warnings[i].text);
    }
    end_array(writer);
}

void write_job_summary(Writer *writer, const JobReport *report) {
    write_string(writer, "id", report->id);
    write_string(writer, "op", report->job->call.operation->name);
    write_string(writer, "state", JOB_STATE_NAMES[report->state]);
    write_measure(writer, "progress", report->progress);
    write_versions(writer, report->request);
    write_placement(writer, report->placement, report->outcome);
    write_timing(writer, report);
    if (report->error) {
        begin_object(writer, "error");
        write_problem_members(writer, report->error);
        end_object(writer);
    } else if (report->outcome && report->outcome->stored) {
        write_stored(writer, report->outcome->stored);
    }
    if (!report->error && report->outcome && report->outcome->result.warning_count > 0) {
        write_warnings(writer, &report->outcome->result);
    }
}

static void write_program_account(Writer *writer, const ProgramAccount *account) {
    begin_array(writer, "loops");
    for (int i = 0; i < account->loop_count; i++) {
        begin_object(writer, NULL);
        write_string(writer, "step", account->loops[i].step);
        write_count(writer, "iterations", account->loops[i].iterations);
        write_flag(writer, "converged", account->loops[i].converged);
        end_object(writer);
    }
    end_array(writer);
    begin_object(writer, "report");
    for (int i = 0; i < account->report_count; i++) {
        write_scalar(writer, account->report[i].name, account->report[i].value);
    }
    end_object(writer);
}

void write_job_result(Writer *writer, const Job *job, const Outcome *outcome) {
    Listing listing = listing_of_selected(&outcome->result, &job->selection, &outcome->shown);
    begin_object(writer, "result");
    if (outcome->result.program.loops) {
        write_program_account(writer, &outcome->result.program);
    }
    write_result_members(writer, &listing);
    end_object(writer);
}

void write_explanation_members(Writer *writer, const Request *request, const Job *job,
                               const Placement *placement) {
    write_string(writer, "op", job->call.operation->name);
    write_versions(writer, request);
    write_placement(writer, placement, NULL);
    write_count(writer, "memory_bytes", placement->memory_bytes);
}
