#include "daemon/cluster/lifetime.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "daemon/cluster/neighbours.h"
#include "daemon/cluster/pulse.h"
#include "daemon/cluster/tasks.h"
#include "daemon/cluster/world.h"
#include "daemon/process/signals.h"

/* For the leader to answer its clients, before a follower's exit has the launcher kill it. */
enum { LINGER_SECONDS = 2 };

enum { POLL_MICROSECONDS = 2000 };

static bool is_joined;
static bool have_all_stopped;
static Neighbours neighbours;

int cluster_size(void) {
    return world_place()->size;
}

int cluster_rank(void) {
    return world_place()->rank;
}

bool cluster_join(const Config *config, const Log *log, Error *error) {
    if (!config->is_cluster) {
        return true;
    }
    undo_default_binding();
    if (!world_join(error)) {
        return false;
    }
    if (cluster_size() > MAX_PROCESSES) {
        return fail(error, STATUS_INVALID, "a cluster may have at most %d processes, not %d",
                    MAX_PROCESSES, cluster_size());
    }
    is_joined = pulse_start(config->cluster_timeout * 1e3, log, error);
    return is_joined && neighbours_find(config, &neighbours, error);
}

Neighbours cluster_neighbours(void) {
    return neighbours;
}

bool cluster_open(Engine *engine, const ClusterTask *const *tasks, Error *error) {
    if (!is_joined) {
        return true;
    }
    pulse_describe(engine);
    for (int process = 0; process < cluster_size(); process++) {
        NodeState state;
        while (process != cluster_rank() && !pulse_node(process, &state) && world_check(error)) {
            usleep(POLL_MICROSECONDS);
        }
    }
    return !failed(error) && tasks_open(engine, tasks, error);
}

static void pass_signal(void *unused, int number) {
    (void)unused;
    if (number != SIGHUP) {
        pulse_ask_to_stop();
    }
}

bool cluster_follow(Catalog *catalog, Error *error) {
    signals_listen(pass_signal, NULL);
    have_all_stopped = tasks_follow(catalog, error);
    signals_listen(NULL, NULL);
    pulse_stop();
    if (!have_all_stopped) {
        sleep(LINGER_SECONDS);
    }
    return have_all_stopped;
}

bool cluster_check(Error *error) {
    return world_check(error);
}

bool cluster_is_asked_to_stop(void) {
    return is_joined && pulse_is_asked_to_stop();
}

void cluster_close(void) {
    if (is_joined) {
        have_all_stopped |= tasks_close();
        pulse_stop();
    }
}

void cluster_leave(void) {
    if (have_all_stopped) {
        alarm((unsigned)fmin(ceil(pulse_patience_ms() / 1e3), INT_MAX)); /* No pulse is left. */
        world_leave();
    }
}
