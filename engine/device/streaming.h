/* A job whose graph stays on the host, and passes through its device in panels of rows. The
 * scheduler decides how, and engine/ops/panels.h does it. */
#pragma once

#include "engine/device/run.h"

/* Zeroed for a job that does not stream. */
typedef struct {
    uint64_t panel_bytes; /* On the device, with the panel's part of a result. */
    uint64_t kept_bytes;  /* So much of the graph's first panels stays there. */
    bool in_pairs;        /* All the job's graphs are streamed, and not just the first. */
    bool pins;            /* The others are sent often enough to be worth pinned copies. */
    bool plans;           /* All are kept, and each has room for a plan. */
} PanelLayout;

/* A masked product holds a panel of the mask, one of A and two of B. The rest is for planning. */
enum { PAIRING_PANELS = 8, PAIR_PLANNING_PANELS = 3 };

struct Streaming {
    PanelLayout layout;
    uint64_t allowance; /* What the run may still add to the kept panels. */
    uint64_t sent_bytes;
    Run host; /* The run's `host`, unless it is a rank and so has one. */
};

/* Does nothing on the host, or if the layout is zeroed. Call streaming_end either way. */
void streaming_begin(Run *run, Streaming *streaming, PanelLayout layout);
void streaming_end(Run *run);

/* A private buffer whose bytes are on their way, past any queued kernels. Neither it nor a pinned
 * source may be used or released before await_sent. */
typedef struct Buffer Buffer;
Buffer *buffer_send(Run *run, const void *source, uint64_t bytes, bool is_pinned);
bool await_sent(Run *run);
