#include "daemon/cluster/transfer.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/pulse.h"
#include "daemon/cluster/world.h"
#include "engine/base/clock.h"

/* MPI counts in ints, and may copy a whole piece in one call, during which no pulse is sent. */
enum { PIECE_BYTES = 32 << 20 };

/* MPI moves data only while it is polled, so nobody sleeps for as long as a slow link would need.
 */
static const double SLOWEST_BYTES_PER_MS = 100e3;
static const double EAGER_MS = 0.2;

/* A sleep adds at most this part to a wait. */
static const double SLEEP_PER_WAIT = 1.0 / 16;
static const double LONGEST_SLEEP_MS = 4;

/* How many times --cluster-timeout the others get to notice that a task is over. */
enum { STUCK_FACTOR = 4 };

typedef struct {
    Run *run;
    double start_ms;
    double eager_ms;
    double over_since_ms; /* 0 while the run goes on. */
} Polling;

static Polling polling_for(Run *run, uint64_t bytes) {
    return (Polling){run, clock_ms(), EAGER_MS + (double)bytes / SLOWEST_BYTES_PER_MS, 0};
}

/* This must not fail the run: the others may have been told already that all is well. Nobody knows
 * of a follower's failure until all have met. */
static bool is_given_up(const Run *run) {
    return (cluster_leads() && failed(&run->error)) ||
           (run->control && __atomic_load_n(&run->control->cancelled, __ATOMIC_RELAXED));
}

static void watch_run(Polling *polling, double now_ms) {
    const Run *run = polling->run;
    bool is_late = run->deadline_ms > 0 && now_ms > run->deadline_ms;
    if (polling->over_since_ms == 0 && (is_late || is_given_up(run))) {
        polling->over_since_ms = now_ms;
        if (cluster_leads() && is_given_up(run)) {
            pulse_cancel_task();
        }
    }
    double patience_ms = STUCK_FACTOR * pulse_patience_ms();
    if (polling->over_since_ms > 0 && now_ms - polling->over_since_ms > patience_ms) {
        world_break("a process is still at work %g s after that work was given up",
                    patience_ms / 1e3);
    }
}

/* False once the world is broken. */
static bool pause_polling(Polling *polling) {
    double now_ms = clock_ms();
    double waited_ms = now_ms - polling->start_ms;
    if (waited_ms < polling->eager_ms) {
        sched_yield();
    } else {
        watch_run(polling, now_ms);
        usleep((useconds_t)(1e3 * fmin(waited_ms * SLEEP_PER_WAIT, LONGEST_SLEEP_MS)));
    }
    return world_check(NULL);
}

static bool await(Run *run, MpiRequest *request, uint64_t bytes) {
    Polling polling = polling_for(run, bytes);
    while (!world_has_done(request)) {
        if (!pause_polling(&polling)) {
            return false;
        }
    }
    return true;
}

/* Each round moves the next piece of every parcel. */
static bool move_pieces(Run *run, const Parcel *parcels, int count, uint64_t offset) {
    MpiRequest requests[MAX_PARCELS];
    int started = 0;
    uint64_t total = 0;
    for (const Parcel *parcel = parcels; parcel < parcels + count; parcel++) {
        if (offset >= parcel->bytes) {
            continue;
        }
        char *piece = (char *)parcel->data + offset;
        int bytes = (int)min_u64(parcel->bytes - offset, PIECE_BYTES);
        int tag = TAG_DATA + parcel->number;
        MpiRequest *request = &requests[started++];
        if (!(parcel->is_outgoing ? world_send(piece, bytes, parcel->process, tag, request)
                                  : world_receive(piece, bytes, parcel->process, tag, request))) {
            return false;
        }
        total += bytes;
    }
    bool is_moved = true;
    for (int i = 0; is_moved && i < started; i++) {
        is_moved = await(run, &requests[i], total);
    }
    return is_moved;
}

bool transfer_parcels(Run *run, const Parcel *parcels, int count) {
    uint64_t longest = 0;
    for (int i = 0; i < count; i++) {
        longest = max_u64(longest, parcels[i].bytes);
    }
    for (uint64_t offset = 0; offset < longest; offset += PIECE_BYTES) {
        if (!move_pieces(run, parcels, count, offset)) {
            return world_check(&run->error);
        }
    }
    return true;
}

bool transfer_broadcast(Run *run, void *data, uint64_t bytes, int root) {
    for (uint64_t offset = 0; offset < bytes; offset += PIECE_BYTES) {
        int piece = (int)min_u64(bytes - offset, PIECE_BYTES);
        MpiRequest request;
        if (!world_broadcast((char *)data + offset, piece, root, &request) ||
            !await(run, &request, piece)) {
            return world_check(&run->error);
        }
    }
    return true;
}

bool transfer_all_gather(Run *run, const void *own, void *all, int bytes_each) {
    MpiRequest request;
    return (world_all_gather(own, all, bytes_each, &request) && await(run, &request, bytes_each)) ||
           world_check(&run->error);
}
