#include "engine/device/kept.h"

#include "engine/device/copies.h"
#include "engine/device/memory.h"

static int *keepers_of(KeptCopy copy) {
    return device_is_host(copy.device) ? &copy.buffer->host_keepers
                                       : &copy.buffer->copies[copy.device->position].keepers;
}

/* Needs the lock. */
static bool is_kept(const Buffer *buffer) {
    int keepers = buffer->host_keepers;
    for (int i = 0; i < buffer->engine->device_count; i++) {
        keepers += buffer->copies[i].keepers;
    }
    return keepers > 0;
}

/* Frees what nobody keeps of a buffer with no references. Called with the lock held; releases it.
 */
static void drop_unkept(Buffer *buffer) {
    Engine *engine = buffer->engine;
    for (int i = 0; i < engine->device_count; i++) {
        Copy *copy = &buffer->copies[i];
        buffer_set_held(buffer, &engine->devices[i], false);
        if (copy->keepers == 0) {
            residency_unlist(&copy->resident);
            device_free(&engine->devices[i], NULL,
                        __atomic_exchange_n(&copy->data, NULL, __ATOMIC_RELAXED), buffer->bytes);
        }
    }
    void *host = buffer->host_keepers == 0
                     ? __atomic_exchange_n(&buffer->host, NULL, __ATOMIC_RELAXED)
                     : NULL;
    bool is_done = !is_kept(buffer);
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    memory_free(host);
    memory_free(is_done ? buffer : NULL);
}

bool buffer_leave_to_keepers(Buffer *buffer) {
    if (!__atomic_load_n(&buffer->was_kept, __ATOMIC_RELAXED)) {
        return false;
    }
    pthread_mutex_lock(&buffer->engine->lock);
    if (!is_kept(buffer)) {
        pthread_mutex_unlock(&buffer->engine->lock);
        return false;
    }
    buffer->is_left = true;
    drop_unkept(buffer);
    return true;
}

KeptCopy kept_copy_retain(KeptCopy copy) {
    if (copy.buffer) {
        pthread_mutex_lock(&copy.device->engine->lock);
        __atomic_store_n(&copy.buffer->was_kept, true, __ATOMIC_RELAXED);
        ++*keepers_of(copy);
        pthread_mutex_unlock(&copy.device->engine->lock);
    }
    return copy;
}

void kept_copy_release(KeptCopy copy) {
    if (!copy.buffer) {
        return;
    }
    pthread_mutex_lock(&copy.device->engine->lock);
    if (--*keepers_of(copy) == 0 && copy.buffer->is_left) {
        drop_unkept(copy.buffer);
    } else {
        pthread_mutex_unlock(&copy.device->engine->lock);
    }
}

static void unpin_kept(Run *run, void *target) {
    Copy *copy = target;
    pthread_mutex_lock(&run->engine->lock);
    copy->resident.users--;
    pthread_mutex_unlock(&run->engine->lock);
    kept_copy_release((KeptCopy){copy->buffer, run->device});
}

const void *kept_copy_read(Run *run, KeptCopy kept) {
    if (run_on_host(run)) {
        return buffer_host_data(kept.buffer);
    }
    Pin *pin = memory_zeroed(run, 1, sizeof *pin);
    if (!pin) {
        return NULL;
    }
    Copy *copy = &kept.buffer->copies[run->device->position];
    pthread_mutex_lock(&run->engine->lock);
    while (copy->moving && residency_await(run)) {
    }
    const void *data = copy->moving ? NULL : copy->data;
    if (data) {
        copy->resident.users++;
        copy->keepers++;
    }
    pthread_mutex_unlock(&run->engine->lock);
    if (data) {
        pin_attach(run, pin, copy, unpin_kept);
    } else {
        memory_free(pin);
    }
    return data;
}

bool kept_copy_may_arrive(KeptCopy copy) {
    return __atomic_load_n(&copy.buffer->references, __ATOMIC_RELAXED) > 0;
}
