#include "daemon/process/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/portable.h"

/* Until the daemon serves there is nothing to drain, and a restore may be left at any point. */
static void stop_at_once(void *context, int number) {
    (void)context;
    if (number != SIGHUP) {
        _exit(EXIT_SUCCESS);
    }
}

static struct {
    sigset_t awaited;
    pthread_t thread;
    pthread_mutex_t lock;
    SignalListener *listener;
    void *context;
} signals = {.lock = PTHREAD_MUTEX_INITIALIZER, .listener = stop_at_once};

static void *await_signals(void *unused) {
    for (int number = 0; sigwait(&signals.awaited, &number) == 0;) {
        pthread_mutex_lock(&signals.lock);
        if (signals.listener) {
            signals.listener(signals.context, number);
        }
        pthread_mutex_unlock(&signals.lock);
    }
    return unused;
}

/* A preloaded library, such as a profiler's, may have started a thread that blocks nothing. */
static void pass_on(int number) {
    pthread_kill(signals.thread, number);
}

bool signals_start(void) {
    static const int NUMBERS[] = {SIGTERM, SIGINT, SIGHUP};
    sigemptyset(&signals.awaited);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        sigaddset(&signals.awaited, NUMBERS[i]);
    }
    if (pthread_sigmask(SIG_BLOCK, &signals.awaited, NULL) != 0 ||
        pthread_create(&signals.thread, NULL, await_signals, NULL) != 0) {
        return false;
    }
    const struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        sigaction(NUMBERS[i], &action, NULL);
    }
    return pthread_detach(signals.thread) == 0;
}

void signals_listen(SignalListener *listener, void *context) {
    pthread_mutex_lock(&signals.lock);
    signals.listener = listener;
    signals.context = context;
    pthread_mutex_unlock(&signals.lock);
}
