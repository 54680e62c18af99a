#include "engine/device/streaming.h"

#include "engine/device/copies.h"
#include "engine/device/driver.h"

/* Between such pieces a staged copy can be cancelled. */
static const uint64_t STAGED_PIECE_BYTES = 256 << 20;

void streaming_begin(Run *run, Streaming *streaming, PanelLayout layout) {
    streaming->sent_bytes = 0;
    if (layout.panel_bytes == 0 || run_on_host(run)) {
        return;
    }
    streaming->layout = layout;
    streaming->allowance = layout.kept_bytes;
    run->streaming = streaming;
    if (!run->host) {
        run_begin_part(&streaming->host, run, &run->engine->host_stream);
        run->host = &streaming->host;
    }
}

void streaming_end(Run *run) {
    if (!run->streaming) {
        return;
    }
    if (run->host == &run->streaming->host) {
        run->prefetch_ms += run->host->prefetch_ms;
        run->plan_ms += run->host->plan_ms;
        run_end_part(run->host, run);
        run->host = NULL;
    }
    run->missed_plan = false; /* A warm-up could not leave one behind. */
    run->streaming = NULL;
    memset(run->split_origins, 0, sizeof run->split_origins);
}

bool await_sent(Run *run) {
    return run->device->driver->wait(run->device, run->stream, STREAM_COPY, &run->error);
}

Buffer *buffer_send(Run *run, const void *source, uint64_t bytes, bool is_pinned) {
    Device *device = run->device;
    SCOPED_BUFFER *buffer = buffer_new(run, bytes, 1);
    char *data = buffer ? device_allocate(run, STREAM_COPY, bytes) : NULL;
    if (!data) {
        return NULL;
    }
    buffer->copies[device->position].data = data;
    uint64_t piece_bytes = is_pinned ? bytes : STAGED_PIECE_BYTES;
    bool queued = true;
    for (uint64_t done = 0; queued && done < bytes; done += piece_bytes) {
        Transfer piece = {data + done, (const char *)source + done,
                          min_u64(bytes - done, piece_bytes), is_pinned};
        queued = run_continues_at_once(run) &&
                 device->driver->upload(device, run->stream, STREAM_COPY, piece, &run->error);
    }
    /* The stream's downloads use the same staging buffers, and take them to be idle. */
    if ((!queued || !is_pinned) && !(await_sent(run) && queued)) {
        return NULL;
    }
    run->streaming->sent_bytes += bytes;
    return buffer_retain(buffer);
}
