#include "engine/device/buffer.h"

#include "engine/device/copies.h"
#include "engine/device/driver.h"
#include "engine/device/memory.h"

/* Even an empty buffer needs an address, and the budget pays for it. */
static uint64_t taken_bytes(uint64_t bytes) {
    return max_u64(bytes, 1);
}

void *device_allocate(Run *run, StreamRole role, uint64_t bytes) {
    if (!residency_reserve(run, run->device, taken_bytes(bytes))) {
        return NULL;
    }
    void *data = run->device->driver->allocate(run->device, run->stream, role, taken_bytes(bytes),
                                               &run->error);
    if (!data) {
        residency_refund(run->device, taken_bytes(bytes));
    }
    return data;
}

void device_free(Device *device, Stream *stream, void *data, uint64_t bytes) {
    if (data) {
        device->driver->free(device, stream, data);
        residency_refund(device, taken_bytes(bytes));
    }
}

Buffer *buffer_new(Run *run, uint64_t count, size_t size) {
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
        buffer->private_stream = run_on_host(run) ? &run->engine->host_stream : run->stream;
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
        buffer->copies[run->device->position].data =
            device_allocate(run, STREAM_COMPUTE, buffer->bytes);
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
        return buffer;
    }
    Transfer transfer = {buffer_data(buffer), source, buffer->bytes, false};
    if (!run->device->driver->upload(run->device, run->stream, STREAM_COMPUTE, transfer,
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

bool buffer_retain_if_alive(Buffer *buffer) {
    int references = __atomic_load_n(&buffer->references, __ATOMIC_RELAXED);
    while (references > 0) {
        if (__atomic_compare_exchange_n(&buffer->references, &references, references + 1, true,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            return true;
        }
    }
    return false;
}

void buffer_set_held(Buffer *buffer, Device *device, bool held) {
    Resident *resident = &buffer->copies[device->position].resident;
    if (resident->held != held) {
        resident->held = held;
        __atomic_add_fetch(&device->pinned_bytes, held ? buffer->bytes : -buffer->bytes,
                           __ATOMIC_RELAXED);
    }
}

/* Under the lock, so that a run short of memory finds the bytes either evictable or free. */
static void drop_shared_copies(Buffer *buffer) {
    Engine *engine = buffer->engine;
    pthread_mutex_lock(&engine->lock);
    for (int i = 0; i < engine->device_count; i++) {
        Device *device = &engine->devices[i];
        Copy *copy = &buffer->copies[i];
        buffer_set_held(buffer, device, false);
        residency_unlist(&copy->resident);
        if (copy->data && copy_is_unified(buffer, device)) {
            residency_refund(device, buffer->bytes);
        } else {
            device_free(device, NULL, copy->data, buffer->bytes);
        }
    }
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
}

void buffer_release(Buffer *buffer) {
    if (!buffer || __atomic_sub_fetch(&buffer->references, 1, __ATOMIC_ACQ_REL) > 0) {
        return;
    }
    if (buffer->recipe) {
        buffer->recipe->release(buffer->recipe);
    }
    if (buffer_leave_to_keepers(buffer)) {
        return;
    }
    if (buffer->is_unified) {
        unified_free(buffer);
    }
    Stream *stream = buffer->private_stream;
    if (stream && !device_is_host(stream->device)) {
        device_free(stream->device, stream, buffer_data(buffer), buffer->bytes);
    } else if (!stream && buffer->engine->device_count > 0) {
        drop_shared_copies(buffer);
    }
    if (!buffer->is_unified) {
        memory_free(buffer->host);
    }
    memory_free(buffer);
}

uint64_t buffer_bytes(const Buffer *buffer) {
    return buffer->bytes;
}

void *buffer_data(Buffer *buffer) {
    const Device *device = buffer->private_stream->device;
    return device_is_host(device) ? buffer->host : buffer->copies[device->position].data;
}

const void *buffer_host_data(const Buffer *buffer) {
    return __atomic_load_n(&buffer->host, __ATOMIC_ACQUIRE);
}

bool buffer_is_resident(const Buffer *buffer, const Device *device) {
    if (device_is_host(device)) {
        return buffer_host_data(buffer) != NULL;
    }
    return __atomic_load_n(&buffer->copies[device->position].data, __ATOMIC_RELAXED) != NULL;
}

bool buffer_was_prefetched(const Run *run, const Buffer *buffer) {
    return !run_on_host(run) &&
           __atomic_load_n(&buffer->copies[run->device->position].prefetched_by,
                           __ATOMIC_RELAXED) == run->serial;
}

void buffer_hold(Run *run, Buffer *buffer, bool held) {
    if (!run_on_host(run)) {
        pthread_mutex_lock(&run->engine->lock);
        buffer_set_held(buffer, run->device, held);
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
    Transfer transfer = {destination, source, bytes, false};
    return run->device->driver->download(run->device, run->stream, transfer, &run->error);
}

/* The run is polled between slices. A card copies faster, and pauses at the end of each. */
static bool download_in_slices(Run *run, char *host, const char *source, uint64_t bytes) {
    enum { HOST_SLICE_BYTES = 32 << 20, CARD_SLICE_BYTES = 256 << 20 };
    uint64_t most = run_on_host(run) ? HOST_SLICE_BYTES : CARD_SLICE_BYTES;
    bool is_pinned = memory_is_pinned(host);
    uint64_t done = 0;
    do {
        uint64_t slice = min_u64(bytes - done, most);
        Transfer transfer = {host + done, source + done, slice, is_pinned};
        if (!run->device->driver->download(run->device, run->stream, transfer, &run->error)) {
            return false;
        }
        done += slice;
    } while (done < bytes && run_continues_at_once(run));
    return done == bytes;
}

void *buffer_copy_out(Run *run, Buffer *buffer) {
    const void *source = buffer_read(run, buffer);
    SCOPED_MEMORY void *host =
        source ? memory_for_transfers(run, run->device, buffer->bytes) : NULL;
    if (!host || !download_in_slices(run, host, source, buffer->bytes)) {
        return NULL;
    }
    void *copied = host;
    host = NULL;
    return copied;
}
