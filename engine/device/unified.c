#include "engine/device/unified.h"

#include "engine/device/copies.h"
#include "engine/device/driver.h"

bool engine_use_unified_memory(Engine *engine, Error *error) {
    Device *first = NULL;
    for (int i = 0; i < engine->device_count; i++) {
        Device *device = &engine->devices[i];
        const UnifiedMemory *unified = device->driver->unified;
        if (unified && !unified->check_device(device, error)) {
            return false;
        }
        first = unified && !first ? device : first;
    }
    engine->unified_device = first;
    return first || fail(error, STATUS_NO_DEVICE,
                         "--memory unified needs a GPU, and none is in use; use --memory device");
}

bool buffer_unify(Run *run, Buffer **buffer) {
    Device *device = run->engine->unified_device;
    if (!device || !*buffer || (*buffer)->is_unified || (*buffer)->bytes == 0) {
        return true;
    }
    uint64_t bytes = (*buffer)->bytes;
    const void *source = buffer_read(run, *buffer);
    SCOPED_BUFFER *managed = source ? buffer_new(run, bytes, 1) : NULL;
    if (!managed || !residency_reserve(run, &run->engine->host, bytes)) {
        return false;
    }
    managed->host = device->driver->unified->create(device, source, bytes, &run->error);
    if (!managed->host) {
        residency_refund(&run->engine->host, bytes);
        return false;
    }
    managed->is_unified = true;
    managed->private_stream = NULL;
    buffer_release(*buffer);
    *buffer = buffer_retain(managed);
    return true;
}

bool copy_is_unified(const Buffer *buffer, const Device *device) {
    return buffer->is_unified && device->driver->unified;
}

void *unified_prefetch(Run *run, Buffer *buffer) {
    if (!residency_reserve(run, run->device, buffer->bytes)) {
        return NULL;
    }
    if (!run->device->driver->unified->prefetch(run->stream, buffer->host, buffer->bytes,
                                                &run->error)) {
        residency_refund(run->device, buffer->bytes);
        return NULL;
    }
    return buffer->host;
}

bool unified_is_needed_elsewhere(const Resident *resident) {
    const Buffer *buffer = ((const Copy *)resident)->buffer;
    for (int i = 0; i < buffer->engine->device_count; i++) {
        const Copy *copy = &buffer->copies[i];
        if (copy_is_unified(buffer, &buffer->engine->devices[i]) &&
            (copy->moving || copy->resident.users > 0 || copy->resident.held)) {
            return true;
        }
    }
    return false;
}

/* Needs the lock. While the copies are marked, no run prefetches or reads the buffer on a GPU. */
static void mark_moving(Buffer *buffer, bool moving) {
    for (int i = 0; i < buffer->engine->device_count; i++) {
        if (copy_is_unified(buffer, &buffer->engine->devices[i])) {
            buffer->copies[i].moving = moving;
        }
    }
}

/* Needs the lock. */
static void mark_absent(Buffer *buffer) {
    for (int i = 0; i < buffer->engine->device_count; i++) {
        Device *device = &buffer->engine->devices[i];
        Copy *copy = &buffer->copies[i];
        if (copy->data && copy_is_unified(buffer, device)) {
            __atomic_store_n(&copy->data, NULL, __ATOMIC_RELAXED);
            residency_unlist(&copy->resident);
            residency_refund(device, buffer->bytes);
            __atomic_add_fetch(&device->evictions, 1, __ATOMIC_RELAXED);
        }
    }
}

bool unified_evict(Run *run, Resident *resident) {
    Engine *engine = run->engine;
    Buffer *buffer = ((Copy *)resident)->buffer;
    Device *device = resident->device;
    if (!buffer_retain_if_alive(buffer)) { /* It is being freed, which will do as well. */
        bool continues = residency_await(run);
        pthread_mutex_unlock(&engine->lock);
        return continues;
    }
    mark_moving(buffer, true);
    pthread_mutex_unlock(&engine->lock);

    bool evicted = device->driver->unified->evict(device, buffer->host, buffer->bytes, &run->error);

    pthread_mutex_lock(&engine->lock);
    if (evicted) {
        mark_absent(buffer);
    }
    mark_moving(buffer, false);
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    buffer_release(buffer);
    return evicted;
}

void unified_free(Buffer *buffer) {
    Device *device = buffer->engine->unified_device;
    device->driver->unified->free(device, buffer->host);
    residency_refund(&buffer->engine->host, buffer->bytes);
}
