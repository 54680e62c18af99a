/* A table is stored as its holder, which is an empty vector, with more sections: `table` lists the
 * columns, `segments` has the sizes of each column in each segment, and a `column` section follows
 * that for each of their arrays. */
#pragma once

#include "engine/graph/table.h"
#include "engine/io/snapshot/version_2.h"

uint64_t table_sections_bytes(const Table *table);
bool write_table_sections(SnapshotFile *file, const Table *table);

/* For a header that has the places of `table` and `segments`. The contents end at the file's
 * offset. */
Table *read_table_sections(const SnapshotFile *file, const SnapshotHeader *header);
