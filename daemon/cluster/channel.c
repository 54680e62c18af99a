#include "daemon/cluster/channel.h"

#include <stdio.h>

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/pulse.h"
#include "daemon/cluster/transfer.h"
#include "daemon/cluster/world.h"
#include "engine/backend/backend.h"
#include "engine/comm/exchange.h"
#include "engine/device/driver.h"
#include "engine/device/memory.h"

enum { STAGING_BYTES = 16 << 20 };

/* Such an error is about one process, and not about the request. */
static bool names_its_process(Status status) {
    return status == STATUS_NO_MEMORY || status == STATUS_NO_SPACE ||
           status == STATUS_NOT_WRITABLE || status == STATUS_NO_DEVICE ||
           status == STATUS_DEVICE_FAULT || status == STATUS_INTERNAL;
}

static void exchange(Run *run, const CommMessage *own, CommMessage *all) {
    if (!transfer_all_gather(run, own, all, sizeof *own)) {
        return;
    }
    for (int process = LEADER + 1; process < cluster_size(); process++) {
        Error *error = &all[process].error;
        if (names_its_process(error->status)) {
            Error plain = *error;
            snprintf(error->message, sizeof error->message, "in process %d: %.480s", process,
                     plain.message);
        }
    }
}

static void set_fault(Run *run, bool has_fault) {
    (void)run;
    pulse_set_fault(has_fault);
}

static bool has_fault(Run *run) {
    (void)run;
    return pulse_has_fault();
}

static void transfer(Run *run, const Bytes *sends, const Bytes *receives) {
    Parcel parcels[MAX_PARCELS];
    int count = 0;
    int own = cluster_rank();
    FOR_EACH_OTHER_PROCESS (other) {
        parcels[count++] = (Parcel){other, false, 0, receives[other].data, receives[other].length};
        parcels[count++] = (Parcel){other, true, 0, sends[other].data, sends[other].length};
    }
    if (transfer_parcels(run, parcels, count) && sends[own].length > 0) {
        memcpy(receives[own].data, sends[own].data, sends[own].length);
    }
}

static Parcel region_parcel(const Gather *gather, int region, int owner, int process) {
    Span bytes = gather->filled[owner][region];
    char *data = bytes.begin < bytes.end ? gather->arrays[region] + bytes.begin : NULL;
    return (Parcel){process, owner != process, region, data, bytes.end - bytes.begin};
}

/* For arrays that are in the host's memory. */
static bool gather_directly(Run *run, const Gather *gather) {
    Parcel parcels[MAX_PARCELS];
    int count = 0;
    int own = cluster_rank();
    FOR_EACH_OTHER_PROCESS (other) {
        for (int region = 0; region < gather->count; region++) {
            parcels[count++] = region_parcel(gather, region, other, other);
            parcels[count++] = region_parcel(gather, region, own, other);
        }
    }
    return transfer_parcels(run, parcels, count);
}

static bool all_to_all_directly(Run *run, const AllToAll *parts) {
    Bytes sends[MAX_DEVICES] = {0};
    Bytes receives[MAX_DEVICES] = {0};
    FOR_EACH_OTHER_PROCESS (other) {
        Span out = parts->sent[other];
        Span in = parts->received[other];
        sends[other] = (Bytes){(char *)parts->outgoing + out.begin, out.end - out.begin};
        receives[other] = (Bytes){parts->incoming + in.begin, in.end - in.begin};
    }
    return exchange_in_place(run, sends, receives);
}

/* A process whose device has failed still takes part, so that the others do not wait for it. */
static bool stage_piece(Run *run, char *staging, char *piece, uint64_t bytes, int root) {
    Device *device = run->device;
    const Driver *driver = device->driver;
    bool is_pinned = memory_is_pinned(staging);
    bool is_root = root == cluster_rank();
    if (is_root && !failed(&run->error)) {
        Transfer down = {staging, piece, bytes, is_pinned};
        driver->download(device, run->stream, down, &run->error);
    }
    if (!transfer_broadcast(run, staging, bytes, root)) {
        return false;
    }
    if (!is_root && !failed(&run->error)) {
        Transfer up = {piece, staging, bytes, is_pinned};
        driver->upload(device, run->stream, STREAM_COMPUTE, up, &run->error);
        run_wait(run);
    }
    return true;
}

static uint64_t longest_region(const Gather *gather) {
    uint64_t longest = 0;
    for (int process = 0; process < cluster_size(); process++) {
        for (int region = 0; region < gather->count; region++) {
            Span bytes = gather->filled[process][region];
            longest = max_u64(longest, bytes.end - bytes.begin);
        }
    }
    return longest;
}

static bool gather_through_host(Run *run, const Gather *gather) {
    uint64_t room = min_u64(longest_region(gather), STAGING_BYTES);
    SCOPED_MEMORY char *staging = memory_for_transfers(run, run->device, room);
    bool goes_on = comm_exchange(run, NULL, NULL, 0);
    for (int root = 0; goes_on && root < cluster_size(); root++) {
        for (int region = 0; region < gather->count; region++) {
            Span bytes = gather->filled[root][region];
            for (uint64_t at = bytes.begin; goes_on && at < bytes.end; at += room) {
                goes_on = stage_piece(run, staging, gather->arrays[region] + at,
                                      min_u64(bytes.end - at, room), root);
            }
        }
    }
    return goes_on && comm_exchange(run, NULL, NULL, 0);
}

static const CommTransport DIRECT = {
    .name = "mpi", .all_gather = gather_directly, .all_to_all = all_to_all_directly};
static const CommTransport STAGED = {.name = "mpi", .all_gather = gather_through_host};

void channel_begin(Run *run, Comm *comm) {
    static CommChannel channel = {
        .exchange = exchange,
        .set_fault = set_fault,
        .has_fault = has_fault,
        .transfer = transfer,
    };
    channel.size = cluster_size();
    const CommTransport *by_mpi = device_is_cpu(run->device) ? &DIRECT : &STAGED;
    const CommTransport *own = run->device->backend->between_cards;
    if (!comm_begin(run, comm, &channel, cluster_rank(), own ? own : by_mpi)) {
        comm->transport = by_mpi;
    }
}
