#include "engine/runtime/buffer.h"

#include "engine/base/clock.h"
#include "engine/runtime/backend.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/residency.h"

/* A shared buffer on one device. Guarded by the engine's lock; `data` is also read atomically. */
typedef struct {
    Resident resident; /* First, so that eviction can find the copy from it. */
    Buffer *buffer;
    void *data;
    bool loading;
} Copy;

struct Buffer {
    Engine *engine;
    int references;
    uint64_t bytes;
    Lane *private_lane; /* NULL once shared. */
    void *host;         /* Set once, atomically, and never evicted. */
    bool host_loading;
    Copy copies[MAX_DEVICES];
};

static void *device_allocate(Run *run, uint64_t bytes) {
    if (!residency_reserve(run, run->device, bytes)) {
        return NULL;
    }
    void *data = run->device->backend->allocate(run->lane, max_u64(bytes, 1), &run->error);
    if (!data) {
        residency_refund(run->device, bytes);
    }
    return data;
}

static void device_free(Device *device, Lane *lane, void *data, uint64_t bytes) {
    if (data) {
        device->backend->free(device, lane, data);
        residency_refund(device, bytes);
    }
}

static Buffer *buffer_new(Run *run, uint64_t count, size_t size) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        fail(&run->error, STATUS_NO_MEMORY, "the result is larger than any memory holds");
        return NULL;
    }
    Buffer *buffer = memory_zeroed(run, 1, sizeof *buffer);
    if (buffer) {
        buffer->engine = run->engine;
        buffer->references = 1;
        buffer->bytes = bytes;
        buffer->private_lane = run_on_host(run) ? &run->engine->host_lane : run->lane;
    }
    return buffer;
}

Buffer *buffer_create(Run *run, uint64_t count, size_t size) {
    Buffer *buffer = buffer_new(run, count, size);
    if (!buffer) {
        return NULL;
    }
    if (run_on_host(run)) {
        buffer->host = memory_allocate(run, count, size);
    } else {
        buffer->copies[run->device->position].data = device_allocate(run, buffer->bytes);
    }
    if (!buffer_data(buffer)) {
        buffer_release(buffer);
        return NULL;
    }
    return buffer;
}

Buffer *buffer_from_host(Run *run, const void *source, uint64_t count, size_t size) {
    Buffer *buffer = buffer_create(run, count, size);
    if (!buffer || buffer->bytes == 0) {
        return buffer;
    }
    if (run_on_host(run)) {
        memcpy(buffer->host, source, buffer->bytes);
    } else if (!run->device->backend->upload(run->lane, buffer_data(buffer), source, buffer->bytes,
                                             &run->error)) {
        buffer_release(buffer);
        return NULL;
    }
    return buffer;
}

Buffer *buffer_adopt(Run *run, void *memory, uint64_t count, size_t size) {
    Buffer *buffer = memory ? buffer_new(run, count, size) : NULL;
    if (!buffer) {
        memory_free(memory);
        return NULL;
    }
    buffer->host = memory;
    return buffer;
}

Buffer *buffer_retain(Buffer *buffer) {
    if (buffer) {
        __atomic_add_fetch(&buffer->references, 1, __ATOMIC_RELAXED);
    }
    return buffer;
}

/* Needs the engine's lock. */
static void set_held(Buffer *buffer, Device *device, bool held) {
    Resident *resident = &buffer->copies[device->position].resident;
    if (resident->held != held) {
        resident->held = held;
        __atomic_add_fetch(&device->pinned_bytes, held ? buffer->bytes : -buffer->bytes,
                           __ATOMIC_RELAXED);
    }
}

void buffer_release(Buffer *buffer) {
    if (!buffer || __atomic_sub_fetch(&buffer->references, 1, __ATOMIC_ACQ_REL) > 0) {
        return;
    }
    Engine *engine = buffer->engine;
    if (!buffer->private_lane && engine->device_count > 0) {
        pthread_mutex_lock(&engine->lock);
        for (int i = 0; i < engine->device_count; i++) {
            set_held(buffer, &engine->devices[i], false);
            residency_unlist(&buffer->copies[i].resident);
        }
        pthread_mutex_unlock(&engine->lock);
    }
    for (int i = 0; i < engine->device_count; i++) {
        device_free(&engine->devices[i], buffer->private_lane, buffer->copies[i].data,
                    buffer->bytes);
    }
    memory_free(buffer->host);
    memory_free(buffer);
}

uint64_t buffer_bytes(const Buffer *buffer) {
    return buffer->bytes;
}

void *buffer_data(Buffer *buffer) {
    const Device *device = buffer->private_lane->device;
    return device_is_host(device) ? buffer->host : buffer->copies[device->position].data;
}

const void *buffer_host_data(const Buffer *buffer) {
    return __atomic_load_n(&buffer->host, __ATOMIC_ACQUIRE);
}

/* Gives a shared buffer its host copy. Until it has one, its only copy cannot be evicted. */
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
    int position = 0;
    while (!buffer->copies[position].data) {
        position++;
    }
    const void *source = buffer->copies[position].data;
    pthread_mutex_unlock(&engine->lock);

    Device *device = &engine->devices[position];
    void *host = memory_allocate(run, buffer->bytes, 1);
    if (host &&
        !device->backend->download(device, NULL, host, source, buffer->bytes, &run->error)) {
        memory_free(host);
        host = NULL;
    }

    pthread_mutex_lock(&engine->lock);
    __atomic_store_n(&buffer->host, host, __ATOMIC_RELEASE);
    buffer->host_loading = false;
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    return host != NULL;
}

/* The table may still list a buffer whose last reference has just gone. */
static bool retain_if_alive(Buffer *buffer) {
    int references = __atomic_load_n(&buffer->references, __ATOMIC_RELAXED);
    while (references > 0) {
        if (__atomic_compare_exchange_n(&buffer->references, &references, references + 1, true,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            return true;
        }
    }
    return false;
}

/* A result that exists only on the device is saved to the host first, and evicted on the next
 * call. */
static bool evict_copy(Run *run, Resident *resident) {
    Copy *copy = (Copy *)resident;
    Buffer *buffer = copy->buffer;
    if (!buffer->host && retain_if_alive(buffer)) {
        pthread_mutex_unlock(&run->engine->lock);
        bool saved = bring_to_host(run, buffer);
        buffer_release(buffer);
        return saved;
    }
    Device *device = resident->device;
    uint64_t bytes = buffer->bytes;
    void *data = __atomic_exchange_n(&copy->data, NULL, __ATOMIC_RELAXED);
    residency_unlist(resident);
    pthread_mutex_unlock(&run->engine->lock);
    device_free(device, NULL, data, bytes);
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

/* Needs the engine's lock. */
static void claim_copy(Run *run, Buffer *buffer) {
    Copy *copy = &buffer->copies[run->device->position];
    copy->buffer = buffer;
    copy->resident.evict = evict_copy;
    copy->resident.users++;
    residency_touch(run->device, &copy->resident);
}

static void *upload_copy(Run *run, Buffer *buffer) {
    if (!run_wait(run)) { /* So that queued kernels are not timed as prefetch. */
        return NULL;
    }
    double start = clock_ms();
    void *data = bring_to_host(run, buffer) ? device_allocate(run, buffer->bytes) : NULL;
    if (data &&
        !run->device->backend->upload(run->lane, data, buffer->host, buffer->bytes, &run->error)) {
        device_free(run->device, run->lane, data, buffer->bytes);
        data = NULL;
    }
    if (data) {
        __atomic_add_fetch(&run->device->prefetched_bytes, buffer->bytes, __ATOMIC_RELAXED);
    }
    run->prefetch_ms += clock_ms() - start;
    return data;
}

static bool make_resident(Run *run, Buffer *buffer, bool *prefetched) {
    Engine *engine = run->engine;
    Copy *copy = &buffer->copies[run->device->position];
    pthread_mutex_lock(&engine->lock);
    while (copy->loading && residency_await(run)) {
    }
    if (!copy->loading && !copy->data) {
        copy->loading = true;
        pthread_mutex_unlock(&engine->lock);
        void *data = upload_copy(run, buffer);
        pthread_mutex_lock(&engine->lock);
        __atomic_store_n(&copy->data, data, __ATOMIC_RELAXED);
        copy->loading = false;
        *prefetched = true;
        pthread_cond_broadcast(&engine->changed);
    }
    bool resident = copy->data != NULL;
    if (resident) {
        claim_copy(run, buffer);
    }
    pthread_mutex_unlock(&engine->lock);
    return resident;
}

const void *buffer_read(Run *run, Buffer *buffer) {
    if (buffer->private_lane) {
        return buffer_data(buffer);
    }
    if (!pin_find(run, buffer)) {
        Pin *pin = memory_zeroed(run, 1, sizeof *pin);
        if (!pin || !(run_on_host(run) ? bring_to_host(run, buffer)
                                       : make_resident(run, buffer, &pin->prefetched))) {
            memory_free(pin);
            return NULL;
        }
        pin_attach(run, pin, buffer_retain(buffer), unpin_buffer);
    }
    return run_on_host(run) ? buffer->host : buffer->copies[run->device->position].data;
}

bool buffer_share(Run *run, Buffer *buffer) {
    if (!buffer || !buffer->private_lane) {
        return true;
    }
    if (!device_is_host(buffer->private_lane->device)) {
        Pin *pin = memory_zeroed(run, 1, sizeof *pin);
        if (!pin) {
            return false;
        }
        pthread_mutex_lock(&run->engine->lock);
        claim_copy(run, buffer);
        pthread_mutex_unlock(&run->engine->lock);
        pin_attach(run, pin, buffer_retain(buffer), unpin_buffer);
    }
    buffer->private_lane = NULL;
    return true;
}

bool buffer_is_resident(const Buffer *buffer, const Device *device) {
    if (device_is_host(device)) {
        return buffer_host_data(buffer) != NULL;
    }
    return __atomic_load_n(&buffer->copies[device->position].data, __ATOMIC_RELAXED) != NULL;
}

bool buffer_was_prefetched(const Run *run, const Buffer *buffer) {
    const Pin *pin = pin_find(run, buffer);
    return pin && pin->prefetched;
}

void buffer_hold(Run *run, Buffer *buffer, bool held) {
    if (!run_on_host(run)) {
        pthread_mutex_lock(&run->engine->lock);
        set_held(buffer, run->device, held);
        pthread_mutex_unlock(&run->engine->lock);
    }
}

bool buffer_is_held(const Buffer *buffer, const Device *device) {
    if (device_is_host(device)) {
        return false;
    }
    pthread_mutex_lock(&device->engine->lock);
    bool held = buffer->copies[device->position].resident.held;
    pthread_mutex_unlock(&device->engine->lock);
    return held;
}

bool copy_to_host(Run *run, void *destination, const void *source, uint64_t bytes) {
    if (bytes == 0) {
        return true;
    }
    if (run_on_host(run)) {
        memcpy(destination, source, bytes);
        return true;
    }
    return run->device->backend->download(run->device, run->lane, destination, source, bytes,
                                          &run->error);
}
