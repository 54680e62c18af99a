#include "cuda/collectives/collectives.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/device/card.cuh"
#include "cuda/mxm/dot_plan.cuh"
#include "cuda/mxm/mxm.cuh"
#include "cuda/needs.cuh"
#include "cuda/spmv/spmv.cuh"
#include "cuda/structure/structure.cuh"

extern "C" {
#include "cuda/driver.h"
}

static uint64_t dot_scratch_bytes(const KernelQuery *query) {
    return query->mask_entries * (sizeof(DotItem) + 1);
}

// The calibration times the planned SpMV and the masked product, both with a compiled ring.
static const Kernel KERNELS[] = {
    {KERNEL_SPMV, IN_DENSE, nullptr, nullptr, 1, 1, nullptr, cuda_spmv_dense, nullptr},
    {KERNEL_SPMV, IN_SPARSE, cuda_spmv_is_selective, gpu_has_compiled, 2, 3, nullptr,
     cuda_spmv_masked, nullptr},
    {KERNEL_SPMV, IN_SPARSE, cuda_spmv_can_plan, gpu_has_compiled, 1, 2, nullptr, cuda_spmv_planned,
     nullptr},
    {KERNEL_SPMV, IN_SPARSE, nullptr, gpu_has_compiled, 2, 3, nullptr, cuda_spmv_scan, nullptr},
    {KERNEL_SPMM, IN_SPARSE, nullptr, gpu_has_compiled, 0.15, 1, nullptr, nullptr, cuda_spmm},
    {KERNEL_MXM_DOT, IN_FULL, cuda_sddmm_supports, gpu_has_compiled, 0.15, 1, nullptr, nullptr,
     cuda_sddmm},
    {KERNEL_MXM_DOT, IN_COMPRESSED | IN_DENSE, cuda_mxm_dot_supports, gpu_has_compiled, 1, 1,
     dot_scratch_bytes, nullptr, cuda_mxm_dot},
    {KERNEL_MXM_ROWS, IN_COMPRESSED, nullptr, gpu_has_compiled, 2, 3, cuda_mxm_rows_scratch_bytes,
     nullptr, cuda_mxm_rows},
};

static bool copy(Run *run, void *destination, Device *from, const void *source, uint64_t bytes) {
    if (from->ordinal == run->device->ordinal || bytes == 0) {
        return copy_on_device(run, destination, source, bytes);
    }
    return copy_from_peer(run, destination, from, source, bytes);
}

static Backend make_backend() {
    Backend backend = {};
    backend.name = "gpu";
    backend.fill = cuda_fill;
    backend.copy = copy;
    backend.filter = cuda_filter;
    backend.compress = cuda_compress;
    backend.transpose = cuda_transpose;
    backend.relabel = cuda_relabel;
    backend.ewise = cuda_ewise;
    backend.map = cuda_map;
    backend.reduce = cuda_reduce;
    backend.registry = {KERNELS, COUNT_OF(KERNELS), true};
    backend.plan_spmv = cuda_plan_spmv;
    backend.planned_panel_entries = cuda_planned_panel_entries;
    backend.count_triangles = cuda_count_triangles;
    backend.entries = cuda_entries;
    backend.top = cuda_top;
    backend.top_per_row = cuda_top_per_row;
    backend.generate = cuda_generate;
    backend.compiler = &CUDA_COMPILER;
    backend.between_cards = nccl_transport();
    return backend;
}

static void close_device(Device *device) {
    compiler_stop(device->engine);
    cudaSetDevice(device->ordinal);
    close_links(card_of(device).links);
    cuda_close_device(device);
}

static Driver make_driver(const Backend *backend) {
    Driver driver = {};
    driver.backend = backend;
    driver.count_devices = cuda_count_devices;
    driver.open_device = cuda_open_device;
    driver.close_device = close_device;
    driver.open_stream = cuda_open_stream;
    driver.close_stream = cuda_close_stream;
    driver.set_mark = cuda_set_mark;
    driver.follow_mark = cuda_follow_mark;
    driver.wait = cuda_wait;
    driver.allocate = cuda_allocate;
    driver.free = cuda_free;
    driver.upload = cuda_upload;
    driver.download = cuda_download;
    driver.allocate_pinned = cuda_allocate_pinned;
    driver.free_pinned = cuda_free_pinned;
    driver.reserve = cuda_reserve;
    driver.unified = &CUDA_UNIFIED_MEMORY;
    return driver;
}

const Driver *cuda_driver(void) {
    static const Backend backend = make_backend();
    static const Driver driver = make_driver(&backend);
    return &driver;
}
