/* A file of edges to add to a graph. Both need a run on the host. */
#pragma once

#include "engine/graph/change.h"
#include "engine/io/load.h"

/* Sets the options of the file's load that the graph decides. */
bool change_file_options(Run *run, const Graph *graph, LoadOptions *options);

/* The change that adds what was loaded with those options. The caller cleans it up. */
bool change_from_file(Run *run, const Graph *graph, Graph *loaded, Duplicates duplicates,
                      Change *change);
