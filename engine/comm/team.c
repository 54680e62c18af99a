#include "engine/comm/team.h"

#include <stdio.h>

#include "engine/backend/backend.h"
#include "engine/comm/threads.h"
#include "engine/device/memory.h"

typedef struct Team Team;

typedef struct {
    Team *team;
    int rank;
    pthread_t thread;
    Run run; /* The first member uses the caller's instead. */
    Comm comm;
} Member;

struct Team {
    RankWork *work;
    void *context;
    const CommTransport *transport;
    ThreadChannel threads;
    pthread_mutex_t gate; /* Held until it is known whether all threads could be started. */
    bool is_complete;
    Member members[MAX_DEVICES];
};

static bool cards_are_distinct(const Run *run) {
    for (int i = 0; i < run->stream_count; i++) {
        for (int earlier = 0; earlier < i; earlier++) {
            if (run->streams[i]->device->ordinal == run->streams[earlier]->device->ordinal) {
                return false;
            }
        }
    }
    return true;
}

static bool take_part(Run *run, Member *member) {
    Team *team = member->team;
    int all_threads = run->threads;
    if (!comm_begin(run, &member->comm, &team->threads.channel, member->rank, team->transport)) {
        member->comm.transport = &DEVICE_COPIES;
    }
    if (!failed(&run->error)) {
        run->threads = (int)max_u64(all_threads / member->comm.size, 1);
        team->work(run, team->context);
        run->threads = all_threads;
    }
    return comm_end(run);
}

static void *follow(void *argument) {
    Member *member = argument;
    Team *team = member->team;
    pthread_mutex_lock(&team->gate);
    pthread_mutex_unlock(&team->gate);
    if (team->is_complete) {
        take_part(&member->run, member);
    }
    return NULL;
}

/* Returns how many members there are, the first included. */
static int start_followers(Run *run, Team *team) {
    int count = 1;
    pthread_mutex_lock(&team->gate);
    for (; count < run->stream_count; count++) {
        Member *member = &team->members[count];
        member->team = team;
        member->rank = count;
        run_begin_part(&member->run, run, run->streams[count]);
        if (pthread_create(&member->thread, NULL, follow, member) != 0) {
            fail(&run->error, STATUS_NO_MEMORY, "the system refused a thread");
            break;
        }
    }
    team->is_complete = count == run->stream_count;
    pthread_mutex_unlock(&team->gate);
    return count;
}

static void take_over_record(Run *run, const Run *follower) {
    for (int i = 0; i < follower->kernel_count; i++) {
        run_note_kernel(run, follower->kernels[i]);
    }
    if (follower->prefetch_ms + follower->plan_ms > run->prefetch_ms + run->plan_ms) {
        run->prefetch_ms = follower->prefetch_ms;
        run->plan_ms = follower->plan_ms;
    }
}

static void write_report(const Team *team, TeamReport *report) {
    const Comm *first = &team->members[0].comm;
    report->count = first->size;
    report->collectives = first->transport->name;
    const char *fallback = first->fallback;
    for (int i = 0; i < report->count; i++) {
        const Comm *comm = &team->members[i].comm;
        report->ranks[i] = comm->account;
        /* A rank may add a reason of its own to the one that all share. */
        fallback = strlen(comm->fallback) > strlen(fallback) ? comm->fallback : fallback;
    }
    snprintf(report->fallback, sizeof report->fallback, "%s", fallback);
}

bool team_run(Run *run, RankWork *work, void *context, TeamReport *report) {
    SCOPED_MEMORY Team *team = memory_zeroed(run, 1, sizeof *team);
    if (!team || !thread_channel_open(&team->threads, run->stream_count, &run->error)) {
        return false;
    }
    const CommTransport *between_cards = run->device->backend->between_cards;
    team->transport = between_cards && cards_are_distinct(run) ? between_cards : &DEVICE_COPIES;
    team->work = work;
    team->context = context;
    team->members[0].team = team;
    pthread_mutex_init(&team->gate, NULL);

    int count = start_followers(run, team);
    bool done = team->is_complete && take_part(run, &team->members[0]);
    for (int i = 1; i < count; i++) {
        pthread_join(team->members[i].thread, NULL);
        take_over_record(run, &team->members[i].run);
        run_end_part(&team->members[i].run, run);
    }
    if (team->is_complete) {
        write_report(team, report);
    }
    pthread_mutex_destroy(&team->gate);
    thread_channel_close(&team->threads);
    return done && !failed(&run->error);
}
