/* Choosing the entries of a result to show. */
#pragma once

#include "engine/call/result.h"
#include "engine/call/vertices.h"

#define NO_LIMIT UINT64_MAX
#define ALL_SORTED (NO_LIMIT - 1) /* A `top` that orders every entry. */

/* Applied in the order of these fields. */
typedef struct {
    bool has_vertices;
    IdList vertices;
    Missing missing;
    uint64_t top_per_row; /* NO_LIMIT if not given. */
    uint64_t top;         /* NO_LIMIT if not given. */
    bool ascending;
    uint64_t offset;
    uint64_t limit;
} Selection;

/* Everything, in id order. */
static inline Selection selection_of_all(void) {
    return (Selection){.top_per_row = NO_LIMIT, .top = NO_LIMIT, .limit = NO_LIMIT};
}

/* Whether only `offset` and `limit` choose. */
static inline bool selection_is_range(const Selection *selection) {
    return !selection->has_vertices && selection->top == NO_LIMIT &&
           selection->top_per_row == NO_LIMIT;
}

/* Some entries of `whole`, with the result's other columns. To select from a graph, pass
 * `&(Result){.whole = graph}`. */
bool result_select(Run *run, const Result *result, const Selection *selection, Entries *entries);
