#pragma once

#include "engine/io/load.h"

/* A named vector with every entry present. Takes over `values`, from memory_allocate, also when it
 * fails. `format` is for its description. */
Graph *vector_from_array(Run *run, void *values, uint64_t count, Type type, Ids *ids_from,
                         const char *format);

/* The same with a value for each of `listed`. */
Graph *vector_from_entries(Run *run, IdList listed, void *values, Type type, Ids *ids_from,
                           const char *format);
