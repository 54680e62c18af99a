// The transport over NCCL, between distinct cards: finding or making the ranks' communicator.
#include "cuda/collectives/collectives.cuh"

#include <stdio.h>
#include <stdlib.h>

#include "cuda/collectives/transfers.cuh"
#include "cuda/collectives/trial.cuh"

extern "C" {
#include "engine/base/clock.h"
}

// A start that fails may take all of PATIENCE_MS, so it is tried at jobs 1, 8, 64 and so on.
constexpr uint64_t RETRY_FACTOR = 8;
constexpr char LOST_DATA[] = "NCCL lost data in a trial transfer";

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
           await_nccl(run, link->comm, Until::STARTED, problem);
}

static bool check_trial(const Trial &trial, Error *problem) {
    return trial.is_whole() || fail(problem, STATUS_DEVICE_FAULT, "%s", LOST_DATA);
}

// NCCL connects at the first transfer of each kind, so only that shows whether it works.
static bool gather_trial(Run *run, Link *link, const Trial &trial, Error *problem) {
    Gather gather = {1, {trial.data()}, {}};
    for (int other = 0; other < link->count; other++) {
        gather.filled[other][0] = trial_part(other);
    }
    return transfer_now(run, link->comm, gather, problem) && check_trial(trial, problem);
}

static bool pair_trial(Run *run, Link *link, const Trial &trial, Error *problem) {
    AllToAll parts = {trial.data(), trial.data(), {}, {}};
    for (int other = 0; other < link->count; other++) {
        if (other != link->number) {
            parts.sent[other] = trial_part(link->number);
            parts.received[other] = trial_part(other);
        }
    }
    return transfer_now(run, link->comm, parts, problem) && check_trial(trial, problem);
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
    Trial gathered(run, run->device, comm->size * TRIAL_BYTES, trial_part(comm->rank));
    Trial paired(run, run->device, comm->size * TRIAL_BYTES, trial_part(comm->rank));
    if (nccl().problem[0]) {
        fail(&problem, STATUS_DEVICE_FAULT, "%s", nccl().problem);
    } else if (comm->rank == 0) {
        nccl_check(run, nccl().get_unique_id(&invitation.id), &problem);
    }
    invitation.tag = __atomic_add_fetch(&run->engine->serials, 1, __ATOMIC_RELAXED);
    if (!comm_agree(run, &invitation, sizeof invitation)) {
        return;
    }
    set_link(link, {invitation.tag, comm->rank, comm->size, nullptr, {}, uses, 0, 0, 0});
    if (share_problem(run, &problem) &&
        worked_for_all(run, start(run, link, invitation.id, &problem), &problem) &&
        worked_for_all(run, gather_trial(run, link, gathered, &problem), &problem) &&
        worked_for_all(run, pair_trial(run, link, paired, &problem), &problem)) {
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
    static const CommTransport transport = {"nccl",          open_link,  nullptr, nccl_all_gather,
                                            nccl_all_to_all, close_link, true};
    return &transport;
}
