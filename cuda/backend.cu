#include "cuda/algorithms/steps.cuh"
#include "cuda/collectives/collectives.cuh"
#include "cuda/device/card.cuh"
#include "cuda/mxm/mxm.cuh"
#include "cuda/spmv/spmv.cuh"
#include "cuda/structure/structure.cuh"

extern "C" {
#include "cuda/backend.h"
}

static Backend make_backend() {
    Backend backend = {};
    backend.name = "gpu";
    backend.count_devices = cuda_count_devices;
    backend.open_device = cuda_open_device;
    backend.close_device = cuda_close_device;
    backend.open_lane = cuda_open_lane;
    backend.close_lane = cuda_close_lane;
    backend.wait = cuda_wait;
    backend.allocate = cuda_allocate;
    backend.free = cuda_free;
    backend.upload = cuda_upload;
    backend.download = cuda_download;
    backend.unified = &CUDA_UNIFIED_MEMORY;
    backend.filter = cuda_filter;
    backend.convert = cuda_convert;
    backend.cast = cuda_cast;
    backend.transpose = cuda_transpose;
    backend.relabel = cuda_relabel;
    backend.ewise = cuda_ewise;
    backend.reduce = cuda_reduce;
    backend.row_lengths = cuda_row_lengths;
    backend.mxm_dot = cuda_mxm_dot;
    backend.mxm_rows = cuda_mxm_rows;
    backend.spmv = cuda_spmv;
    backend.plan_spmv = cuda_plan_spmv;
    backend.count_triangles = cuda_count_triangles;
    backend.entries = cuda_entries;
    backend.top = cuda_top;
    backend.top_per_row = cuda_top_per_row;
    backend.generate = cuda_generate;
    backend.graph = &CUDA_GRAPH_KERNELS;
    backend.ranks = cuda_rank_steps();
    return backend;
}

const Backend *cuda_backend(void) {
    static const Backend backend = make_backend();
    return &backend;
}
