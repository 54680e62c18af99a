#include "proto/reply/problem.h"

/* X(constant, stable code on the wire, HTTP status, title) */
#define PROBLEM_LIST(X)                                                                            \
    X(STATUS_OK, "ok", 200, "OK")                                                                  \
    X(STATUS_BAD_REQUEST, "bad_request", 400, "The request is malformed")                          \
    X(STATUS_BAD_JSON, "bad_json", 400, "The body is not valid JSON")                              \
    X(STATUS_UNKNOWN_FIELD, "unknown_field", 400, "Unknown field or parameter")                    \
    X(STATUS_BAD_FIELD, "bad_field", 400, "A field is missing or malformed")                       \
    X(STATUS_BAD_EXPRESSION, "bad_expression", 400, "An expression is at fault")                   \
    X(STATUS_BAD_FILE, "bad_file", 400, "The file is broken")                                      \
    X(STATUS_UNAUTHORIZED, "unauthorized", 401, "A valid token is needed")                         \
    X(STATUS_FORBIDDEN, "forbidden", 403, "Not allowed")                                           \
    X(STATUS_NOT_FOUND, "not_found", 404, "Not found")                                             \
    X(STATUS_BAD_METHOD, "method_not_allowed", 405, "The route does not take this method")         \
    X(STATUS_CONFLICT, "conflict", 409, "The request conflicts with the current state")            \
    X(STATUS_CANCELLED, "cancelled", 409, "The job was cancelled")                                 \
    X(STATUS_PRECONDITION, "precondition_failed", 412, "A condition in the headers does not hold") \
    X(STATUS_TOO_LARGE, "too_large", 413, "The input is past a limit")                             \
    X(STATUS_AMBIGUOUS, "ambiguous_file", 422, "The file can be read in more than one way")        \
    X(STATUS_INVALID, "invalid", 422, "The request is well formed but impossible")                 \
    X(STATUS_MISMATCH, "operand_mismatch", 422, "The operands do not fit together")                \
    X(STATUS_UNKNOWN_ID, "unknown_id", 422, "The graph has no such vertex")                        \
    X(STATUS_OVERFLOW, "overflow", 422, "The result does not fit its type")                        \
    X(STATUS_NO_DEVICE, "no_device", 422, "The device asked for cannot run this")                  \
    X(STATUS_NO_MODULE, "no_module", 422, "The daemon lacks the module for this")                  \
    X(STATUS_TIMEOUT, "timeout", 422, "The job ran past its timeout")                              \
    X(STATUS_QUEUE_FULL, "queue_full", 429, "The queue is full")                                   \
    X(STATUS_INTERNAL, "internal", 500, "Internal error")                                          \
    X(STATUS_DEVICE_FAULT, "device_fault", 500, "The GPU reported an error")                       \
    X(STATUS_SHUTTING_DOWN, "shutting_down", 503, "The daemon is shutting down")                   \
    X(STATUS_NOT_WRITABLE, "not_writable", 503, "The data directory cannot be written")            \
    X(STATUS_NO_MEMORY, "out_of_memory", 507, "It does not fit the memory budget")                 \
    X(STATUS_NO_SPACE, "out_of_disk", 507, "It does not fit the disk")

typedef struct {
    const char *code;
    int http;
    const char *title;
} ProblemType;

#define PROBLEM_CASE(constant, code, http, title)                                                  \
    case constant:                                                                                 \
        return (ProblemType){code, http, title};

/* A switch, so that the compiler names a status that has no row. */
static ProblemType problem_type(Status status) {
    switch (status) { PROBLEM_LIST(PROBLEM_CASE) }
    __builtin_unreachable();
}

int status_http(Status status) {
    return problem_type(status).http;
}

const char *status_code(Status status) {
    return problem_type(status).code;
}

void write_problem_members(Writer *writer, const Error *error) {
    write_key(writer, "type");
    text_format(writer->text, "\"urn:sparsed:problem:%s\"", status_code(error->status));
    write_string(writer, "title", problem_type(error->status).title);
    write_integer(writer, "status", status_http(error->status));
    write_string(writer, "code", status_code(error->status));
    write_string(writer, "detail", error->message);
}
