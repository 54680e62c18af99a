/* --teams-file, read and checked. No message quotes a token. */
#pragma once

#include <jansson.h>

#include "daemon/service/tenant.h"

typedef struct {
    const char *name;
    const char *prefix;
    json_t *tokens; /* Arrays of strings, or NULL. */
    json_t *read_tokens;
    uint64_t max_bytes; /* Or NO_QUOTA. */
    uint64_t max_jobs;
    Tenant *tenant; /* For the caller to set. */
} TeamEntry;

/* A zeroed one has no teams. */
typedef struct {
    json_t *tree;
    json_t *tokens; /* An object whose keys are all the teams' tokens. */
    TeamEntry *entries;
    size_t count;
} TeamsFile;

/* Free it whether or not this succeeds. */
bool teams_file_parse(TeamsFile *file, const char *path, const char *text, Error *error);
void teams_file_free(TeamsFile *file);
