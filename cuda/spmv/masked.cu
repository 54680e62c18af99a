#include "cuda/kernels/spmv/masked.cuh"

#include "cuda/common/pieces.cuh"
#include "cuda/spmv/spmv.cuh"

bool spmv_by_allowed_rows(Run *run, const Spmv *spmv, Matrix *y) {
    auto kernel = ring_kernel(run, TEMPLATE_MASKED, spmv->signature, INSTANCE(masked_kernel<R>));
    View a = view_of(run, spmv->a, READ_ENTRIES);
    View x = view_of(run, spmv->x, READ_ENTRIES);
    View mask = view_of(run, spmv->mask, READ_PATTERN);
    Pieces pieces = pieces_of(run, spmv->a);
    size_t size = type_size(y->type);
    Array<char> partials(run, pieces.partial_count * size);
    auto partials_found = Array<uint8_t>::zeroed(run, pieces.partial_count);
    MaskedSpmv job = {
        a,
        pieces,
        values_in(x),
        x.bitmap,
        mask.bitmap,
        spmv->complement,
        {partials.data(), partials_found.data()},
        {allocate_values(run, y), allocate<uint8_t>(run, y, COMPONENT_BITMAP, a.rows)},
    };
    fill_bytes(run, job.y.values, 0, a.rows * size);
    fill_bytes(run, job.y.found, 0, a.rows);
    uint64_t threads = partial_warps(pieces) * WARP_THREADS + a.rows;
    return kernel.launch(run, Grid{divide_up(threads, BLOCK_THREADS)}, job) &&
           join_pieces(run, spmv->signature, pieces, 1, job.partials, job.y);
}
