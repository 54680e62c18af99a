/* A CPU rank is a device whose memory comes from malloc, so that residency and placement can be
 * exercised on a machine with no GPU. */
#include "engine/cpu/driver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/cpu/operations.h"

static bool count_devices(int *count, Error *error) {
    (void)error;
    *count = MAX_DEVICES;
    return true;
}

/* Ranks draw on the same memory as the host, so each claims only a part of it. */
static bool open_device(Device *device, uint64_t *free_bytes, Error *error) {
    (void)error;
    device->state = NULL;
    (void)snprintf(device->name, sizeof device->name, "CPU rank");
    *free_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 4;
    return true;
}

/* Work is done when an operation returns. */
static bool wait_for_stream(Device *device, Stream *stream, StreamRole role, Error *error) {
    (void)device;
    (void)stream;
    (void)role;
    (void)error;
    return true;
}

static void *allocate(Device *device, Stream *stream, StreamRole role, uint64_t bytes,
                      Error *error) {
    (void)device;
    (void)stream;
    (void)role;
    void *memory = malloc(max_u64(bytes, 1));
    if (!memory) {
        fail(error, STATUS_NO_MEMORY, "the system refused a CPU rank %" PRIu64 " bytes", bytes);
    }
    return memory;
}

static void release(Device *device, Stream *stream, void *memory) {
    (void)device;
    (void)stream;
    free(memory);
}

static bool download(Device *device, Stream *stream, Transfer transfer, Error *error) {
    (void)device;
    (void)stream;
    (void)error;
    if (transfer.bytes > 0) {
        memcpy(transfer.destination, transfer.source, transfer.bytes);
    }
    return true;
}

static bool upload(Device *device, Stream *stream, StreamRole role, Transfer transfer,
                   Error *error) {
    (void)role;
    return download(device, stream, transfer, error);
}

const Driver *cpu_driver(void) {
    static const Driver driver = {
        .backend = &CPU_BACKEND,
        .count_devices = count_devices,
        .open_device = open_device,
        .wait = wait_for_stream,
        .allocate = allocate,
        .free = release,
        .upload = upload,
        .download = download,
    };
    return &driver;
}
