// Copies between distinct cards: peer to peer if a trial arrives whole, or else through the host.
#include "cuda/collectives/collectives.cuh"

#include <stdio.h>

#include "cuda/collectives/trial.cuh"

enum PeerRoute { ROUTE_UNTRIED, ROUTE_DIRECT, ROUTE_STAGED };

// By the positions of the receiver and the sender. A device is in one job of several ranks at a
// time, so its row needs no lock.
static PeerRoute routes[MAX_DEVICES][MAX_DEVICES];

void open_pool_to(const Device *device, int peer) {
    int possible = 0;
    cudaMemAccessDesc access = {};
    access.location.type = cudaMemLocationTypeDevice;
    access.location.id = peer;
    access.flags = cudaMemAccessFlagsProtReadWrite;
    if (peer != device->ordinal &&
        cudaDeviceCanAccessPeer(&possible, peer, device->ordinal) == cudaSuccess && possible) {
        cudaMemPoolSetAccess(card_of(device).pool, &access, 1);
    }
    cudaGetLastError();
}

static bool copy_directly(Run *run, void *destination, const Device *from, const void *source,
                          uint64_t bytes) {
    return ready(run) && cuda_check(run,
                                    cudaMemcpyPeerAsync(destination, run->device->ordinal, source,
                                                        from->ordinal, bytes, stream_of(run)),
                                    "copying from another GPU");
}

static bool copy_through_host(Run *run, char *destination, Device *from, const char *source,
                              uint64_t bytes) {
    run_wait(run); // The stream follows the one that writes the source.
    void *piece = ok(run) ? memory_allocate(run, min_u64(bytes, STAGING_BYTES), 1) : nullptr;
    for (uint64_t start = 0; ok(run) && start < bytes; start += STAGING_BYTES) {
        uint64_t length = min_u64(STAGING_BYTES, bytes - start);
        if (cuda_download(from, nullptr, {piece, source + start, length, false}, &run->error)) {
            cuda_upload(run->device, run->stream, STREAM_COMPUTE,
                        {destination + start, piece, length, false}, &run->error);
        }
    }
    memory_free(piece);
    return ok(run);
}

// Both pools are opened first, so that no later grant changes the path that was tried.
static PeerRoute try_route(Run *run, Device *from) {
    if (!ready(run)) {
        return ROUTE_UNTRIED;
    }
    open_pool_to(from, run->device->ordinal);
    open_pool_to(run->device, from->ordinal);
    Trial sent(run, from, TRIAL_BYTES, {0, TRIAL_BYTES});
    Trial received(run, run->device, TRIAL_BYTES, {0, 0});
    copy_directly(run, received.data(), from, sent.data(), TRIAL_BYTES);
    run_wait(run);
    bool is_whole = received.is_whole();
    return !ok(run) ? ROUTE_UNTRIED : is_whole ? ROUTE_DIRECT : ROUTE_STAGED;
}

static void report_staging(Comm *comm) {
    constexpr char NOTE[] = "peer copies lose data and are staged";
    size_t used = strlen(comm->fallback);
    if (!strstr(comm->fallback, NOTE)) {
        snprintf(comm->fallback + used, sizeof comm->fallback - used, "%s%s", used ? "; " : "",
                 NOTE);
    }
}

bool copy_from_peer(Run *run, void *destination, Device *from, const void *source, uint64_t bytes) {
    PeerRoute &route = routes[run->device->position][from->position];
    if (route == ROUTE_UNTRIED) {
        route = try_route(run, from);
    }
    if (route == ROUTE_DIRECT) {
        return copy_directly(run, destination, from, source, bytes);
    }
    if (route == ROUTE_STAGED) {
        report_staging(run->comm);
    }
    return copy_through_host(run, static_cast<char *>(destination), from,
                             static_cast<const char *>(source), bytes);
}
