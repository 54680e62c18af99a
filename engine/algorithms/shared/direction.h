/* Which way an algorithm follows edges. */
#pragma once

#include "engine/algorithms/shared/record.h"

typedef enum { DIRECTION_OUT, DIRECTION_IN, DIRECTION_BOTH, DIRECTION_COUNT } EdgeDirection;

extern const char *const DIRECTION_NAMES[DIRECTION_COUNT];

/* The row for a member `EdgeDirection direction`. */
#define DIRECTION_PARAMETER(type)                                                                  \
    PARAMETER(type, direction, PARAMETER_CHOICE, "Follows edges forward, backward or either way.", \
              CHOICES(DIRECTION_NAMES), DEFAULT(DIRECTION_OUT))

static inline EdgeDirection direction_reversed(EdgeDirection direction) {
    if (direction == DIRECTION_BOTH) {
        return direction;
    }
    return direction == DIRECTION_OUT ? DIRECTION_IN : DIRECTION_OUT;
}

/* A form, as in forms.h, whose rows have the edges that lead on from each vertex, with their
 * weights. Where it may follow either of two edges, it has the lighter. */
Matrix *followed_form(Run *run, Matrix *matrix, EdgeDirection direction);

/* Whether the graph, as selected, is undirected. A program's local is if it would be once stored.
 */
bool find_undirected(Run *run, const OperationInput *input, bool *is_undirected);
