#pragma once

#include "engine/io/load.h"

/* A named vector from Parquet or Arrow. `ids_from` may be NULL, and `type` TYPE_AUTO or
 * TYPE_DECLARED. */
Graph *vector_from_columnar(Run *run, ByteSource source, Ids *ids_from, Type type);
