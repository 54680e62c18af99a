#include "engine/device/inflow.h"

#include "engine/device/copies.h"
#include "engine/device/driver.h"
#include "engine/device/memory.h"

/* The last piece is all that a job waits for. */
enum { PIECE_BYTES = 1 << 20 };

bool inflow_begin(Run *run, Inflow *inflow, Device *device, uint64_t bytes) {
    *inflow = (Inflow){memory_for_transfers(run, device, bytes), bytes, device, NULL, 0};
    if (!memory_is_pinned(inflow->host) || !residency_try_reserve(device, bytes)) {
        return inflow->host != NULL;
    }
    inflow->copy = device->driver->allocate(device, NULL, STREAM_COPY, bytes, &run->error);
    if (!inflow->copy) {
        residency_refund(device, bytes);
    }
    return inflow->copy != NULL;
}

bool inflow_advance(Run *run, Inflow *inflow, uint64_t written_bytes) {
    uint64_t sent = inflow->sent_bytes;
    bool is_due = written_bytes - sent >= PIECE_BYTES || written_bytes == inflow->bytes;
    if (!inflow->copy || !is_due || written_bytes == sent) {
        return true;
    }
    Transfer piece = {inflow->copy + sent, inflow->host + sent, written_bytes - sent, true};
    inflow->sent_bytes = written_bytes;
    return inflow->device->driver->upload(inflow->device, NULL, STREAM_COPY, piece, &run->error);
}

static bool await_copy(const Inflow *inflow, Error *error) {
    return !inflow->copy || inflow->device->driver->wait(inflow->device, NULL, STREAM_COPY, error);
}

Buffer *inflow_finish(Run *run, Inflow *inflow) {
    bool arrived = inflow_advance(run, inflow, inflow->bytes) && await_copy(inflow, &run->error);
    Buffer *buffer = arrived ? buffer_new(run, inflow->bytes, 1) : NULL;
    if (!buffer) {
        return NULL;
    }
    Device *device = inflow->device;
    buffer->private_stream = NULL;
    buffer->host = inflow->host;
    if (inflow->copy) {
        buffer->copies[device->position].data = inflow->copy;
        __atomic_add_fetch(&device->prefetched_bytes, inflow->bytes, __ATOMIC_RELAXED);
        pthread_mutex_lock(&run->engine->lock);
        copy_list(buffer, device);
        pthread_mutex_unlock(&run->engine->lock);
    }
    *inflow = (Inflow){0};
    return buffer;
}

void inflow_free(Inflow *inflow) {
    Error unheard = {0};
    await_copy(inflow, &unheard);
    device_free(inflow->device, NULL, inflow->copy, inflow->bytes);
    memory_free(inflow->host);
    *inflow = (Inflow){0};
}
