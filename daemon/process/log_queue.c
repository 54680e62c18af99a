#include "daemon/process/log_queue.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    QUEUE_BYTES = 1 << 20,
    KEPT_FOR_URGENT_BYTES = 64 << 10,
    FLUSH_AT_BYTES = 64 << 10,
    DRAIN_SECONDS = 1,
};

/* One is filled while the other is written. */
static char buffers[2][QUEUE_BYTES];

static struct {
    pthread_mutex_t lock; /* Guards all below. */
    pthread_cond_t changed;
    int filling;
    size_t length;
    bool should_write;
    bool is_writing;
    uint64_t dropped;
    uint64_t reported;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* What a closed or failing stream does not take is lost. */
static void write_all(const char *bytes, size_t count) {
    while (count > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, bytes, count));
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) { /* Another process may have made it non-blocking. */
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else {
            return;
        }
    }
}

static void *write_lines(void *unused) {
    (void)unused;
    pthread_mutex_lock(&queue.lock);
    for (;;) {
        while (!queue.should_write) {
            pthread_cond_wait(&queue.changed, &queue.lock);
        }
        const char *lines = buffers[queue.filling];
        size_t length = queue.length;
        queue.filling = !queue.filling;
        queue.length = 0;
        queue.should_write = false;
        queue.is_writing = true;
        pthread_mutex_unlock(&queue.lock);
        write_all(lines, length);
        pthread_mutex_lock(&queue.lock);
        queue.is_writing = false;
        pthread_cond_broadcast(&queue.changed);
    }
    return NULL;
}

bool log_queue_start(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, write_lines, NULL) == 0 && pthread_detach(thread) == 0;
}

/* Needs the lock. */
static void wake_writer(void) {
    if (queue.length > 0 && !queue.should_write) {
        queue.should_write = true;
        pthread_cond_broadcast(&queue.changed);
    }
}

void log_queue_add(const char *line, size_t length, bool is_urgent) {
    size_t limit = is_urgent ? QUEUE_BYTES : QUEUE_BYTES - KEPT_FOR_URGENT_BYTES;
    pthread_mutex_lock(&queue.lock);
    if (queue.length + length <= limit) {
        memcpy(buffers[queue.filling] + queue.length, line, length);
        queue.length += length;
    } else {
        queue.dropped++;
    }
    if (is_urgent || queue.length >= FLUSH_AT_BYTES) {
        wake_writer();
    }
    pthread_mutex_unlock(&queue.lock);
}

void log_queue_flush(void) {
    pthread_mutex_lock(&queue.lock);
    wake_writer();
    pthread_mutex_unlock(&queue.lock);
}

void log_queue_drain(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += DRAIN_SECONDS;
    pthread_mutex_lock(&queue.lock);
    wake_writer();
    int status = 0;
    while (status == 0 && (queue.should_write || queue.is_writing)) {
        status = pthread_cond_timedwait(&queue.changed, &queue.lock, &until);
    }
    pthread_mutex_unlock(&queue.lock);
}

uint64_t log_queue_dropped(void) {
    pthread_mutex_lock(&queue.lock);
    uint64_t dropped = queue.dropped;
    pthread_mutex_unlock(&queue.lock);
    return dropped;
}

uint64_t log_queue_take_gap(void) {
    pthread_mutex_lock(&queue.lock);
    uint64_t gap = queue.length < QUEUE_BYTES / 2 ? queue.dropped - queue.reported : 0;
    queue.reported += gap;
    pthread_mutex_unlock(&queue.lock);
    return gap;
}
