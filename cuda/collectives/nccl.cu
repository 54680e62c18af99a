// The transport over NCCL, between distinct cards.
//
// No call blocks: each rank polls for the end of its transfer, for an error and for word of another
// rank's error, and on a fault they all abort their communicators.
#include "cuda/collectives/collectives.cuh"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cuda/collectives/links.cuh"
#include "cuda/collectives/trial.cuh"
#include "cuda/device/launch_lock.cuh"

extern "C" {
#include "engine/base/clock.h"
}

constexpr double PATIENCE_MS = 60e3;
constexpr double EAGER_POLLING_MS = 5;
// A start that fails may take all of PATIENCE_MS, so it is tried at jobs 1, 8, 64 and so on.
constexpr uint64_t RETRY_FACTOR = 8;
constexpr char LOST_DATA[] = "NCCL lost data in a trial transfer";

static bool nccl_check(const Run *run, NcclResult result, Error *error) {
    return result == NCCL_SUCCESS || result == NCCL_IN_PROGRESS ||
           fail(error, STATUS_DEVICE_FAULT, "NCCL failed on GPU %d: %s (NCCL error %d)",
                run->device->ordinal, nccl().error_string(result), static_cast<int>(result));
}

// Waits for the communicator's calls to be queued, and then for the stream. It returns false with
// no error if the fault is another rank's. A transfer is short, so only starting up can be
// cancelled.
static bool await(Run *run, NcclComm comm, bool may_cancel, Error *error) {
    double start = clock_ms();
    while (!run->comm->channel->has_fault(run) && (!may_cancel || run_continues(run))) {
        NcclResult state = NCCL_SUCCESS;
        if (!nccl_check(run, nccl().get_async_error(comm, &state), error) ||
            !nccl_check(run, state, error)) {
            return false;
        }
        cudaError_t queued =
            state == NCCL_SUCCESS ? cudaStreamQuery(stream_of(run)) : cudaErrorNotReady;
        if (queued != cudaErrorNotReady) {
            return cuda_check(run->device, queued, "exchanging data", error);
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

// NCCL's own all-gather wants equal parts, so each part is a broadcast, all in one group.
static bool transfer(Run *run, NcclComm comm, const Gather *gather, Error *error) {
    auto lock = lock_for_collective();
    if (!use_device(run->device, error) || !nccl_check(run, nccl().group_start(), error)) {
        return false;
    }
    bool queued = true;
    for (int root = 0; root < run->comm->size; root++) {
        for (int i = 0; queued && i < gather->count; i++) {
            Span bytes = gather->filled[root][i];
            char *part = gather->arrays[i] + bytes.begin;
            queued = bytes.begin == bytes.end ||
                     nccl_check(run,
                                nccl().broadcast(part, part, bytes.end - bytes.begin, NCCL_BYTE,
                                                 root, comm, stream_of(run)),
                                error);
        }
    }
    return nccl_check(run, nccl().group_end(), error) && queued && await(run, comm, false, error);
}

static bool all_gather(Run *run, const Gather *gather) {
    Link *link = static_cast<Link *>(run->comm->link);
    if (transfer(run, link->comm, gather, &run->error)) {
        return true;
    }
    run->comm->channel->set_fault(run, true);
    uint64_t tag = link->tag;
    abort_end(link);
    // Once the ranks have met, none is in the transfer. One that finished it has yet to abort.
    comm_exchange(run, nullptr, nullptr, 0);
    drop_link(run, tag);
    return false;
}

// Collective. Gives all ranks the first problem that any has had.
static bool share_problem(Run *run, Error *problem) {
    char own[NOTE_BYTES];
    char all[MAX_DEVICES][NOTE_BYTES];
    snprintf(own, sizeof own, "%.*s", NOTE_BYTES - 1, problem->message);
    error_clear(problem);
    if (!comm_exchange(run, own, all, sizeof own)) {
        return false;
    }
    for (int other = 0; other < run->comm->size; other++) {
        if (all[other][0]) {
            return fail(problem, STATUS_DEVICE_FAULT, "%s", all[other]);
        }
    }
    return true;
}

static Span trial_part(int rank) {
    return {rank * TRIAL_BYTES, (rank + 1) * TRIAL_BYTES};
}

static bool start(Run *run, Link *link, NcclId id, Error *problem) {
    NcclConfig config;
    return use_device(run->device, problem) &&
           nccl_check(run, nccl().init_rank(&link->comm, link->count, id, link->number, &config),
                      problem) &&
           await(run, link->comm, true, problem);
}

// NCCL connects at the first transfer, so only that shows whether it works.
static bool send_trial(Run *run, Link *link, const Trial &trial, Error *problem) {
    Gather gather = {1, {trial.data()}, {}};
    for (int other = 0; other < link->count; other++) {
        gather.filled[other][0] = trial_part(other);
    }
    return transfer(run, link->comm, &gather, problem) &&
           (trial.is_whole() || fail(problem, STATUS_DEVICE_FAULT, "%s", LOST_DATA));
}

// Collective. Whether a step has worked at every rank.
static bool worked_for_all(Run *run, bool has_worked, Error *problem) {
    if (!has_worked) {
        run->comm->channel->set_fault(run, true);
    }
    return share_problem(run, problem);
}

struct Invitation {
    NcclId id;
    uint64_t tag;
};

// Collective. Leaves a link that works, or one with a problem.
static void make_link(Run *run, Link *link, uint64_t uses) {
    Comm *comm = run->comm;
    Error problem = {};
    Invitation invitation = {};
    Trial trial(run, run->device, comm->size * TRIAL_BYTES, trial_part(comm->rank));
    if (nccl().problem[0]) {
        fail(&problem, STATUS_DEVICE_FAULT, "%s", nccl().problem);
    } else if (comm->rank == 0) {
        nccl_check(run, nccl().get_unique_id(&invitation.id), &problem);
    }
    invitation.tag = __atomic_add_fetch(&run->engine->serials, 1, __ATOMIC_RELAXED);
    if (!comm_agree(run, &invitation, sizeof invitation)) {
        return;
    }
    set_link(link, {invitation.tag, comm->rank, comm->size, nullptr, {}, uses, 0, 0});
    if (share_problem(run, &problem) &&
        worked_for_all(run, start(run, link, invitation.id, &problem), &problem) &&
        worked_for_all(run, send_trial(run, link, trial, &problem), &problem)) {
        return;
    }
    comm->channel->set_fault(run, false);
    abort_end(link);
    snprintf(link->problem, sizeof link->problem, "%.*s", NOTE_BYTES,
             failed(&problem) ? problem.message : "the job that started NCCL ended first");
    // A path that has lost data might pass the next trial by luck.
    link->retry_at = strcmp(link->problem, LOST_DATA) == 0 ? 0 : uses * RETRY_FACTOR;
}

static bool open_link(Run *run) {
    Comm *comm = run->comm;
    Greeting own = {};
    Greeting greetings[MAX_DEVICES];
    ready(run);
    if (!write_greeting(run, &own) || !comm_exchange(run, &own, greetings, sizeof own)) {
        return false;
    }
    Link *link = link_of_all(run, greetings);
    uint64_t uses = link ? ++link->uses : 1;
    if (!link || (link->retry_at != 0 && uses >= link->retry_at)) {
        double start_ms = clock_ms();
        link = link ? link : free_link(run);
        for (int other = 0; other < comm->size; other++) {
            open_pool_to(run->device, greetings[other].ordinal);
        }
        make_link(run, link, uses);
        run->plan_ms += clock_ms() - start_ms;
    }
    if (!ok(run)) {
        return false;
    }
    link->last_use_ms = clock_ms();
    comm->link = link;
    memcpy(comm->fallback, link->problem, sizeof comm->fallback);
    return link->comm != nullptr;
}

const CommTransport *nccl_transport() {
    // This runs at start-up, before there are threads to race with.
    setenv("NCCL_RAS_ENABLE", "0", 0);  // Or it listens on port 28028, with no token.
    setenv("NCCL_NVLS_ENABLE", "0", 0); // Broadcasts do not use it, and its set-up can hang.
    static const CommTransport transport = {"nccl", open_link, nullptr, all_gather};
    return &transport;
}
