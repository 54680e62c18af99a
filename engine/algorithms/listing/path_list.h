/* Paths that the host collects, up to a bound. */
#pragma once

#include "engine/matrix/view.h"

typedef struct {
    uint64_t paths;
    uint64_t vertices; /* In all of them. */
} PathAmount;

typedef struct {
    uint32_t *items; /* For each path, how many vertices it has, and then those. */
    uint64_t capacity;
    PathAmount held;
    PathAmount room;
    bool has_overflowed;
} PathList;

void path_list_free(PathList *list);

#define SCOPED_PATH_LIST CLEANUP(path_list_free) PathList

/* These return false if the run has failed, or if a path was left out for lack of room. */
bool path_list_add(Run *host, PathList *list, const uint32_t *vertices, uint32_t count);
bool path_list_append(Run *host, PathList *list, const PathList *more);

/* Makes each cycle start at its smallest vertex. One that is undirected then goes on to the smaller
 * of its two neighbours. */
bool turn_cycles(Run *host, PathList *cycles, bool are_undirected);

/* An int32 matrix with a row for each path: the shortest first, and then in the order of their
 * vertices. It has as many columns as the longest needs. */
Matrix *path_list_to_matrix(Run *host, const PathList *list);
