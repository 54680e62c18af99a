// The transport over NCCL, between distinct cards.
//
// No call blocks: each rank polls for the end of its transfer, for an error and for word of another
// rank's error, and on a fault they all abort their communicators. A device is in one job of
// several ranks at a time, so its links need no lock.
#include "cuda/collectives/collectives.cuh"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cuda/collectives/nccl_library.cuh"
#include "cuda/collectives/trial.cuh"

extern "C" {
#include "engine/base/clock.h"
}

// A communicator takes about a second to make, and device memory of its own to keep.
constexpr int LINKS_PER_CARD = 4;
constexpr double PATIENCE_MS = 60e3;
constexpr double EAGER_POLLING_MS = 5;
constexpr char LOST_DATA[] = "NCCL lost data in a trial transfer";

// One rank's end of a communicator.
struct Link {
    uint64_t tag; // The same at all ends, and nowhere else. 0 for no link.
    int number;
    int count;
    NcclComm comm;                // Null if it could not be made, which is not tried again.
    char problem[FALLBACK_BYTES]; // Why not.
    double last_use_ms;
};

struct Links {
    Link all[LINKS_PER_CARD];
};

static void drop(Link *link) {
    if (link->comm) {
        nccl().abort(link->comm);
    }
    *link = {};
}

void close_links(Links *links) {
    for (int i = 0; links && i < LINKS_PER_CARD; i++) {
        drop(&links->all[i]);
    }
    free(links);
}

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
    drop(link);
    return false;
}

// What a rank tells the others when a job starts.
struct Greeting {
    uint64_t tags[LINKS_PER_CARD]; // Of the links in which it has this job's place.
    int ordinal;
};

static bool has_tag(const Greeting &greeting, uint64_t tag) {
    bool found = false;
    for (uint64_t other : greeting.tags) {
        found |= tag != 0 && other == tag;
    }
    return found;
}

static Link *link_of_all(const Comm *comm, Links *links, const Greeting *greetings) {
    for (uint64_t tag : greetings[0].tags) {
        bool is_common = true;
        for (int other = 0; other < comm->size; other++) {
            is_common &= has_tag(greetings[other], tag);
        }
        for (Link &link : links->all) {
            if (is_common && link.tag == tag) {
                return &link;
            }
        }
    }
    return nullptr;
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

// NCCL connects at the first transfer, so only that shows whether it works.
static bool start_and_try(Run *run, Link *link, NcclId id, const Trial &trial, Error *problem) {
    Gather gather = {1, {trial.data()}, {}};
    for (int other = 0; other < link->count; other++) {
        gather.filled[other][0] = trial_part(other);
    }
    NcclConfig config;
    return use_device(run->device, problem) &&
           nccl_check(run, nccl().init_rank(&link->comm, link->count, id, link->number, &config),
                      problem) &&
           await(run, link->comm, true, problem) && transfer(run, link->comm, &gather, problem) &&
           (trial.is_whole() || fail(problem, STATUS_DEVICE_FAULT, "%s", LOST_DATA));
}

struct Invitation {
    NcclId id;
    uint64_t tag;
};

// Collective. Leaves a link that works, one with a problem, or none if the run has failed.
static void make_link(Run *run, Link *link) {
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
    comm_agree(run, &invitation, sizeof invitation);
    *link = {invitation.tag, comm->rank, comm->size, nullptr, {}, 0};
    if (share_problem(run, &problem)) {
        if (!start_and_try(run, link, invitation.id, trial, &problem)) {
            run->comm->channel->set_fault(run, true);
        }
        share_problem(run, &problem);
        run->comm->channel->set_fault(run, false);
    }
    if (failed(&problem) || !ok(run)) {
        drop(link);
    }
    if (failed(&problem)) {
        *link = {invitation.tag, comm->rank, comm->size, nullptr, {}, 0};
        snprintf(link->problem, sizeof link->problem, "%.*s", NOTE_BYTES, problem.message);
    }
}

static Link *stalest(Links *links) {
    Link *found = links->all;
    for (Link &link : links->all) {
        found = link.last_use_ms < found->last_use_ms ? &link : found;
    }
    return found;
}

static bool open_link(Run *run) {
    Comm *comm = run->comm;
    Links *&links = card_of(run->device).links;
    if (!links && !(links = static_cast<Links *>(calloc(1, sizeof(Links))))) {
        return fail(&run->error, STATUS_NO_MEMORY, "the system refused memory for a device");
    }
    Greeting own = {{}, run->device->ordinal};
    for (int i = 0; i < LINKS_PER_CARD; i++) {
        const Link &link = links->all[i];
        own.tags[i] = link.number == comm->rank && link.count == comm->size ? link.tag : 0;
    }
    Greeting greetings[MAX_DEVICES];
    ready(run);
    if (!comm_exchange(run, &own, greetings, sizeof own)) {
        return false;
    }
    Link *link = link_of_all(comm, links, greetings);
    if (!link) {
        double start = clock_ms();
        link = stalest(links);
        drop(link);
        for (int other = 0; other < comm->size; other++) {
            open_pool_to(run->device, greetings[other].ordinal);
        }
        make_link(run, link);
        run->plan_ms += clock_ms() - start;
    }
    link->last_use_ms = clock_ms();
    comm->link = link;
    memcpy(comm->fallback, link->problem, sizeof comm->fallback);
    return link->comm != nullptr;
}

const CommTransport *nccl_transport() {
    // All ranks are on this node, so NCCL need not listen beyond loopback. This runs at start-up,
    // before there are threads to race with.
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    static const CommTransport transport = {"nccl", open_link, nullptr, all_gather};
    return &transport;
}
