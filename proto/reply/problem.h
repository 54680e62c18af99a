/* Errors as RFC 9457 problem details. */
#pragma once

#include "engine/base/error.h"
#include "proto/text/writer.h"

int status_http(Status status);
const char *status_code(Status status);

void write_problem_members(Writer *writer, const Error *error);
