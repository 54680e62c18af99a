/* The CPU's table. A CPU rank is a device whose memory comes from malloc, so that residency and
 * placement can be exercised on a machine with no GPU. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/algorithms/kernels.h"
#include "engine/comm/steps.h"
#include "engine/cpu/operations.h"
#include "engine/cpu/semiring/kernels.h"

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

/* Work is done by the time that an operation returns, so a stream has nothing to open or wait for.
 */
static bool open_stream(Stream *stream, Error *error) {
    (void)stream;
    (void)error;
    return true;
}

static void close_stream(Stream *stream) {
    (void)stream;
}

static bool wait_for_stream(Device *device, Stream *stream, StreamRole role, Error *error) {
    (void)device;
    (void)role;
    return open_stream(stream, error);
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

static bool has_full_right_operand(const KernelQuery *query, const char **why) {
    *why = "an SDDMM takes two full operands";
    return query->b_format == FORMAT_FULL;
}

/* The mask by columns, and a presence byte. */
static uint64_t dot_scratch_bytes(const KernelQuery *query) {
    return query->mask_entries * (2 * sizeof(uint32_t) + 1);
}

static const Kernel KERNELS[] = {
    {.operation = KERNEL_SPMV,
     .formats = IN_SPARSE | IN_DENSE,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 1,
     .generic_cost = 2,
     .spmv = cpu_spmv},
    {.operation = KERNEL_SPMM,
     .formats = IN_SPARSE,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 0.3,
     .generic_cost = 3,
     .mxm = cpu_spmm},
    {.operation = KERNEL_MXM_DOT,
     .formats = 1 << FORMAT_FULL,
     .supports = has_full_right_operand,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 0.3,
     .generic_cost = 3,
     .mxm = cpu_sddmm},
    {.operation = KERNEL_MXM_DOT,
     .formats = IN_COMPRESSED | IN_DENSE,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 1,
     .generic_cost = 1,
     .scratch_bytes = dot_scratch_bytes,
     .mxm = cpu_mxm_dot},
    {.operation = KERNEL_MXM_ROWS,
     .formats = IN_COMPRESSED,
     .has_compiled = cpu_has_compiled,
     .compiled_cost = 6,
     .generic_cost = 6,
     .mxm = cpu_mxm_rows},
};

const Backend *cpu_backend(void) {
    static const Backend backend = {
        .name = "cpu",
        .count_devices = count_devices,
        .open_device = open_device,
        .close_device = close_device,
        .open_stream = open_stream,
        .close_stream = close_stream,
        .wait = wait_for_stream,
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
        .registry = {KERNELS, COUNT_OF(KERNELS)},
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
