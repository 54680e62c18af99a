/* The communicator of ranks that share memory. */
#pragma once

#include "engine/comm/comm.h"

/* What a rank shows the others for a copy. */
typedef struct {
    const Stream *stream;
    char *arrays[MAX_REGIONS];
    const AllToAll *parts;
} Exposed;

/* It serves one job after another, and may lie in memory that forked processes share. */
typedef struct {
    CommChannel channel;
    uint64_t arrivals; /* At all the barriers so far. Atomic. */
    pthread_mutex_t lock;
    pthread_cond_t all_arrived;
    CommMessage messages[2][MAX_DEVICES]; /* Used in turn, so that one barrier a round is enough. */
    uint64_t rounds[MAX_DEVICES];         /* Each rank counts its own. */
    const Bytes *sends[MAX_DEVICES];      /* Each rank's, during a transfer between threads. */
    bool has_fault;                       /* Atomic. */
    Exposed exposed[MAX_DEVICES];
} ThreadChannel;

bool thread_channel_open(ThreadChannel *threads, int size, Error *error);
void thread_channel_close(ThreadChannel *threads);

/* Between devices of one process and one back end, over a ThreadChannel. */
extern const CommTransport DEVICE_COPIES;
