#include "cuda/collectives/transfers.cuh"

#include <sched.h>
#include <unistd.h>

#include "cuda/common/launch.cuh"
#include "cuda/device/launch_lock.cuh"

extern "C" {
#include "engine/base/clock.h"
}

constexpr double EAGER_POLLING_MS = 5;
// A launch blocks once the stream is full, and a rank that is blocked cannot abort.
constexpr int MOST_QUEUED = 16;

bool nccl_check(const Run *run, NcclResult result, Error *error) {
    return result == NCCL_SUCCESS || result == NCCL_IN_PROGRESS ||
           fail(error, STATUS_DEVICE_FAULT, "NCCL failed on GPU %d: %s (NCCL error %d)",
                run->device->ordinal, nccl().error_string(result), static_cast<int>(result));
}

// The flag is lowered by the first rank to leave the job, and by then all have its error.
static bool has_fault(Run *run) {
    return run->comm->channel->has_fault(run) ||
           (!ok(run) && run->error.status == STATUS_DEVICE_FAULT);
}

bool await_nccl(Run *run, NcclComm comm, Until until, Error *error) {
    double start = clock_ms();
    while (!has_fault(run) && (until != Until::STARTED || run_continues(run))) {
        NcclResult state = NCCL_SUCCESS;
        if (!nccl_check(run, nccl().get_async_error(comm, &state), error) ||
            !nccl_check(run, state, error)) {
            return false;
        }
        cudaError_t progress = state != NCCL_SUCCESS      ? cudaErrorNotReady
                               : until == Until::LAUNCHED ? cudaSuccess
                                                          : cudaStreamQuery(stream_of(run));
        if (progress != cudaErrorNotReady) {
            return cuda_check(run->device, progress, "exchanging data", error);
        }
        double waited = clock_ms() - start;
        if (waited > PATIENCE_MS) {
            return fail(error, STATUS_DEVICE_FAULT, "NCCL on GPU %d did not finish in %.0f s",
                        run->device->ordinal, PATIENCE_MS / 1e3);
        }
        waited < EAGER_POLLING_MS ? sched_yield() : usleep(100);
    }
    return false;
}

// NCCL's own all-gather wants equal parts, so each part is a broadcast.
static bool call_with(Run *run, NcclComm comm, const Gather &gather, int root, Error *error) {
    bool is_well = true;
    for (int i = 0; is_well && i < gather.count; i++) {
        Span bytes = gather.filled[root][i];
        char *part = gather.arrays[i] + bytes.begin;
        is_well = bytes.begin == bytes.end ||
                  nccl_check(run,
                             nccl().broadcast(part, part, bytes.end - bytes.begin, NCCL_BYTE, root,
                                              comm, stream_of(run)),
                             error);
    }
    return is_well;
}

static bool call_with(Run *run, NcclComm comm, const AllToAll &parts, int peer, Error *error) {
    Span out = parts.sent[peer];
    Span in = parts.received[peer];
    NcclResult sent = out.begin == out.end
                          ? NCCL_SUCCESS
                          : nccl().send(parts.outgoing + out.begin, out.end - out.begin, NCCL_BYTE,
                                        peer, comm, stream_of(run));
    NcclResult received = in.begin == in.end
                              ? NCCL_SUCCESS
                              : nccl().receive(parts.incoming + in.begin, in.end - in.begin,
                                               NCCL_BYTE, peer, comm, stream_of(run));
    return nccl_check(run, sent, error) && nccl_check(run, received, error);
}

// The calls for every rank, in one group. The caller has the lock for collectives.
template <class Parts>
static bool transfer(Run *run, NcclComm comm, const Parts &parts, Until until, Error *error) {
    if (!use_device(run->device, error) || !nccl_check(run, nccl().group_start(), error)) {
        return false;
    }
    bool called = true;
    for (int rank = 0; called && rank < run->comm->size; rank++) {
        called = call_with(run, comm, parts, rank, error);
    }
    return nccl_check(run, nccl().group_end(), error) && called &&
           await_nccl(run, comm, until, error);
}

bool transfer_now(Run *run, NcclComm comm, const Gather &gather, Error *error) {
    auto lock = lock_for_collective();
    return transfer(run, comm, gather, Until::FINISHED, error);
}

bool transfer_now(Run *run, NcclComm comm, const AllToAll &parts, Error *error) {
    auto lock = lock_for_collective();
    return transfer(run, comm, parts, Until::FINISHED, error);
}

static Link *link_of(const Run *run) {
    return static_cast<Link *>(run->comm->link);
}

// Stops this rank's transfers, tells the others to, and learns whose fault it was.
static bool give_up(Run *run) {
    streams_of(run->stream).watch = {};
    run->comm->channel->set_fault(run, true);
    abort_end(link_of(run));
    comm_exchange(run, nullptr, nullptr, 0);
    return fail(&run->error, STATUS_DEVICE_FAULT, "NCCL on GPU %d was aborted",
                run->device->ordinal);
}

static const Error *finish_queued(void *context) {
    Run *run = static_cast<Run *>(context);
    link_of(run)->queued = 0;
    bool has_finished =
        await_nccl(run, link_of(run)->comm, Until::FINISHED, &run->error) || give_up(run);
    return has_finished ? nullptr : &run->error;
}

// What is gathered may be indices, which no kernel must follow unless they have arrived.
bool nccl_all_gather(Run *run, const Gather *gather) {
    return finish_transfers(run->stream, &run->error) &&
           (transfer_now(run, link_of(run)->comm, *gather, &run->error) || give_up(run));
}

// The hosts meet twice: so that none launches for a job that has ended, and so that none lets go
// of the lock before all have launched.
bool nccl_all_to_all(Run *run, const AllToAll *parts) {
    Link *link = link_of(run);
    if (!comm_exchange(run, nullptr, nullptr, 0)) {
        return false;
    }
    auto lock = try_lock_for_collective();
    if (!lock.owns_lock()) {
        if (!finish_transfers(run->stream, &run->error)) {
            return false;
        }
        lock.lock();
    }
    if (!transfer(run, link->comm, *parts, Until::LAUNCHED, &run->error)) {
        lock.unlock();
        return give_up(run);
    }
    streams_of(run->stream).watch = {finish_queued, run};
    run->plan_depth++; // It must not park with the lock.
    bool met = comm_exchange(run, nullptr, nullptr, 0);
    run->plan_depth--;
    lock.unlock();
    if (!met || ++link->queued >= MOST_QUEUED) {
        finish_transfers(run->stream, &run->error);
    }
    return ok(run);
}

// Each rank drops its own end, since another may still be polling. One whose transfers had
// finished has yet to abort.
void close_link(Run *run) {
    Link *link = link_of(run);
    if (!link || link->problem[0] || (link->comm && !has_fault(run))) {
        return;
    }
    if (link->comm) {
        between_collectives([&] { abort_end(link); });
    }
    set_link(link, {});
}
