/* Reading a call by its operation's record. */
#pragma once

#include "proto/request/request.h"

/* Reads an object that has `op`, that operation's parameters, and the fields of two more groups.
 * The request owns the call's struct. */
bool read_call(const Input *input, OperationCall *call, FieldGroup more, FieldGroup last);
