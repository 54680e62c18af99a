#include "engine/device/upload.h"

#include "engine/device/copies.h"
#include "engine/device/driver.h"
#include "engine/device/memory.h"

/* The last piece is all that a job waits for. */
enum { PIECE_BYTES = 1 << 20 };

bool upload_begin(Run *run, Upload *upload, Device *device, uint64_t bytes) {
    *upload = (Upload){memory_for_transfers(run, device, bytes), bytes, device, NULL, 0};
    if (!memory_is_pinned(upload->host) || !residency_try_reserve(device, bytes)) {
        return upload->host != NULL;
    }
    upload->copy = device->driver->allocate(device, NULL, STREAM_COPY, bytes, &run->error);
    if (!upload->copy) {
        residency_refund(device, bytes);
    }
    return upload->copy != NULL;
}

bool upload_advance(Run *run, Upload *upload, uint64_t written_bytes) {
    uint64_t sent = upload->sent_bytes;
    bool is_due = written_bytes - sent >= PIECE_BYTES || written_bytes == upload->bytes;
    if (!upload->copy || !is_due || written_bytes == sent) {
        return true;
    }
    Transfer piece = {upload->copy + sent, upload->host + sent, written_bytes - sent, true};
    upload->sent_bytes = written_bytes;
    return upload->device->driver->upload(upload->device, NULL, STREAM_COPY, piece, &run->error);
}

static bool await_copy(const Upload *upload, Error *error) {
    return !upload->copy || upload->device->driver->wait(upload->device, NULL, STREAM_COPY, error);
}

Buffer *upload_finish(Run *run, Upload *upload) {
    bool arrived = upload_advance(run, upload, upload->bytes) && await_copy(upload, &run->error);
    Buffer *buffer = arrived ? buffer_new(run, upload->bytes, 1) : NULL;
    if (!buffer) {
        return NULL;
    }
    Device *device = upload->device;
    buffer->private_stream = NULL;
    buffer->host = upload->host;
    if (upload->copy) {
        buffer->copies[device->position].data = upload->copy;
        __atomic_add_fetch(&device->prefetched_bytes, upload->bytes, __ATOMIC_RELAXED);
        pthread_mutex_lock(&run->engine->lock);
        copy_list(buffer, device);
        pthread_mutex_unlock(&run->engine->lock);
    }
    *upload = (Upload){0};
    return buffer;
}

void upload_free(Upload *upload) {
    Error unheard = {0};
    await_copy(upload, &unheard);
    device_free(upload->device, NULL, upload->copy, upload->bytes);
    memory_free(upload->host);
    *upload = (Upload){0};
}
