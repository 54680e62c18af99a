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

bool errand_start(Errands *errands, void (*perform)(void *argument), void *argument, Error *error) {
    if (__atomic_add_fetch(&errands->running, 1, __ATOMIC_ACQ_REL) <= MAX_ERRANDS &&
        start_thread((Errand){errands, perform, argument})) {
        return true;
    }
    __atomic_sub_fetch(&errands->running, 1, __ATOMIC_ACQ_REL);
    return fail(error, STATUS_QUEUE_FULL,
                "too many loads, changes and exports are under way (at most %d); try again shortly",
                MAX_ERRANDS);
}

uint64_t errands_running(const Errands *errands) {
    return __atomic_load_n(&errands->running, __ATOMIC_ACQUIRE);
}
