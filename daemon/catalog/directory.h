/* The data directory:
 *   lock                      held by the daemon that uses the directory
 *   graphs/NAME.snapshot      one file a graph, and likewise a folder for each other kind
 *   parts/K/NAME.SET.snapshot what follower K holds of a distributed graph: see part_store.h
 *   damaged/                  files that failed their checks, kept for the operator
 * A file is written as a .partial, synced and renamed, so a crash leaves the old version or the new
 * one. Until the rename is synced the old one is also NAME.previous, to go back to. The caller sees
 * to it that changes to one name take turns. */
#pragma once

#include <dirent.h>
#include <limits.h>

#include "daemon/catalog/catalog.h"

#define PARTS "parts"
#define SNAPSHOT ".snapshot"
#define PARTIAL ".partial"
#define PREVIOUS ".previous"
#define FOLDED ".fold" PARTIAL /* What a fold writes. No name starts with a dot. */

enum { FOLDER_MODE = 0750, FILE_MODE = 0640 };

extern const char *const FOLDERS[KIND_ANY];

typedef struct {
    char text[NAME_MAX + 1];
} FileName;

typedef struct {
    const char *path;
    int root;
    int lock;
    int folders[KIND_ANY];
    FileName parts_folder; /* Empty, but in a follower. Then it is the only folder, for graphs. */
    uint64_t max_bytes;
    uint64_t bytes;     /* Atomic. Counts files that are still being written. */
    uint64_t log_bytes; /* Atomic. The part of them that is records. */
} Directory;

FileName file_name(const char *name, const char *suffix);

/* "parts/K", and "NAME.SET". */
FileName parts_folder_name(int part);
FileName set_name(const char *name, uint64_t set);

/* The folder as messages give it, and the graph's file there without its suffix. */
const char *directory_folder_name(const Directory *directory, Kind kind);
FileName directory_stem(const Directory *directory, const Graph *graph);

/* 0 if there is no such file. */
uint64_t file_bytes(int folder, const char *file);

void close_if_open(int descriptor);

/* Makes what is missing, and takes the lock. `max_bytes` is 0 for no ceiling. It must be closed
 * also if this fails. A follower, whose `rank` is above 0, opens and locks only its own folder. */
bool directory_open(Directory *directory, const char *path, int rank, uint64_t max_bytes,
                    Error *error);
void directory_close(Directory *directory);

/* Fails with the cause that errno gives. */
bool directory_fail(const Directory *directory, const char *action, const char *name, Error *error);

typedef struct {
    struct dirent **entries;
    int count;
} FileList;

/* Of a folder under the root. One that is not there is empty. `list` starts zeroed. */
bool directory_list(const Directory *directory, const char *folder, FileList *list, Error *error);
void file_list_free(FileList *list);

/* An empty file to write, or -1. */
int directory_create(const Directory *directory, Kind kind, const char *file, Error *error);
bool directory_sync(const Directory *directory, int descriptor, const char *file, Error *error);

/* Counts bytes against the ceiling. */
bool directory_charge(Directory *directory, uint64_t bytes, Error *error);
void directory_refund(Directory *directory, uint64_t bytes);

/* That no folder has such a file. */
bool directory_check_absent(const Directory *directory, const char *file, Error *error);

/* What is written to a folder that has been moved or replaced is not there at the next start. */
bool directory_check_in_place(const Directory *directory, Kind kind, Error *error);

/* Writes a byte in each folder, to see whether it can. */
bool directory_check_writable(const Directory *directory, Error *error);

/* Makes a synced file in the graph's folder the graph's own. */
bool directory_put_in_place(const Directory *directory, const Graph *graph, const char *partial,
                            Error *error);

bool directory_remove(Directory *directory, Kind kind, const char *stem, Error *error);
