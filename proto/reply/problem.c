#include "proto/reply/problem.h"

#define STATUS_RECORD(constant, code, http, title) {code, title, http},
static const struct {
    const char *code;
    const char *title;
    int http;
} STATUSES[] = {STATUS_LIST(STATUS_RECORD)};

int status_http(Status status) {
    return STATUSES[status].http;
}

const char *status_code(Status status) {
    return STATUSES[status].code;
}

void write_problem_members(Writer *writer, const Error *error) {
    write_key(writer, "type");
    text_format(writer->text, "\"urn:sparsed:problem:%s\"", status_code(error->status));
    write_string(writer, "title", STATUSES[error->status].title);
    write_integer(writer, "status", status_http(error->status));
    write_string(writer, "code", status_code(error->status));
    write_string(writer, "detail", error->message);
}
