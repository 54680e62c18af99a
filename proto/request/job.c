#include "proto/request/job.h"

#include <ctype.h>

#include "proto/request/form.h"
#include "proto/request/operand.h"
#include "proto/request/selection.h"
#include "proto/request/values.h"

#define IN_JOB(member) .offset = offsetof(JobRequest, job.member)
#define IN_ALGORITHM(member) IN_JOB(algorithm.member)
#define ALL_ALGORITHM_OPTIONS IN_JOB(algorithm)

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

static bool read_semiring(const Input *input, void *target) {
    const char *name = json_string_value(input->json);
    if (name && semiring_parse(name, target)) {
        return true;
    }
    SCOPED_TEXT expected = {0};
    text_add(&expected, "MONOID_MULTIPLY, such as plus_times, where MONOID is ");
    list_choices(&expected, MONOID_NAMES, MONOID_COUNT);
    text_add(&expected, " and MULTIPLY is ");
    list_choices(&expected, MULTIPLY_NAMES, MULTIPLY_COUNT);
    text_char(&expected, '\0');
    return input_reject(input, expected.failed ? "a semiring's name" : expected.data);
}

static const char *const MODE_NAMES[] = {[false] = "intersect", [true] = "union"};

static bool read_fills(const Input *input, void *target) {
    Job *job = target;
    size_t count = json_array_size(input->json);
    if (count != COUNT_OF(job->fill)) {
        return input_reject(input, "two numbers, for an absent entry of `a` and of `b`");
    }
    const Scalar *fills = read_array(input, read_scalar, sizeof *fills, &count);
    if (fills) {
        memcpy(job->fill, fills, sizeof job->fill);
    }
    job->has_fill = true;
    return fills != NULL;
}

static bool read_source(const Input *input, void *target) {
    AlgorithmOptions *options = target;
    options->has_source = true;
    return read_id(input, &options->source);
}

static bool read_sources(const Input *input, void *target) {
    AlgorithmOptions *options = target;
    options->has_sources = true;
    return read_ids(input, &options->sources);
}

static bool read_target(const Input *input, void *target) {
    AlgorithmOptions *options = target;
    options->has_target = true;
    return read_id(input, &options->target);
}

static bool read_pair(const Input *input, void *target) {
    if (json_array_size(input->json) != 2) {
        return input_reject(input, "a pair of ids, [u, v]");
    }
    return read_id_pair(input, target, (Id *)target + 1);
}

static bool read_pairs(const Input *input, void *target) {
    AlgorithmOptions *options = target;
    size_t count = 0;
    options->has_pairs = true;
    options->pairs.items = read_array(input, read_pair, 2 * sizeof(Id), &count);
    options->pairs.count = 2 * count;
    return options->pairs.items != NULL;
}

static const char *const MXM_REDUCTIONS[] = {[REDUCE_ROWS] = "rows", [REDUCE_SCALAR] = "scalar"};
static const char *const SPMV_REDUCTIONS[] = {[REDUCE_SCALAR] = "scalar"};

#define GRAPH_FIELD                                                                                \
    { "graph", read_graph_operand, IN_JOB(a), .required = true }
#define TYPE_FIELD                                                                                 \
    { "type", read_choice, IN_JOB(type), CHOICES(TYPE_NAMES) }
#define KEEP_FIELD                                                                                 \
    { "keep_per_row", read_positive, IN_JOB(keep.count) }

enum { MAX_OPERATION_FIELDS = 10 };

/* What each operation takes, besides COMMON_FIELDS and SELECTION_FIELDS. */
static const Field OPERATION_FIELDS[OPERATION_COUNT][MAX_OPERATION_FIELDS] = {
    [OP_MXM] = {{"a", read_matrix, IN_JOB(a), .required = true},
                {"b", read_matrix, IN_JOB(b), .required = true},
                {"mask", read_matrix_mask, IN_JOB(mask)},
                {"semiring", read_semiring, IN_JOB(semiring)},
                TYPE_FIELD,
                {"reduce", read_choice, IN_JOB(reduce), CHOICES(MXM_REDUCTIONS)},
                {"method", read_choice, IN_JOB(method), CHOICES(METHOD_NAMES)},
                {"deterministic", read_flag, IN_JOB(deterministic)},
                KEEP_FIELD},
    [OP_SPMV] = {{"a", read_matrix, IN_JOB(a), .required = true},
                 {"x", read_vector, IN_JOB(b), .required = true},
                 {"mask", read_vector_mask, IN_JOB(mask)},
                 {"semiring", read_semiring, IN_JOB(semiring)},
                 TYPE_FIELD,
                 {"reduce", read_choice, IN_JOB(reduce), CHOICES(SPMV_REDUCTIONS)},
                 {"deterministic", read_flag, IN_JOB(deterministic)}},
    [OP_EWISE] = {{"a", read_matrix_or_vector, IN_JOB(a), .required = true},
                  {"b", read_matrix_or_vector, IN_JOB(b), .required = true},
                  {"mode", read_either, IN_JOB(is_union), CHOICES(MODE_NAMES)},
                  {"operator", read_choice, IN_JOB(semiring.multiply), CHOICES(MULTIPLY_NAMES)},
                  {"fill", read_fills, .offset = offsetof(JobRequest, job)},
                  {"mask", read_matrix_or_vector_mask, IN_JOB(mask)},
                  TYPE_FIELD},
    [OP_COPY] = {{"a", read_matrix_or_vector, IN_JOB(a), .required = true},
                 {"mask", read_matrix_or_vector_mask, IN_JOB(mask)},
                 TYPE_FIELD,
                 KEEP_FIELD},
    [OP_TRIANGLES] = {GRAPH_FIELD, {"per_vertex", read_flag, IN_ALGORITHM(per_vertex)}},
    [OP_CLUSTERING] = {GRAPH_FIELD, {"directed", read_flag, IN_ALGORITHM(directed)}},
    [OP_KTRUSS] = {GRAPH_FIELD, {"k", read_integer, IN_ALGORITHM(k), .required = true}},
    [OP_JACCARD] = {GRAPH_FIELD,
                    {"pairs", read_pairs, ALL_ALGORITHM_OPTIONS},
                    {"source", read_source, ALL_ALGORITHM_OPTIONS}},
    [OP_CORE] = {GRAPH_FIELD},
    [OP_PAGERANK] = {GRAPH_FIELD,
                     {"damping", read_real, IN_ALGORITHM(damping)},
                     {"tolerance", read_real, IN_ALGORITHM(tolerance)},
                     {"max_iterations", read_integer, IN_ALGORITHM(max_iterations)},
                     {"iterations", read_integer, IN_ALGORITHM(iterations)},
                     {"weighted", read_flag, IN_ALGORITHM(weighted)},
                     {"personalization", read_vector, IN_ALGORITHM(personalization)},
                     TYPE_FIELD},
    [OP_BFS] = {GRAPH_FIELD,
                {"source", read_source, ALL_ALGORITHM_OPTIONS},
                {"sources", read_sources, ALL_ALGORITHM_OPTIONS},
                {"max_depth", read_integer, IN_ALGORITHM(max_depth)},
                {"parents", read_flag, IN_ALGORITHM(parents)}},
    [OP_SSSP] = {GRAPH_FIELD,
                 {"source", read_source, ALL_ALGORITHM_OPTIONS},
                 {"sources", read_sources, ALL_ALGORITHM_OPTIONS},
                 {"target", read_target, ALL_ALGORITHM_OPTIONS},
                 {"parents", read_flag, IN_ALGORITHM(parents)}},
    [OP_COMPONENTS] = {GRAPH_FIELD},
    [OP_LABEL_PROPAGATION] = {GRAPH_FIELD, {"iterations", read_integer, IN_ALGORITHM(iterations)}},
    [OP_BETWEENNESS] = {GRAPH_FIELD,
                        {"samples", read_integer, IN_ALGORITHM(samples)},
                        {"seed", read_integer, IN_ALGORITHM(seed)},
                        {"normalized", read_flag, IN_ALGORITHM(normalized)},
                        {"directed", read_flag, IN_ALGORITHM(directed)}},
};

/* `op` comes first: it decides the other fields and their defaults. */
static const Field COMMON_FIELDS[] = {
    {"op", read_choice, IN_JOB(operation), .required = true, CHOICES(OPERATION_NAMES)},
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

bool read_job_request(Request *request, const ExportOptions *export, JobRequest *parsed) {
    Input input = body_input(request);
    if (!json_is_object(input.json)) {
        return input_reject(&input, "a JSON object with `op`");
    }
    *parsed = (JobRequest){.if_version = NOT_GIVEN, .keep = true};
    if (!read_field(&input, &COMMON_FIELDS[0], parsed)) {
        return false;
    }
    Job *job = &parsed->job;
    *job = job_defaults(job->operation);
    if (export) {
        job->selection = selection_of_all();
    }
    FieldGroup groups[] = {{OPERATION_FIELDS[job->operation], parsed},
                           {COMMON_FIELDS, parsed},
                           {SELECTION_FIELDS, &job->selection},
                           {0}};
    if (!read_object(&input, groups) || !request_check_parts_used(request)) {
        return false;
    }
    /* Beside `keep_per_row`, `order` says which entries to keep, and does not ask for a ranking. */
    job->keep.ascending = job->selection.ascending;
    if (job->keep.count > 0 && !input_has(&input, "top")) {
        job->selection.top = NO_LIMIT;
    }
    job->algorithm.per_vertex |=
        job->operation == OP_TRIANGLES && !selection_is_range(&job->selection);
    job->store = parsed->store != NULL;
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
    static const Field FIELDS[] = {
        {"transpose", read_flag, IN_JOB(a.transpose)},
        {"semiring", read_semiring, IN_JOB(semiring)},
        TYPE_FIELD,
        {"fill", read_scalar, .offset = offsetof(JobRequest, export.fill)},
        {"deterministic", read_flag, IN_JOB(deterministic)},
        {"device", read_device, .offset = offsetof(JobRequest, job), CHOICES(WHERE_NAMES)},
        {"timeout", read_timeout, .offset = offsetof(JobRequest, timeout)},
        {0},
    };
    *parsed = (JobRequest){.job = job_defaults(OP_SPMV)};
    parsed->job.a.kind = OPERAND_STORED;
    parsed->job.selection.limit = 0;
    parsed->export.fill = scalar_zero(TYPE_AUTO);
    Input input = query_input(request, query);
    return read_object(&input, (FieldGroup[]){{FIELDS, parsed}, {0}});
}
