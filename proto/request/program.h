/* Reading {"op": "program"}. */
#pragma once

#include "proto/request/request.h"

/* Roughly what checking a job or a step takes, where a plain one takes 1. */
uint64_t check_effort(json_t *call);

bool is_program(const Input *input);

/* Like read_call. The program comes out checked. */
bool read_program(const Input *input, OperationCall *call, FieldGroup more, FieldGroup last);
