/* The Parquet or Arrow files that hold one set of rows: a single file, or the parts in a folder or
 * an archive. They are read from their ends, so what arrives as a stream is spooled in memory. */
#pragma once

#include "engine/io/arrow/module.h"
#include "engine/io/batch/spool.h"
#include "engine/io/stream/files.h"

typedef struct {
    char *path; /* Within the folder or the archive. Empty for a single file. */
    ArrowContainer container;
    ArrowInput input;
} FilePart;

typedef struct {
    FilePart *items;
    size_t count;
    const Dealer *dealer; /* If set, a cluster's processes share the spooling. */
    Spool *spool;
} FileParts;

void parts_free(FileParts *parts);

#define SCOPED_PARTS CLEANUP(parts_free) FileParts

/* Whether a file that starts so is Parquet or Arrow. Sixteen bytes tell. */
bool starts_as_columnar(const void *bytes, size_t length);

/* Whether a stream that has been peeked is Parquet or Arrow, or is a folder. */
bool stream_is_columnar(const InputStream *stream);

/* Takes all of a stream that has been peeked: its bytes, or its folder's files. */
bool parts_add(FileParts *parts, InputStream *stream, const char *path);

/* For each member of an archive in turn: adds it if it is Parquet or Arrow, and `wanted`, the
 * `member` option, is NULL or names its folder. A marker such as _SUCCESS is taken too, and
 * dropped. False only if the run has failed. */
bool parts_offer(FileParts *parts, InputStream *stream, const char *path, const char *wanted,
                 bool *is_taken);
