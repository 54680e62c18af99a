#include "daemon/process/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Until the daemon serves there is nothing to drain, and a restore may be left at any point. */
static void stop_at_once(void *context, int number) {
    (void)context;
    if (number != SIGHUP) {
        _exit(EXIT_SUCCESS);
    }
}

static struct {
    sigset_t awaited;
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

bool signals_start(void) {
    sigemptyset(&signals.awaited);
    sigaddset(&signals.awaited, SIGTERM);
    sigaddset(&signals.awaited, SIGINT);
    sigaddset(&signals.awaited, SIGHUP);
    pthread_t thread;
    return pthread_sigmask(SIG_BLOCK, &signals.awaited, NULL) == 0 &&
           pthread_create(&thread, NULL, await_signals, NULL) == 0 && pthread_detach(thread) == 0;
}

void signals_listen(SignalListener *listener, void *context) {
    pthread_mutex_lock(&signals.lock);
    signals.listener = listener;
    signals.context = context;
    pthread_mutex_unlock(&signals.lock);
}
