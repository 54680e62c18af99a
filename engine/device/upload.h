/* An array that arrives piece by piece. Each piece goes on to a device while the next is on its
 * way, so the array is resident there almost as soon as it is whole. */
#pragma once

#include "engine/device/buffer.h"

/* A zeroed one may be freed. Every call takes a run on the host. */
typedef struct {
    char *host; /* The caller writes here, from the start onward. */
    uint64_t bytes;
    Device *device;
    char *copy; /* NULL if the array stays on the host until a job reads it. */
    uint64_t sent_bytes;
} Upload;

/* `device` may be the host. It gets no copy if that would evict anything. */
bool upload_begin(Run *run, Upload *upload, Device *device, uint64_t bytes);

/* The first `written_bytes` are final. */
bool upload_advance(Run *run, Upload *upload, uint64_t written_bytes);

/* A shared buffer of all the bytes. */
Buffer *upload_finish(Run *run, Upload *upload);

void upload_free(Upload *upload);
