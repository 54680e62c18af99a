/* The thread that folds logs in, one file at a time, and the choice of when. */
#pragma once

#include <sys/queue.h>

#include "daemon/catalog/logged_file.h"

/* One for each file, zeroed but for `file`. The rest is the Folding's. */
typedef struct FoldTicket {
    LoggedFile *file;
    uint64_t debt;     /* What the records since the last fold began would cost to replay. */
    Graph *graph;      /* Set while it is queued: the latest version, ... */
    uint64_t position; /* ... and the file's `appended` at that version. */
    TAILQ_ENTRY(FoldTicket) link;
} FoldTicket;

typedef struct {
    Engine *engine;
    const Log *log;
    pthread_t thread;
    bool is_running;
    uint64_t folds; /* These two are atomic. */
    uint64_t failures;

    pthread_mutex_t lock; /* Guards all below, and the tickets. */
    pthread_cond_t changed;
    TAILQ_HEAD(, FoldTicket) queue;
    FoldTicket *under_way;
    RunControl control;
    bool is_stopping;
} Folding;

void folding_init(Folding *folding);
void folding_destroy(Folding *folding);

bool folding_start(Folding *folding, Engine *engine, const Log *log, Error *error);

/* Abandons the fold that is under way, and begins no more. */
void folding_stop(Folding *folding);

typedef struct {
    uint64_t records;
    uint64_t rebuilds; /* Those of them for which change_rebuilt holds. */
    uint64_t bytes;
} LogGrowth;

/* The log has grown, and now gives `graph`. For the thread that appended to it. */
void folding_count(Folding *folding, FoldTicket *ticket, Graph *graph, LogGrowth growth);

/* Once it returns, the file is neither queued nor being folded, and its debt is forgotten. */
void folding_cancel(Folding *folding, FoldTicket *ticket);
