/* What the daemon's /openapi.json says of its jobs, so that this program needs no list of them. */
#pragma once

#include "clients/cli/http.h"

/* A new reference to its schemas, by name. */
json_t *contract_fetch(const Invocation *invocation);

/* These lend parts of the contract, and return NULL for what it lacks. */
json_t *contract_members(const json_t *contract, const char *schema);
json_t *contract_operation(const json_t *contract, const char *name);

/* A new object with the schema of each of an operation's fields, which may be NULL. */
json_t *contract_fields(const json_t *contract, const json_t *operation);

/* A member's text, or "". */
const char *text_of(const json_t *object, const char *key);
