#include "daemon/routes/routes.h"
#include "proto/request/graph.h"

bool list_vectors(Call *call) {
    return reply_with_list(call, KIND_VECTOR);
}

bool delete_vector(Call *call) {
    return delete_named(call, KIND_VECTOR);
}

static bool read_upload(Call *call, VectorRequest *parsed, Conditions *conditions) {
    if (!read_vector_query(&call->request, call->query, parsed)) {
        return false;
    }
    *conditions = call_conditions(call, parsed->replace, parsed->if_version);
    return check_new_name(call, call->name, KIND_VECTOR, conditions);
}

bool check_vector_upload(Call *call) {
    VectorRequest parsed;
    Conditions conditions;
    return read_upload(call, &parsed, &conditions);
}

/* A body whose first byte has been looked at. */
typedef struct {
    ByteSource rest;
    unsigned char first;
    bool holds_first;
} PeekedBody;

static int64_t read_peeked(void *context, void *destination, size_t capacity, Error *error) {
    PeekedBody *body = context;
    if (!body->holds_first) {
        return body->rest.read(body->rest.context, destination, capacity, error);
    }
    body->holds_first = false;
    *(unsigned char *)destination = body->first;
    return 1;
}

static Graph *read_vector_body(Call *call, const VectorRequest *parsed) {
    enum { FIRST_BYTE_OF_NPY = 0x93 };
    PeekedBody body = {.rest = call_body(call)};
    body.holds_first = read_peeked(&body, &body.first, 1, call_error(call)) == 1;
    ByteSource source = {read_peeked, &body};
    Ids *ids = parsed->ids_from ? parsed->ids_from->col_ids : NULL;
    if (body.first == FIRST_BYTE_OF_NPY) {
        return vector_from_npy(&call->run, source, ids, parsed->type);
    }
    if (!request_read_body(&call->request, source)) {
        return NULL;
    }
    Type type = parsed->type;
    Literal literal = {0};
    return read_vector_json(&call->request, &type, &literal)
               ? vector_from_literal(&call->run, &literal, ids, type)
               : NULL;
}

bool upload_vector(Call *call) {
    VectorRequest parsed;
    Conditions conditions;
    return read_upload(call, &parsed, &conditions) &&
           publish(call, call->name, read_vector_body(call, &parsed), &conditions);
}
