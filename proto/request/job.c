#include "proto/request/job.h"

#include <ctype.h>

#include "engine/linear/linear.h"
#include "proto/request/call.h"
#include "proto/request/form.h"
#include "proto/request/operator.h"
#include "proto/request/program.h"
#include "proto/request/selection.h"
#include "proto/request/values.h"

enum { MOST_QUICK_EFFORT = 4 };

#define IN_PRODUCT(member) .offset = offsetof(LinearJob, member)

const char *const WHERE_NAMES[WHERE_LISTED] = {
    [WHERE_AUTO] = "auto", [WHERE_CPU] = "cpu", [WHERE_GPU] = "gpu"};

/* In a query, a list is written 0,1. */
static bool read_positions(const Input *input, Job *job) {
    IdList list;
    if (!read_ids(input, &list)) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        int64_t position = 0;
        if (i == MAX_DEVICES || !id_as_integer(list.items[i], &position) || position < 0) {
            return input_reject(input, "auto, cpu, gpu, or 1 to 8 positions, such as 0,1");
        }
        job->devices[job->device_count++] = (int)min_u64((uint64_t)position, INT32_MAX);
    }
    job->where = WHERE_LISTED;
    return true;
}

static bool read_device(const Input *input, void *target) {
    Job *job = target;
    if (input->in_query && isdigit((unsigned char)*json_string_value(input->json))) {
        return read_positions(input, job);
    }
    if (json_is_string(input->json)) {
        return read_choice(input, &job->where);
    }
    size_t count = json_array_size(input->json);
    if (count < 1 || count > MAX_DEVICES) {
        return input_reject(input, "auto, cpu, gpu, or a list of 1 to 8 positions, such as [0]");
    }
    const uint64_t *positions = read_array(input, read_count, sizeof *positions, &count);
    for (size_t i = 0; positions && i < count; i++) {
        job->devices[job->device_count++] = (int)min_u64(positions[i], INT32_MAX);
    }
    job->where = WHERE_LISTED;
    return positions != NULL;
}

static bool read_timeout(const Input *input, void *target) {
    return read_real(input, target) &&
           (*(double *)target > 0 || input_reject(input, "a number of seconds above 0"));
}

static const Field COMMON_FIELDS[] = {
    {"device", read_device, .offset = offsetof(JobRequest, job), CHOICES(WHERE_NAMES)},
    {"timeout", read_timeout, .offset = offsetof(JobRequest, timeout)},
    {"priority", read_integer, .offset = offsetof(JobRequest, priority)},
    {"store", read_name, .offset = offsetof(JobRequest, store)},
    {"replace", read_flag, .offset = offsetof(JobRequest, replace)},
    {"if_version", read_count, .offset = offsetof(JobRequest, if_version)},
    {"keep", read_flag, .offset = offsetof(JobRequest, keep)},
    {0},
};

/* The job picks the entries, so that a bad choice stores nothing. A plain range needs no picking.
 */
static void plan_export(JobRequest *parsed, const ExportOptions *export) {
    Selection *selection = &parsed->job.selection;
    parsed->is_exported = true;
    parsed->export = *export;
    parsed->selection = *selection;
    if (selection_is_range(selection)) {
        selection->limit = 0;
    }
}

bool job_is_slow_to_check(Request *request) {
    Input input = body_input(request);
    return is_program(&input) || check_effort(input.json) > MOST_QUICK_EFFORT;
}

bool read_job_request(Request *request, const ExportOptions *export, JobRequest *parsed) {
    Input input = body_input(request);
    if (!json_is_object(input.json)) {
        return input_reject(&input, "a JSON object with `op`");
    }
    *parsed = (JobRequest){.if_version = NOT_GIVEN, .keep = true};
    Job *job = &parsed->job;
    *job = job_of((OperationCall){0});
    if (export) {
        job->selection = selection_of_all();
    }
    if (!(is_program(&input) ? read_program
                             : read_call)(&input, &job->call, (FieldGroup){COMMON_FIELDS, parsed},
                                          (FieldGroup){SELECTION_FIELDS, &job->selection}) ||
        !request_check_parts_used(request)) {
        return false;
    }
    job->store = parsed->store != NULL;
    job->is_read_once = !parsed->keep;
    job_bind(job);
    if (!job->store && parsed->if_version != NOT_GIVEN) {
        return fail(request->error, STATUS_BAD_FIELD,
                    "`if_version` is the version that `store` replaces; give `store` too");
    }
    if (export) {
        plan_export(parsed, export);
    } else {
        job->selection.limit = min_u64(job->selection.limit, MAX_INLINE_ENTRIES);
    }
    return true;
}

bool read_multiply_query(Request *request, json_t *query, JobRequest *parsed) {
    static const Field PRODUCT_FIELDS[] = {
        {"transpose", read_flag, IN_PRODUCT(a.transpose)},
        {"semiring", read_semiring_name, IN_PRODUCT(semiring)},
        {"type", read_choice, IN_PRODUCT(type.type), .choices = TYPE_NAMES,
         .choice_count = NUMBER_TYPE_COUNT},
        {"deterministic", read_flag, IN_PRODUCT(deterministic)},
        {0},
    };
    static const Field JOB_FIELDS[] = {
        {"fill", read_scalar, .offset = offsetof(JobRequest, export.fill)},
        {"device", read_device, .offset = offsetof(JobRequest, job), CHOICES(WHERE_NAMES)},
        {"timeout", read_timeout, .offset = offsetof(JobRequest, timeout)},
        {0},
    };
    LinearJob *product = request_allocate(request, 1, sizeof *product);
    if (!product) {
        return false;
    }
    *product = (LinearJob)LINEAR_DEFAULTS(OP_SPMV);
    product->a.kind = OPERAND_STORED;
    *parsed = (JobRequest){.job = job_of(linear_call(product))};
    parsed->job.selection.limit = 0;
    parsed->export.fill = scalar_zero(TYPE_AUTO);
    Input input = query_input(request, query);
    return read_object(&input,
                       (FieldGroup[]){{PRODUCT_FIELDS, product}, {JOB_FIELDS, parsed}, {0}});
}

void multiply_set_x(Job *job, Graph *x, bool is_by_columns) {
    bool is_matrix = x && !graph_is_vector(x);
    LinearJob *product = job->call.parameters;
    product->operation = job->call.operation = is_matrix ? &OP_MXM : &OP_SPMV;
    product->b =
        (Operand){.kind = OPERAND_STORED, .graph = x, .transpose = is_matrix && is_by_columns};
}
