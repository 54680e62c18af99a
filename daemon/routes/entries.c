/* The routes that send a graph's, a vector's or a result's entries. */
#include <inttypes.h>

#include "daemon/routes/routes.h"
#include "daemon/service/part_counts.h"
#include "daemon/service/part_entries.h"
#include "proto/export/columnar.h"
#include "proto/request/selection.h"

/* A page of up to this many entries is picked where the result lies; for more, it all comes over.
 */
enum { MAX_PICKED_ENTRIES = 1 << 16 };

typedef struct {
    const Result *result;
    Device *device; /* Where the result was computed. */
    const char *file_name;
    Selection selection;
    ExportOptions options;
    Entries picked;
    PartEntries parts;
    bool is_whole; /* Known once it has been sent. */
} Export;

static void perform_selection(Task *task, Run *run) {
    Export *export = task->context;
    result_select(run, export->result, &export->selection, &export->picked);
}

static bool pick_entries(Call *call, Export *export) {
    if (!device_is_host(export->device)) {
        Task task = {.device = export->device,
                     .team = call->tenant->team,
                     .control = &call->control,
                     .context = export,
                     .perform = perform_selection};
        bool is_picked = workers_perform(call->service->workers, &task, call_error(call));
        if (call_error(call)->status != STATUS_NO_MEMORY) {
            return is_picked;
        }
        error_clear(call_error(call));
    }
    return result_select(&call->run, export->result, &export->selection, &export->picked);
}

/* A SciPy matrix of the `top` entries has them in id order, so those are sorted here. */
static bool list_parts(Call *call, Export *export, Listing *listing) {
    bool is_scipy = export->options.format == EXPORT_NPZ && !export->options.records;
    if (!part_entries_open(&call->run, export->result, &export->selection, &export->parts,
                           listing)) {
        return false;
    }
    listing->pages->has_failed = &call->reply.body.failed;
    return !is_scipy || !listing->is_by_value || part_entries_gather(&export->parts, listing);
}

static bool list_entries(Call *call, Export *export, Listing *listing) {
    const Selection *selection = &export->selection;
    if (export->result->whole && matrix_is_distributed(export->result->whole->matrix)) {
        return list_parts(call, export, listing);
    }
    bool is_page_on_device =
        !device_is_host(export->device) && selection->limit <= MAX_PICKED_ENTRIES;
    if (!export->result->whole || (selection_is_range(selection) && !is_page_on_device)) {
        return listing_of_range(&call->run, export->result, selection->offset, selection->limit,
                                listing);
    }
    if (!pick_entries(call, export)) {
        return false;
    }
    *listing = listing_of_selected(export->result, selection, &export->picked);
    return true;
}

Text *begin_export(Call *call, ExportFormat format, const char *file_name) {
    if (format != EXPORT_JSON) {
        reply_add_header(&call->reply, "Content-Disposition", "attachment; filename=\"%s.%s\"",
                         file_name, EXPORT_NAMES[format]);
    }
    reply_add_header(&call->reply, "Vary", "Accept");
    return call_reply_stream(call, EXPORT_MEDIA_TYPES[format]);
}

static bool send_listing(Call *call, const Listing *listing, const ExportOptions *options,
                         const char *file_name) {
    ExportFormat format = options->format;
    SCOPED_CHARGE scratch = {0};
    if (!export_check(listing, options, call_error(call)) ||
        (export_is_columnar(format) && !check_columnar_export(format, call_error(call))) ||
        (format == EXPORT_NPZ && !charge_set(&scratch, call->service->engine,
                                             npz_scratch_bytes(listing), call_error(call)))) {
        return false;
    }
    Text *body = begin_export(call, format, file_name);
    if (export_is_columnar(format)) {
        return export_columnar(&call->run, body, listing, options);
    }
    export_listing(body, listing, options);
    return !failed(call_error(call));
}

static bool send_entries(Call *call, Export *export) {
    Listing listing;
    bool is_sent = list_entries(call, export, &listing) &&
                   send_listing(call, &listing, &export->options, export->file_name);
    export->is_whole = is_sent && (!export->result->whole || listing_is_whole(&listing));
    entries_free(&export->picked);
    part_entries_close(&export->parts);
    return is_sent;
}

/* They come in a POST's body when `vertices` is more than a URL can hold. */
static bool read_parameters(Call *call, Export *export) {
    Request *request = &call->request;
    Input input =
        call->route->body == BODY_JSON ? body_input(request) : query_input(request, call->query);
    return read_export(input, &export->selection, &export->options, (FieldGroup){0});
}

bool export_named(Call *call) {
    Export export = {.device = &call->service->engine->host};
    if (!read_parameters(call, &export)) {
        return false;
    }
    SCOPED_GRAPH *graph = get_named(call);
    if (!graph) {
        return false;
    }
    Result result = {.whole = graph};
    export.result = &result;
    export.file_name = graph->name;
    export.options.is_stored = true;
    return send_entries(call, &export);
}

bool export_vertices(Call *call) {
    Export export = {.device = &call->service->engine->host};
    bool by_col = false;
    if (!read_vertices_query(&call->request, call->query, &export.selection, &export.options,
                             &by_col)) {
        return false;
    }
    SCOPED_GRAPH *graph = get_named(call);
    if (!graph) {
        return false;
    }
    Run *run = &call->run;
    SCOPED_MATRIX *degrees = graph_line_lengths(run, graph, by_col);
    Ids *ids = by_col ? graph->col_ids : graph->row_ids;
    SCOPED_GRAPH *vertices = degrees ? graph_wrap(run, degrees, NULL, ids) : NULL;
    export.result = &(Result){.whole = vertices};
    export.file_name = graph->name;
    return vertices && send_entries(call, &export);
}

bool export_result(Call *call) {
    Export export = {0};
    if (!read_parameters(call, &export) || !find_job(call)) {
        return false;
    }
    const JobRecord *job = call->job;
    if (!job_has_ended(job)) {
        return fail(call_error(call), STATUS_CONFLICT,
                    "the job has not ended; wait for it with GET /v1/jobs/%s?wait=30", job->id);
    }
    if (!job_succeeded(job, call_error(call))) {
        return false;
    }
    if (!job->result.whole && export.selection.has_vertices) {
        return fail(call_error(call), STATUS_INVALID,
                    "the result is a single number, so `vertices` has nothing to choose from");
    }
    export.result = &job->result;
    export.device = job->work.task.device;
    export.file_name = job->id;
    job_note_fetch(call->job, FETCHED_PART);
    if (!send_entries(call, &export)) {
        return false;
    }
    if (!job->work.parsed.keep) {
        job_forget(call->job);
    } else {
        bool is_all = export.is_whole && !call->reply.body.failed;
        job_note_fetch(call->job, is_all ? FETCHED_ALL : FETCHED_PART);
    }
    return true;
}

bool export_own_result(Call *call) {
    const JobRecord *job = call->job;
    const JobRequest *parsed = &job->work.parsed;
    Listing listing;
    add_job_headers(&call->reply, job);
    if (job->result.whole) {
        reply_add_header(&call->reply, "X-Count", "%" PRIu64, job->result.whole->matrix->entries);
    }
    return job_listing(&call->run, parsed, &job->result, &job->picked, &listing) &&
           send_listing(call, &listing, &parsed->export, job->id);
}
