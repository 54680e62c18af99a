/* Reading files that a request names by `path`, from inside --import-dir and nowhere else. */
#pragma once

#include "engine/io/load.h"

/* The directory's real path. Free it with free. */
char *import_root(const char *directory, Error *error);

/* `path` is relative to `root`, or absolute. `root` is NULL if there is no --import-dir. For a
 * team, if that is not NULL, the root is the folder of its name there. */
Graph *import_file(Run *run, const char *root, const char *team, const char *path, FileLoader *load,
                   const void *options);
