/* The driver table: how one kind of device is opened, and holds and moves bytes. */
#pragma once

#include "engine/base/integer.h"
#include "engine/device/engine.h"

typedef struct UnifiedMemory UnifiedMemory;

/* A copy between the host and a device. */
typedef struct {
    void *destination;
    const void *source;
    uint64_t bytes;
    bool is_pinned; /* The host's end. */
} Transfer;

/* Places in a stream's kernels at which other streams may wait: those before it have written what
 * the others will read, or have read what the others will overwrite. */
typedef enum { MARK_WRITTEN, MARK_READ, STREAM_MARK_COUNT } StreamMark;

struct Driver {
    const Backend *backend; /* What its devices compute with, which this folder only hands on. */

    /* How many cards there are. None installed is 0; one that cannot be used is an error. */
    bool (*count_devices)(int *count, Error *error);
    /* Sets the device's state and name, and gives its free bytes. */
    bool (*open_device)(Device *device, uint64_t *free_bytes, Error *error);
    /* These three are NULL where devices and streams have no state. */
    void (*close_device)(Device *device);
    bool (*open_stream)(Stream *stream, Error *error);
    void (*close_stream)(Stream *stream);
    /* These two are NULL where no work is queued. The first moves a mark to the end of the stream.
     * The second holds later kernels until another device's stream has passed where its mark is. */
    bool (*set_mark)(Stream *stream, StreamMark mark, Error *error);
    bool (*follow_mark)(Stream *stream, const Stream *other, StreamMark mark, Error *error);

    /* In these, a NULL `stream` stands for one that the device keeps for any thread to use. The
     * engine has already charged the budget. The host itself needs none of them. */
    bool (*wait)(Device *device, Stream *stream, StreamRole role, Error *error);
    void *(*allocate)(Device *device, Stream *stream, StreamRole role, uint64_t bytes,
                      Error *error);
    /* After the stream's kernels. With no stream, no queued work uses the memory. */
    void (*free)(Device *device, Stream *stream, void *memory);
    /* Queued. An unpinned source may be reused at once, and a pinned one after a wait. */
    bool (*upload)(Device *device, Stream *stream, StreamRole role, Transfer transfer,
                   Error *error);
    /* After the stream's kernels. Returns once the data has arrived. */
    bool (*download)(Device *device, Stream *stream, Transfer transfer, Error *error);
    /* Page-locked host memory, which every device copies with no staging. Both may be NULL. */
    void *(*allocate_pinned)(Device *device, uint64_t bytes, Error *error);
    void (*free_pinned)(Device *device, void *memory);
    /* NULL, or readies memory so that allocating this much will not wait for the driver. */
    void (*reserve)(Device *device, uint64_t bytes);
    const UnifiedMemory *unified; /* engine/device/unified.h, or NULL. */
};
