/* A job as the engine takes it: a call whose names are resolved to graphs, where it may run, and
 * what to do with its result. The engine only reads a job. */
#pragma once

#include "engine/call/operation.h"
#include "engine/device/streaming.h"
#include "engine/job/selection.h"

/* Every operation, ending with NULL. */
extern const Operation *const OPERATIONS[];

typedef enum { WHERE_AUTO, WHERE_CPU, WHERE_GPU, WHERE_LISTED } Where;

typedef struct {
    OperationCall call;
    Where where;
    int devices[MAX_DEVICES]; /* For WHERE_LISTED. */
    int device_count;
    Selection selection; /* What comes inline. */
    Missing missing;     /* For the call's ids. The selection has its own copy. */
    bool store;          /* Also make the result into a graph or vector fit for the catalog. */
    bool is_read_once;   /* Nobody is to ask for more of its result than the selection. */
    bool is_reused;      /* Its graph is used often enough to be worth a plan. */
    PanelLayout panels;  /* From its placement. */
} Job;

/* A job of that call, with its other fields at their defaults. */
Job job_of(OperationCall call);

/* Once all its fields are read, settles the parameters that depend on the selection. */
void job_bind(Job *job);

/* Refuses a job that its fields and its operands' kinds make impossible. It reads no entries. */
bool job_check(const Job *job, Error *error);

static inline Graph *job_graph(const Job *job) {
    return call_subject(job->call);
}
