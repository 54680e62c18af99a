#include "daemon/catalog/conditions.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/graph/table.h"

EntityTag entity_tag(const Graph *graph) {
    EntityTag tag;
    snprintf(tag.text, sizeof tag.text, "\"%" PRId64 "-%016" PRIx64 "\"", graph->version,
             graph->stamp);
    return tag;
}

/* A tag counts without its quotes too, which a shell is quick to remove. */
static bool is_listed(const char *list, const Graph *graph, bool weak_will_do) {
    if (!graph) {
        return false;
    }
    EntityTag tag = entity_tag(graph);
    size_t tag_length = strlen(tag.text) - 2;
    while (*(list += strspn(list, ", \t\"")) != '\0') {
        bool is_weak = strncmp(list, "W/", 2) == 0;
        list += is_weak ? 2 + (list[2] == '"') : 0;
        size_t length = strcspn(list, ", \t\"");
        bool is_same = length == tag_length && memcmp(list, tag.text + 1, length) == 0;
        if ((length == 1 && *list == '*') || (is_same && (weak_will_do || !is_weak))) {
            return true;
        }
        list += length;
    }
    return false;
}

static bool headers_hold(const Conditions *conditions, const char *name, const Graph *current,
                         Error *error) {
    bool matches = !conditions->if_match || is_listed(conditions->if_match, current, false);
    if (matches &&
        !(conditions->if_none_match && is_listed(conditions->if_none_match, current, true))) {
        return true;
    }
    if (!current) {
        return fail(error, STATUS_PRECONDITION, "If-Match does not hold: nothing is named \"%s\"",
                    name);
    }
    return fail(error, STATUS_PRECONDITION, "%s does not hold: \"%s\" has the ETag %s",
                matches ? "If-None-Match" : "If-Match", name, entity_tag(current).text);
}

bool conditions_hold(const Conditions *conditions, const char *name, const Graph *current,
                     Error *error) {
    if (!headers_hold(conditions, name, current, error)) {
        return false;
    }
    int64_t version = current ? current->version : 0;
    if (conditions->if_version != NOT_GIVEN && conditions->if_version != version) {
        return fail(error, STATUS_CONFLICT,
                    "`if_version` is %" PRId64 ", but \"%s\" is at version %" PRId64
                    "; read it again",
                    conditions->if_version, name, version);
    }
    if (conditions->operand && conditions->operand != current) {
        return fail(error, STATUS_CONFLICT,
                    "\"%s\" was %s while the job ran on its version %" PRId64
                    ", and to `store` over it would undo that; run the job again",
                    name, current ? "changed" : "deleted", conditions->operand->version);
    }
    if (conditions->is_empty_file && current && current->table && current->table->rows > 0) {
        return fail(error, STATUS_INVALID,
                    "the file has no rows, so it does not replace \"%s\", which has %" PRIu64
                    "; if that is meant, delete the table first",
                    name, current->table->rows);
    }
    if (conditions->is_empty_file && current && current->matrix->entries > 0) {
        return fail(error, STATUS_INVALID,
                    "the file has no edges, so it does not replace \"%s\", which has %" PRIu64
                    "; if that is meant, delete the graph first",
                    name, graph_edges(current));
    }
    return true;
}

bool conditions_allow_replacing(const Conditions *conditions) {
    return conditions->replace || conditions->if_match || conditions->if_version != NOT_GIVEN;
}
