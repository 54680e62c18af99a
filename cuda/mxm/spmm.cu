#include "cuda/kernels/mxm/spmm.cuh"

#include "cuda/common/nonempty.cuh"
#include "cuda/common/pieces.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/mxm/mxm.cuh"

constexpr size_t PANEL_BYTES = 256;

// A generic ring is never packed, so its three instances are one.
static auto choose_kernel(Run *run, const Signature &signature, bool is_packed, bool has_gaps) {
    if (!is_packed) {
        return ring_kernel(run, TEMPLATE_SPMM, signature, INSTANCE(spmm_kernel<R, false, true>));
    }
    if (has_gaps) {
        return ring_kernel(run, TEMPLATE_PACKED_BITMAP_SPMM, signature,
                           INSTANCE(spmm_kernel<R, !R::IS_GENERIC, true>));
    }
    return ring_kernel(run, TEMPLATE_PACKED_SPMM, signature,
                       INSTANCE(spmm_kernel<R, !R::IS_GENERIC, R::IS_GENERIC>));
}

static void queue_panels(Run *run, const Signature &signature, SpmmInput job) {
    size_t size = type_size(signature.second);
    int items = pack_items(max_u64(size, type_size(signature.output)));
    bool is_packed = gpu_has_compiled(signature) && job.b_values.stored && job.width % items == 0;
    auto kernel = choose_kernel(run, signature, is_packed, job.b_present);
    int columns = is_packed ? items : 1;
    uint64_t packs = divide_up(job.width, columns);
    uint64_t panel_packs = PANEL_BYTES / (columns * size);
    job.lanes = LEAST_LANES;
    while (job.lanes < WARP_THREADS && uint64_t(job.lanes) < min_u64(packs, panel_packs)) {
        job.lanes *= 2;
    }
    job.panel_blocks = divide_up(job.pieces.count, BLOCK_THREADS / job.lanes);
    uint64_t blocks = job.panel_blocks * divide_up(packs, job.lanes);
    in_slices(run, job.a.slots * packs, [&](Slice slice) {
        Span share = slice.share_of(blocks);
        kernel.launch(run, Grid{share.end - share.begin}, job, share.begin);
    });
}

static void multiply(Run *run, const Product *product, Matrix *result) {
    View a = view_of(run, product->a, READ_ENTRIES);
    View b = view_of(run, product->b, READ_ENTRIES);
    Pieces pieces = ordered_pieces_of(run, product->a);
    uint64_t partial_count = uint64_t{pieces.partial_count} * b.cols;
    Array<char> partials(run, partial_count * type_size(result->type));
    Array<uint8_t> partials_found;
    uint8_t *found = nullptr;
    if (b.bitmap) {
        partials_found = Array<uint8_t>(run, partial_count);
        found = allocate<uint8_t>(run, result, COMPONENT_BITMAP, matrix_slots(result));
    } else {
        take_nonempty_rows(run, product->a, b.cols, result);
    }
    SpmmInput job = {a, pieces, values_in(b), b.bitmap, b.cols, 0, 0, {}, {}};
    job.partials = {partials.data(), partials_found.data()};
    job.sums = {allocate_values(run, result), found};
    queue_panels(run, product->signature, job);
    join_pieces(run, product->signature, pieces, b.cols, job.partials, job.sums);
    if (found) {
        result->entries = read_back(run, count_present(run, found, matrix_slots(result)).data());
    }
}

Matrix *cuda_spmm(Run *run, const Product *product) {
    OwnedMatrix result(matrix_create(run, FORMAT_BITMAP, product->signature.output,
                                     product->a->rows, product->b->cols));
    if (!result) {
        return nullptr;
    }
    run_note_kernel(run, "spmm");
    multiply(run, product, result.get());
    return finished(run, result);
}
