#include "daemon/work/io_threads.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    IoThreads *io_threads;
    void (*perform)(void *argument);
    void *argument;
} IoThread;

static void *run_io_thread(void *argument) {
    IoThread io_thread = *(IoThread *)argument;
    free(argument);
    io_thread.perform(io_thread.argument);
    __atomic_sub_fetch(&io_thread.io_threads->running, 1, __ATOMIC_ACQ_REL);
    return NULL;
}

static bool start_within(IoThread description, uint64_t limit) {
    uint64_t *running = &description.io_threads->running;
    IoThread *io_thread = malloc(sizeof *io_thread);
    pthread_t thread;
    if (__atomic_add_fetch(running, 1, __ATOMIC_ACQ_REL) <= limit && io_thread) {
        *io_thread = description;
        if (pthread_create(&thread, NULL, run_io_thread, io_thread) == 0) {
            pthread_detach(thread);
            return true;
        }
    }
    free(io_thread);
    __atomic_sub_fetch(running, 1, __ATOMIC_ACQ_REL);
    return false;
}

bool io_thread_start_urgent(IoThreads *io_threads, void (*perform)(void *argument),
                            void *argument) {
    return start_within((IoThread){io_threads, perform, argument}, 2 * (uint64_t)MAX_IO_THREADS);
}

bool io_thread_start(IoThreads *io_threads, void (*perform)(void *argument), void *argument,
                     Error *error) {
    return start_within((IoThread){io_threads, perform, argument}, MAX_IO_THREADS) ||
           fail(error, STATUS_QUEUE_FULL,
                "too many loads, changes and exports are under way (at most %d); try again shortly",
                MAX_IO_THREADS);
}

uint64_t io_threads_running(const IoThreads *io_threads) {
    return __atomic_load_n(&io_threads->running, __ATOMIC_ACQUIRE);
}
