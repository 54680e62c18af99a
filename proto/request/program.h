/* Reading {"op": "program"}. */
#pragma once

#include "proto/request/request.h"

bool is_program(const Input *input);

/* Like read_call. The program comes out checked. */
bool read_program(const Input *input, OperationCall *call, FieldGroup more, FieldGroup last);
