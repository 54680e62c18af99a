/* The CPU's table. A CPU rank is a device whose memory comes from malloc, so that residency and
 * placement can be exercised on a machine with no GPU. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/algorithms/kernels.h"
#include "engine/cpu/operations.h"
#include "engine/ranks/steps.h"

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

static void close_device(Device *device) {
    (void)device;
}

/* Work is done by the time that an operation returns, so a lane has nothing to open or wait for. */
static bool lane_is_ready(Lane *lane, Error *error) {
    (void)lane;
    (void)error;
    return true;
}

static void close_lane(Lane *lane) {
    (void)lane;
}

static void *allocate(Lane *lane, uint64_t bytes, Error *error) {
    (void)lane;
    void *memory = malloc(max_u64(bytes, 1));
    if (!memory) {
        fail(error, STATUS_NO_MEMORY, "the system refused a CPU rank %" PRIu64 " bytes", bytes);
    }
    return memory;
}

static void release(Device *device, Lane *lane, void *memory) {
    (void)device;
    (void)lane;
    free(memory);
}

static bool upload(Lane *lane, void *destination, const void *source, uint64_t bytes,
                   Error *error) {
    (void)lane;
    (void)error;
    if (bytes > 0) {
        memcpy(destination, source, bytes);
    }
    return true;
}

static bool download(Device *device, Lane *lane, void *destination, const void *source,
                     uint64_t bytes, Error *error) {
    (void)device;
    return upload(lane, destination, source, bytes, error);
}

const Backend *cpu_backend(void) {
    static const Backend backend = {
        .name = "cpu",
        .count_devices = count_devices,
        .open_device = open_device,
        .close_device = close_device,
        .open_lane = lane_is_ready,
        .close_lane = close_lane,
        .wait = lane_is_ready,
        .allocate = allocate,
        .free = release,
        .upload = upload,
        .download = download,
        .filter = cpu_filter,
        .convert = cpu_convert,
        .cast = cpu_cast,
        .transpose = cpu_transpose,
        .relabel = cpu_relabel,
        .ewise = cpu_ewise,
        .reduce = cpu_reduce,
        .row_lengths = cpu_row_lengths,
        .mxm_dot = cpu_mxm_dot,
        .mxm_rows = cpu_mxm_rows,
        .spmv = cpu_spmv,
        .plan_spmv = cpu_plan_spmv,
        .count_triangles = cpu_count_triangles,
        .entries = cpu_entries,
        .top = cpu_top,
        .top_per_row = cpu_top_per_row,
        .generate = cpu_generate,
        .graph = &CPU_GRAPH_KERNELS,
        .ranks = &CPU_RANK_STEPS,
    };
    return &backend;
}
