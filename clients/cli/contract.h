/* What the daemon's /openapi.json says of its jobs, so that this program needs no list of them. */
#pragma once

#include "clients/cli/http.h"

ExitCode contract_fetch(const Invocation *invocation, HttpReply *contract);

/* These lend parts of the contract, and return NULL for what it lacks. */
json_t *contract_schema(const HttpReply *contract, const char *name);
json_t *contract_operation(const HttpReply *contract, const char *name);

/* A new object with the schema of each of an operation's fields, which may be NULL. */
json_t *contract_fields(const HttpReply *contract, const json_t *operation);

/* A member's text, or "". */
const char *text_of(const json_t *object, const char *key);
