#include "daemon/routes/routes.h"
#include "engine/io/arrow/parts.h"
#include "engine/io/arrow/vector.h"
#include "proto/request/graph.h"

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

static Graph *read_vector_body(Call *call, const VectorRequest *parsed) {
    enum { FIRST_BYTE_OF_NPY = 0x93 };
    Ids *ids = parsed->ids_from ? parsed->ids_from->col_ids : NULL;
    unsigned char start[16] = {0};
    size_t length = pipe_peek(&call->upload, start, sizeof start);
    if (starts_as_columnar(start, length)) {
        return vector_from_columnar(&call->run, call_body(call), ids, parsed->type.type);
    }
    if (start[0] == FIRST_BYTE_OF_NPY) {
        return vector_from_npy(&call->run, call_body(call), ids, parsed->type);
    }
    if (!request_read_body(&call->request, call_body(call))) {
        return NULL;
    }
    ValueType type = parsed->type;
    Literal literal = {0};
    return read_vector_json(&call->request, &type, &literal)
               ? vector_from_literal(&call->run, &literal, ids, type.type)
               : NULL;
}

bool upload_vector(Call *call) {
    VectorRequest parsed;
    Conditions conditions;
    SCOPED_GRAPH *vector =
        read_upload(call, &parsed, &conditions) ? read_vector_body(call, &parsed) : NULL;
    return vector && publish(call, call->name, vector, &conditions);
}
