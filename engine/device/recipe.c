#include "engine/device/recipe.h"

#include "engine/device/copies.h"

Buffer *buffer_defer(Run *run, uint64_t count, size_t size, Recipe *recipe, int part) {
    Buffer *buffer = buffer_new(run, count, size);
    if (buffer) {
        buffer->private_stream = NULL;
        buffer->recipe = recipe;
        buffer->part = part;
    }
    return buffer;
}

bool buffer_can_be_made(const Buffer *buffer, const Device *device, uint64_t *brought_bytes) {
    return buffer->recipe &&
           buffer->recipe->can_make(buffer->recipe, buffer->part, device, brought_bytes);
}

bool buffer_is_deferred(const Buffer *buffer) {
    return buffer->recipe && !buffer_host_data(buffer);
}

static void *take_bytes(Buffer *made, const Device *device) {
    void **place = device_is_host(device) ? &made->host : &made->copies[device->position].data;
    void *data = *place;
    *place = NULL;
    return data;
}

void *buffer_make(Run *run, Buffer *buffer, Stream *stream) {
    Run part;
    run_begin_part(&part, run, stream);
    part.turn = NULL; /* Other runs may be waiting for the buffer. */
    SCOPED_BUFFER *made = buffer->recipe->make(&part, buffer->recipe, buffer->part);
    run_end(&part);
    if (part.error.status == STATUS_NO_MEMORY && !device_is_host(stream->device)) {
        return NULL; /* With no room for both the old copy and the new, an upload may still fit. */
    }
    return run_take_error(run, &part.error) && made ? take_bytes(made, stream->device) : NULL;
}
