/* Bytes that must all arrive before any can be used, such as a Parquet file, which is read from its
 * end. Once they are many, they are dealt out among a cluster's processes. */
#pragma once

#include "engine/io/batch/deal.h"

typedef struct Spool Spool;

Spool *spool_create(Run *run, const Dealer *dealer);
void spool_free(Spool *spool); /* Takes NULL. */

uint64_t spool_size(const Spool *spool);

bool spool_append(Spool *spool, const void *bytes, uint64_t count);

/* Within its size. Many threads may read at once, while none appends. */
bool spool_read(Spool *spool, uint64_t offset, void *destination, uint64_t count);
