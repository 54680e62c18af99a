/* Reading the data directory at start, in the leader or in a daemon of one process. */
#pragma once

#include "daemon/catalog/part_store.h"

typedef bool Acceptor(void *context, Graph *graph, Error *error);

/* Offers all that is stored to `accept`, and then folding begins. A file that cannot be used is
 * reported, and does not stop the others. It fails if no process sees some part of a graph. */
bool restore_directory(PartStore *store, Acceptor *accept, void *context, Error *error);
