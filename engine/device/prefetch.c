/* Moving a shared buffer to where a run reads it, and evicting it again. */
#include "engine/base/clock.h"
#include "engine/device/copies.h"
#include "engine/device/driver.h"
#include "engine/device/memory.h"

/* Between such pieces an upload can be cancelled. */
static const uint64_t UPLOAD_PIECE_BYTES = 256 << 20;

/* Until a buffer with no recipe has a host copy, its only copy cannot be evicted. */
static void *download_copy(Run *run, Buffer *buffer) {
    Device *device = run->engine->devices;
    while (!buffer_is_resident(buffer, device)) {
        device++;
    }
    void *host = memory_allocate(run, buffer->bytes, 1);
    Transfer transfer = {host, buffer->copies[device->position].data, buffer->bytes, false};
    if (host && !device->driver->download(device, NULL, transfer, &run->error)) {
        memory_free(host);
        return NULL;
    }
    return host;
}

/* Gives a shared buffer its host copy. */
static bool bring_to_host(Run *run, Buffer *buffer) {
    Engine *engine = run->engine;
    if (buffer_host_data(buffer)) {
        return true;
    }
    pthread_mutex_lock(&engine->lock);
    while (buffer->host_loading && residency_await(run)) {
    }
    if (buffer->host_loading || buffer->host) {
        bool arrived = buffer->host != NULL;
        pthread_mutex_unlock(&engine->lock);
        return arrived;
    }
    buffer->host_loading = true;
    pthread_mutex_unlock(&engine->lock);

    void *host = buffer->recipe ? buffer_make(run, buffer, &engine->host_stream)
                                : download_copy(run, buffer);

    pthread_mutex_lock(&engine->lock);
    __atomic_store_n(&buffer->host, host, __ATOMIC_RELEASE);
    buffer->host_loading = false;
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    return host != NULL;
}

/* A result that exists only on the device is saved to the host first, and evicted on the next
 * call. */
static bool evict_copy(Run *run, Resident *resident) {
    Copy *copy = (Copy *)resident;
    Buffer *buffer = copy->buffer;
    if (!buffer->host && !buffer->recipe && buffer_retain_if_alive(buffer)) {
        pthread_mutex_unlock(&run->engine->lock);
        bool saved = bring_to_host(run, buffer);
        buffer_release(buffer);
        return saved;
    }
    Device *device = resident->device;
    residency_unlist(resident);
    device_free(device, NULL, __atomic_exchange_n(&copy->data, NULL, __ATOMIC_RELAXED),
                buffer->bytes);
    pthread_mutex_unlock(&run->engine->lock);
    __atomic_add_fetch(&device->evictions, 1, __ATOMIC_RELAXED);
    return true;
}

static void unpin_buffer(Run *run, void *target) {
    Buffer *buffer = target;
    if (!run_on_host(run)) {
        pthread_mutex_lock(&run->engine->lock);
        buffer->copies[run->device->position].resident.users--;
        pthread_mutex_unlock(&run->engine->lock);
    }
    buffer_release(buffer);
}

void copy_list(Buffer *buffer, Device *device) {
    Copy *copy = &buffer->copies[device->position];
    copy->buffer = buffer;
    bool is_unified = copy_is_unified(buffer, device);
    copy->resident.evict = is_unified ? unified_evict : evict_copy;
    copy->resident.is_needed_elsewhere = is_unified ? unified_is_needed_elsewhere : NULL;
    residency_touch(device, &copy->resident);
}

/* Needs the engine's lock. */
static void claim_copy(Run *run, Buffer *buffer) {
    copy_list(buffer, run->device);
    buffer->copies[run->device->position].resident.users++;
}

/* Returns once the copy has arrived, since other streams may then read it. */
static void *upload_copy(Run *run, Buffer *buffer) {
    Device *device = run->device;
    char *data =
        bring_to_host(run, buffer) ? device_allocate(run, STREAM_COPY, buffer->bytes) : NULL;
    if (!data) {
        return NULL;
    }
    bool is_pinned = !buffer->is_unified && memory_is_pinned(buffer->host);
    bool queued = true;
    for (uint64_t done = 0; queued && done < buffer->bytes; done += UPLOAD_PIECE_BYTES) {
        uint64_t bytes = min_u64(buffer->bytes - done, UPLOAD_PIECE_BYTES);
        Transfer piece = {data + done, (char *)buffer->host + done, bytes, is_pinned};
        queued = (done == 0 || run_continues_at_once(run)) &&
                 device->driver->upload(device, run->stream, STREAM_COPY, piece, &run->error);
    }
    if (!device->driver->wait(device, run->stream, STREAM_COPY, &run->error) || !queued) {
        device_free(device, run->stream, data, buffer->bytes);
        return NULL;
    }
    return data;
}

/* Sets *was_sent unless the copy was made on the device. */
static void *prefetch_copy(Run *run, Buffer *buffer, bool *was_sent) {
    double start = clock_ms();
    void *data = buffer->recipe ? buffer_make(run, buffer, run->stream) : NULL;
    if (!data && !(buffer->recipe && failed(&run->error))) {
        data = copy_is_unified(buffer, run->device) ? unified_prefetch(run, buffer)
                                                    : upload_copy(run, buffer);
        *was_sent = data != NULL;
    }
    if (*was_sent) {
        __atomic_add_fetch(&run->device->prefetched_bytes, buffer->bytes, __ATOMIC_RELAXED);
    }
    run->prefetch_ms += clock_ms() - start;
    return data;
}

static bool make_resident(Run *run, Buffer *buffer) {
    Engine *engine = run->engine;
    Copy *copy = &buffer->copies[run->device->position];
    pthread_mutex_lock(&engine->lock);
    while (copy->moving && residency_await(run)) {
    }
    if (!copy->moving && !copy->data) {
        copy->moving = true;
        pthread_mutex_unlock(&engine->lock);
        bool was_sent = false;
        void *data = prefetch_copy(run, buffer, &was_sent);
        pthread_mutex_lock(&engine->lock);
        __atomic_store_n(&copy->data, data, __ATOMIC_RELAXED);
        copy->moving = false;
        __atomic_store_n(&copy->prefetched_by, was_sent ? run->serial : 0, __ATOMIC_RELAXED);
        pthread_cond_broadcast(&engine->changed);
    }
    bool resident = copy->data && !copy->moving;
    if (resident) {
        claim_copy(run, buffer);
    }
    pthread_mutex_unlock(&engine->lock);
    return resident;
}

const void *buffer_read(Run *run, Buffer *buffer) {
    if (buffer->private_stream && buffer->private_stream->device != run->device) {
        fail(&run->error, STATUS_INTERNAL,
             "a buffer was read on a device that it is not shared with");
        return NULL;
    }
    if (buffer->private_stream) {
        return buffer_data(buffer);
    }
    if (!pin_find(run, buffer)) {
        Pin *pin = memory_zeroed(run, 1, sizeof *pin);
        if (!pin || !(run_on_host(run) ? bring_to_host(run, buffer) : make_resident(run, buffer))) {
            memory_free(pin);
            return NULL;
        }
        pin_attach(run, pin, buffer_retain(buffer), unpin_buffer);
    }
    return run_on_host(run) ? buffer->host : buffer->copies[run->device->position].data;
}

bool buffer_share(Run *run, Buffer *buffer) {
    if (!buffer || !buffer->private_stream) {
        return true;
    }
    if (!device_is_host(buffer->private_stream->device)) {
        Pin *pin = memory_zeroed(run, 1, sizeof *pin);
        if (!pin) {
            return false;
        }
        pthread_mutex_lock(&run->engine->lock);
        claim_copy(run, buffer);
        pthread_mutex_unlock(&run->engine->lock);
        pin_attach(run, pin, buffer_retain(buffer), unpin_buffer);
    }
    buffer->private_stream = NULL;
    return true;
}
