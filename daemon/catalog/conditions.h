/* What a change expects to find under its name. It is checked before the work starts, and again
 * while the change has the name to itself. */
#pragma once

#include "daemon/catalog/quota.h"
#include "engine/base/integer.h"

typedef struct {
    bool replace;
    int64_t if_version;        /* Or NOT_GIVEN. A free name is at version 0. */
    const char *if_match;      /* The header's list of tags, or NULL. */
    const char *if_none_match; /* The same. */
    const Graph *operand;      /* What a job read under this name, or NULL. */
    bool is_empty_file;        /* The change comes from a file that has no edge or row. */
    Quota *quota;              /* What the change must fit, or NULL. */
} Conditions;

/* As it goes in the ETag header. */
typedef struct {
    char text[48];
} EntityTag;

EntityTag entity_tag(const Graph *graph);

/* `current` is NULL for a free name. `replace` is the caller's to check. */
bool conditions_hold(const Conditions *conditions, const char *name, const Graph *current,
                     Error *error);

/* To name the version that is to be replaced is to ask for that. */
bool conditions_allow_replacing(const Conditions *conditions);
