/* Listing a distributed graph's entries, which come to the leader a page at a time. Each page is a
 * task of its own, so a slow client holds up no other work. */
#pragma once

#include "daemon/cluster/cluster.h"
#include "proto/export/listing.h"

/* It starts zeroed. */
typedef struct {
    EntryPages pages;
    Run *run;
    const Graph *graph;
    uint64_t selection_key; /* Of what the processes have selected, or 0 to list their parts. */
    Entries selected;       /* The leader's share of that. */
    bool is_by_value;
    bool ascending;
    uint64_t counts[MAX_PROCESSES]; /* What each process has to list. */
    uint64_t offset;                /* Of the first entry to list, among all of those. */
    uint64_t count;

    uint64_t merged[MAX_PROCESSES]; /* By value: how many of each process's have been passed. */
} PartEntries;

/* The listing is valid until part_entries_close, which always follows. */
bool part_entries_open(Run *run, const Result *result, const Selection *selection,
                       PartEntries *entries, Listing *listing);
void part_entries_close(PartEntries *entries);

/* Brings all that is listed to the leader at once. */
bool part_entries_gather(PartEntries *entries, Listing *listing);

extern const ClusterTask SELECT_ENTRIES_TASK;
extern const ClusterTask SEND_ENTRIES_TASK;
extern const ClusterTask DROP_ENTRIES_TASK;
