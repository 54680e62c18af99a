#include "daemon/work/errands.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    Errands *errands;
    void (*perform)(void *argument);
    void *argument;
} Errand;

static void *run_errand(void *argument) {
    Errand errand = *(Errand *)argument;
    free(argument);
    errand.perform(errand.argument);
    __atomic_sub_fetch(&errand.errands->running, 1, __ATOMIC_ACQ_REL);
    return NULL;
}

static bool start_thread(Errand description) {
    Errand *errand = malloc(sizeof *errand);
    if (!errand) {
        return false;
    }
    *errand = description;
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_errand, errand) != 0) {
        free(errand);
        return false;
    }
    pthread_detach(thread);
    return true;
}

static bool start_within(Errand errand, uint64_t limit) {
    uint64_t *running = &errand.errands->running;
    if (__atomic_add_fetch(running, 1, __ATOMIC_ACQ_REL) <= limit && start_thread(errand)) {
        return true;
    }
    __atomic_sub_fetch(running, 1, __ATOMIC_ACQ_REL);
    return false;
}

bool errand_start_urgent(Errands *errands, void (*perform)(void *argument), void *argument) {
    return start_within((Errand){errands, perform, argument}, 2 * (uint64_t)MAX_ERRANDS);
}

bool errand_start(Errands *errands, void (*perform)(void *argument), void *argument, Error *error) {
    return start_within((Errand){errands, perform, argument}, MAX_ERRANDS) ||
           fail(error, STATUS_QUEUE_FULL,
                "too many loads, changes and exports are under way (at most %d); try again shortly",
                MAX_ERRANDS);
}

uint64_t errands_running(const Errands *errands) {
    return __atomic_load_n(&errands->running, __ATOMIC_ACQUIRE);
}
