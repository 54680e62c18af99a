/* Open files as a ByteSource. Most readers take one file from its start; those of Parquet and Arrow
 * look through the source, and read a file or a folder of parts where it lies. */
#pragma once

#include "engine/io/stream/stream.h"

enum { MAX_PARTS = 10000 };

typedef struct {
    char *path; /* Within the folder. */
    int descriptor;
    uint64_t size;
} OpenFile;

typedef struct {
    OpenFile *items;
    size_t count; /* 1 unless it is a folder. */
    bool is_folder;
} OpenFiles;

/* Takes over the descriptor, also when it fails. */
bool files_add(Run *run, OpenFiles *files, const char *path, int descriptor, uint64_t size);
void files_close(OpenFiles *files);

#define SCOPED_FILES CLEANUP(files_close) OpenFiles

/* A folder has no bytes of its own. */
ByteSource source_of_files(OpenFiles *files);

/* NULL for any other kind of source. */
const OpenFiles *files_of_source(ByteSource source);

/* Whether the file, or a folder above it, is named as _SUCCESS, _temporary and .part-0.crc are. */
bool path_is_hidden(const char *path);

/* Refuses the log of a table whose folder also holds parts that are no longer in it. */
bool check_not_table_log(const char *path, Error *error);
