#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "daemon/http/listener.h"
#include "daemon/process/loop.h"
#include "daemon/service.h"

enum { EXIT_USAGE = 2 };

static void prepare_process(void) {
    /* A dropped connection and a file past its limit are errors to report, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stderr, NULL, _IOFBF, 0);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* The port is bound first, so that a taken one is known before a long restore. */
static bool serve(const Config *config, const Log *log, Error *error) {
    Listener listener;
    if (!listener_bind(&listener, config, error)) {
        return false;
    }
    Service service;
    bool served =
        service_open(&service, config, log, error) && loop_run(&service, &listener, error);
    service_close(&service);
    return served;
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
    Log log = {.as_json = config.log_as_json, .warnings_only = config.log_warnings_only};
    if (!serve(&config, &log, &error)) {
        log_error(&log, "%s", error.message);
        return EXIT_FAILURE;
    }
    log_notice(&log, "stopped");
    return EXIT_SUCCESS;
}
