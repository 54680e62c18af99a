/* An array in, and its product with a graph out. The loop receives x where the job will read it,
 * and sends the product from where the job left it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "daemon/routes/routes.h"
#include "daemon/work/placing.h"
#include "engine/linear/linear.h"
#include "proto/export/array.h"
#include "proto/request/array.h"

typedef struct {
    Receiver receiver; /* First, so that it leads to the rest. */
    Call *call;
    JobRequest parsed;
    ArrayReader x;
} MultiplyCall;

static bool check_shape(const Operand *a, const NpyHeader *x, Error *error) {
    if (x->ndim < 1 || x->ndim > 2 || x->cols == 0) {
        return fail(error, STATUS_INVALID,
                    "x must have one dimension, or two with at least one column");
    }
    if (x->cols > MAX_DIMENSION) {
        return fail(error, STATUS_TOO_LARGE, "x is past the limit of %" PRIu32 " columns",
                    MAX_DIMENSION);
    }
    uint32_t needed = operand_col_ids(a)->count;
    return x->rows == needed || fail(error, STATUS_MISMATCH,
                                     "x has %" PRIu64 " %s where %" PRIu32
                                     " are needed, one for each %s of \"%s\" in id order",
                                     x->rows, x->ndim == 1 ? "values" : "rows", needed,
                                     a->transpose ? "row" : "column", a->graph->name);
}

/* Where the job would run if x were here, so that x can go there as it arrives. */
static Device *likely_device(Call *call, const MultiplyCall *product) {
    Engine *engine = call->service->engine;
    Job job = product->parsed.job;
    LinearJob trial = *(const LinearJob *)job.call.parameters;
    job.call = linear_call(&trial);
    SCOPED_GRAPH *stand_in = array_of_values(&call->run, &product->x, NULL);
    multiply_set_x(&job, stand_in, product->x.header.fortran_order);
    Placement placement;
    if (!stand_in ||
        !workers_place(call->service->workers, &job, 0, &placement, call_error(call))) {
        return NULL;
    }
    return placement.device_count > 0 ? &engine->devices[placement.devices[0]] : &engine->host;
}

static bool begin_values(Call *call, MultiplyCall *product) {
    const NpyHeader *header = &product->x.header;
    if (!check_shape(call_first_operand(product->parsed.job.call), header, call_error(call)) ||
        !check_body_size(call, header->count * header->dtype.size, call_error(call))) {
        return false;
    }
    Device *device = likely_device(call, product);
    return device && array_begin_values(&call->run, &product->x, call->body_bytes, device);
}

static bool take(Receiver *receiver, const char *bytes, size_t count) {
    MultiplyCall *product = (MultiplyCall *)receiver;
    Call *call = product->call;
    if (!product->x.has_header) {
        if (!array_take_header(&call->run, &product->x, &bytes, &count) ||
            (product->x.has_header && !begin_values(call, product))) {
            return false;
        }
    }
    return count == 0 || array_take_values(&call->run, &product->x, bytes, count);
}

static bool finish(Receiver *receiver) {
    MultiplyCall *product = (MultiplyCall *)receiver;
    Call *call = product->call;
    const NpyHeader *header = &product->x.header;
    Graph *x = request_keep_array(&call->request, array_finish(&call->run, &product->x), "x");
    multiply_set_x(&product->parsed.job, x, header->fortran_order);
    product->parsed.array = (ArrayShape){header->ndim, header->cols};
    return x != NULL;
}

static void destroy(Receiver *receiver) {
    array_free(&((MultiplyCall *)receiver)->x);
    free(receiver);
}

bool begin_multiply(Call *call) {
    MultiplyCall *product = calloc(1, sizeof *product);
    if (!product) {
        return fail(call_error(call), STATUS_NO_MEMORY, "the system refused memory for the job");
    }
    product->receiver = (Receiver){take, finish, destroy};
    product->call = call;
    call->receiver = &product->receiver;
    if (!read_multiply_query(&call->request, call->query, &product->parsed)) {
        return false;
    }
    Graph *graph = get_named(call);
    if (!graph || !request_keep_graph(&call->request, graph)) {
        return false;
    }
    LinearJob *parameters = product->parsed.job.call.parameters;
    parameters->a.graph = graph;
    call->request.body = json_incref(call->query); /* A cluster's other processes read it too. */
    reply_add_header(&call->reply, "X-Graph-Version", "%" PRId64, graph->version);
    return true;
}

static bool reply_with_product(Call *call) {
    const JobRecord *job = call->job;
    if (cancel_if_abandoned(call) || !job_succeeded(job, call_error(call))) {
        return false;
    }
    const ArrayShape *x = &job->work.parsed.array;
    const Dense *y = &job->dense;
    const uint64_t shape[] = {y->count / x->columns, x->columns};
    Reply *reply = &call->reply;
    reply->status = 200;
    reply->media_type = EXPORT_MEDIA_TYPES[EXPORT_NPY];
    add_array_header(&reply->body, number_item(y->type), shape, x->ndim);
    reply->borrowed = y->values;
    reply->borrowed_length = y->count * type_size(y->type);
    add_job_headers(reply, job);
    return true;
}

bool multiply(Call *call) {
    const MultiplyCall *product = (const MultiplyCall *)call->receiver;
    if (!start_job(call, &product->parsed, NULL)) {
        return false;
    }
    call_await(call, INFINITY, reply_with_product);
    return true;
}
