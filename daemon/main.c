#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/cluster/lifetime.h"
#include "daemon/follower.h"
#include "daemon/http/listener.h"
#include "daemon/loop.h"
#include "daemon/process/log_queue.h"
#include "daemon/process/signals.h"
#include "daemon/service/service.h"
#include "daemon/tasks.h"

enum { EXIT_USAGE = 2, MALLOC_ARENAS = 4 };

/* libgomp's idle threads spin for up to 20 ms by default. One that shares a core with a working
 * thread holds the job up that long, so they get about half a millisecond. libgomp reads its
 * settings in a constructor, which this one's priority puts it ahead of. */
__attribute__((constructor(101))) static void shorten_idle_spinning(void) {
    if (!getenv("OMP_WAIT_POLICY")) {
        setenv("GOMP_SPINCOUNT", "10000", false);
    }
}

static void prepare_process(void) {
    /* A dropped connection and a file past its limit are errors to report, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* By default there are eight a core, and each keeps the most that it ever held. With loads on
     * ever new threads, the process would creep far past its budget. */
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void warn_of_exposure(const Listener *listener, const Config *config, const Log *log) {
    if (listener->is_loopback) {
        return;
    }
    if (!config_has_tokens(config)) {
        log_warning(log, "there is no token, so anyone who can reach this port may do anything");
    } else if (!config->tls_cert) {
        log_warning(log, "there is no --tls-cert, so tokens cross the network as plain text");
    }
}

/* The port is bound first, so that a taken one is known before a long restore. */
static bool serve(const Config *config, const Log *log, Error *error) {
    Listener listener;
    if (!listener_bind(&listener, config, error)) {
        return false;
    }
    warn_of_exposure(&listener, config, log);
    Service service;
    bool served = service_open(&service, config, CLUSTER_TASKS, log, error) &&
                  loop_run(&service, &listener, error);
    service_close(&service);
    return served;
}

static bool take_part(const Config *config, Log *log, Error *error) {
    if (!cluster_join(config, log, error)) {
        return false;
    }
    log->process = cluster_rank();
    return (cluster_leads() ? serve(config, log, error) : follower_run(config, log, error)) &&
           cluster_check(error);
}

int main(int argc, char **argv) {
    Config config;
    Error error = {0};
    if (!config_read(&config, argc, argv, &error)) {
        fprintf(stderr, "sparsed: %s\n", error.message);
        return EXIT_USAGE;
    }
    if (config.wants_help) {
        config_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (config.wants_version) {
        puts("sparsed " SPARSED_VERSION);
        return EXIT_SUCCESS;
    }
    prepare_process();
    if (!signals_start() || !log_queue_start()) {
        fputs("sparsed: the system refused a thread\n", stderr);
        return EXIT_FAILURE;
    }
    Log log = {.as_json = config.log_as_json, .warnings_only = config.log_warnings_only};
    bool has_served = take_part(&config, &log, &error);
    if (has_served) {
        log_notice(&log, "stopped");
    } else {
        log_error(&log, "%s", error.message);
    }
    log_queue_drain();
    cluster_leave();
    return has_served ? EXIT_SUCCESS : EXIT_FAILURE;
}
