/* A list of paths, as a result: a matrix with a row for each path and a column for each of its
 * vertices, both counted from 0. Its values stand for ids. */
#pragma once

#include "engine/algorithms/shared/record.h"

#define PATHS_OUTPUT                                                                               \
    { "paths", OUTPUT_INTEGER, .help = "The number of rows." }

/* `paths` holds int32 indices of vertices. Returns false if it is NULL. */
bool answer_with_paths(Run *run, const OperationInput *input, Matrix *paths, Result *result);

Foresight foresee_path_list(const Operand *graph, Format format, double paths,
                            double vertices_each);

void annotate_path_list(const void *parameters, Graph *stored);
