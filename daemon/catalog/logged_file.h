/* A stored file that takes records at its end, and the rewriting that folds them in. Its bytes are
 * never overwritten, so a copy that is taken at any moment is a whole version and at most a torn
 * tail. One thread at a time appends or resets, and one other may fold meanwhile. */
#pragma once

#include <sys/stat.h>

#include "daemon/catalog/directory.h"
#include "engine/io/snapshot.h"

typedef struct {
    Directory *directory;
    Kind kind;
    FileName name;

    pthread_mutex_t lock; /* Guards all below. Held while the file grows or is replaced. */
    struct stat left;     /* As the daemon left it. Zeroed if the file is to take no record. */
    bool
        is_in_doubt; /* A rename was undone, so the folder must be synced before a record counts. */
    uint64_t log_bytes;
    uint64_t appended; /* Bytes ever, so that a place in the log means the same after a fold. */
} LoggedFile;

void logged_file_init(LoggedFile *file, Directory *directory, const Graph *graph);
void logged_file_destroy(LoggedFile *file);

/* The file has just been written whole. No fold may be under way. */
void logged_file_reset(LoggedFile *file);

/* It could not be replaced or deleted. No fold may be under way. */
void logged_file_doubt(LoggedFile *file);

/* The file has just been read. Its torn tail is cut off, if it has one. False if it cannot take
 * records as it is. */
bool logged_file_adopt(LoggedFile *file, const SnapshotLog *log);

/* Keeps the change that gave `next`, with one sync, or else changes nothing. It is false with no
 * error where the file must be written anew: it is in format version 1, has another hard link, is
 * not the daemon's to write, or has been changed by someone else. */
bool logged_file_append(LoggedFile *file, Run *run, const Change *change, const Graph *next);

/* Cuts off the last record, of so many bytes, or else takes no more. No fold may be under way. */
void logged_file_withdraw(LoggedFile *file, uint64_t bytes);

/* Rewrites the file as `graph`, which it held when `appended` was `position`, and the records
 * since. Appends wait only for the last of those to be copied, and for the rename. */
bool logged_file_fold(LoggedFile *file, Run *run, const Graph *graph, uint64_t position);
