/* Preloaded into a daemon under test. With $EARLY_THREAD it has a thread from before main, as a
 * profiler does. Without, each new connection puts in a handler that exits, as NVRTC does. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void *idle(void *unused) {
    while (pause() < 0) {
    }
    return unused;
}

__attribute__((constructor)) static void start_early(void) {
    pthread_t thread;
    if (getenv("EARLY_THREAD") && pthread_create(&thread, NULL, idle, NULL) == 0) {
        pthread_detach(thread);
    }
}

int accept4(int listener, void *address, void *length, int flags);

int accept4(int listener, void *address, void *length, int flags) {
    if (!getenv("EARLY_THREAD")) {
        signal(SIGTERM, _exit);
    }
    int (*next)(int, void *, void *, int) = dlsym(RTLD_NEXT, "accept4");
    return next(listener, address, length, flags);
}
