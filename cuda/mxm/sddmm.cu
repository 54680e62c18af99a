#include "cuda/kernels/mxm/sddmm.cuh"

#include "cuda/common/pieces.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/mxm/mxm.cuh"

constexpr uint32_t LONGEST_DOT = 2048; // A lane's sum is not compensated.

static void multiply(Run *run, const Product *product, void *sums) {
    const Signature &signature = product->signature;
    SddmmInput job = {view_of(run, product->mask, READ_PATTERN),
                      ordered_pieces_of(run, product->mask),
                      values_in(view_of(run, product->a, READ_ENTRIES)),
                      values_in(view_of(run, product->b, READ_ENTRIES)),
                      product->a->cols,
                      sums};
    int items = pack_items(max_u64(type_size(signature.first), type_size(signature.second)));
    bool is_packed = gpu_has_compiled(signature) && job.a_values.stored && job.b_values.stored &&
                     job.inner % items == 0;
    auto kernel =
        is_packed ? ring_kernel(run, TEMPLATE_PACKED_SDDMM, signature,
                                INSTANCE(sddmm_kernel<R, !R::IS_GENERIC>))
                  : ring_kernel(run, TEMPLATE_SDDMM, signature, INSTANCE(sddmm_kernel<R, false>));
    in_slices(run, job.mask.slots * divide_up(job.inner, items), [&](Slice slice) {
        Span share = slice.share_of(divide_up(job.pieces.count, BLOCK_GROUPS));
        kernel.launch(run, Grid{share.end - share.begin}, job, share.begin);
    });
}

bool cuda_sddmm_supports(const KernelQuery *query, const char **why) {
    *why = "the sampled kernel needs two full matrices with short rows";
    return query->b_format == FORMAT_FULL && query->inner > 0 && query->inner <= LONGEST_DOT;
}

Matrix *cuda_sddmm(Run *run, const Product *product) {
    Type type = product->signature.output;
    Array<char> sums(run, product->mask->entries * type_size(type));
    run_note_kernel(run, "sddmm");
    multiply(run, product, sums.data());
    return ok(run) ? matrix_with_values(run, product->mask, type, sums.buffer()) : nullptr;
}
