// Two full matrices under a mask. A group of lanes takes a piece of a mask row, as many entries at
// a time as it has lanes, and each lane sums a share of every dot product.
#include "cuda/common/pack.cuh"
#include "cuda/common/pieces.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/mxm/mxm.cuh"

constexpr int GROUP_LANES = 8;
constexpr int BLOCK_GROUPS = BLOCK_THREADS / GROUP_LANES;
constexpr uint32_t LONGEST_DOT = 2048; // A lane's sum is not compensated.

template <class R> struct SddmmInput {
    R ring;
    View mask;
    Pieces pieces;
    Values<typename R::Input> a_values;
    Values<typename R::Input> b_values;
    uint32_t inner;
    typename R::Value *sums;
};

// Each step halves the sums that a lane holds, until lane i has the whole of sum i.
template <class R, class T> static __device__ T total_own_sum(R ring, T (&sums)[GROUP_LANES]) {
#pragma unroll
    for (int distance = GROUP_LANES / 2; distance > 0; distance /= 2) {
        bool is_upper = threadIdx.x & distance;
#pragma unroll
        for (int i = 0; i < distance; i++) {
            T kept = is_upper ? sums[i + distance] : sums[i];
            T given = is_upper ? sums[i] : sums[i + distance];
            sums[i] = ring.plus(kept, shuffle_xor(given, distance));
        }
    }
    return sums[0];
}

// The dot product of A's row with the row of B that this lane names.
template <int TERMS, class R, class T = typename R::Value>
static __device__ T dot_batch(const SddmmInput<R> &job, uint32_t row, uint32_t own_col, int count) {
    int lane = threadIdx.x % GROUP_LANES;
    uint32_t cols[GROUP_LANES];
    T sums[GROUP_LANES];
#pragma unroll
    for (int i = 0; i < GROUP_LANES; i++) {
        cols[i] = shuffle(own_col, lane_number() - lane + i);
        sums[i] = job.ring.zero();
    }
    for (uint32_t k = lane * TERMS; k < job.inner && count > 0; k += GROUP_LANES * TERMS) {
        auto a = load_pack<TERMS>(job.a_values, uint64_t{row} * job.inner + k);
        decltype(a) b[GROUP_LANES] = {};
#pragma unroll
        for (int i = 0; i < GROUP_LANES; i++) {
            if (i < count) {
                b[i] = load_pack<TERMS>(job.b_values, uint64_t{cols[i]} * job.inner + k);
            }
        }
#pragma unroll
        for (int i = 0; i < GROUP_LANES; i++) {
#pragma unroll
            for (int j = 0; j < TERMS; j++) {
                T term = job.ring.times(a.item[j], b[i].item[j], {row, k + j, cols[i]});
                sums[i] = job.ring.plus(sums[i], term);
            }
        }
    }
    return total_own_sum(job.ring, sums);
}

template <class R, int TERMS>
static __global__ void __launch_bounds__(BLOCK_THREADS, 4)
    sddmm_kernel(SddmmInput<R> job, uint64_t first_block) {
    uint64_t place = (first_block + blockIdx.x) * BLOCK_GROUPS + threadIdx.x / GROUP_LANES;
    Piece piece = job.pieces.at(job.mask, job.pieces.number_in_order(place));
    int length = static_cast<int>(piece.length);
    uint32_t row = length > 0 ? view_row_at(&job.mask, piece.position) : 0;
    const uint32_t *cols = job.mask.indices + piece.begin;
    int entry = threadIdx.x % GROUP_LANES;
    uint32_t next_col = entry < length ? cols[entry] : 0;
    for (int done = 0; __any_sync(ALL_LANES, done < length); done += GROUP_LANES) {
        uint32_t col = next_col;
        next_col = entry + GROUP_LANES < length ? cols[entry + GROUP_LANES] : 0;
        auto sum = dot_batch<TERMS>(job, row, col, length - done);
        if (entry < length) {
            job.sums[piece.begin + entry] = sum;
        }
        entry += GROUP_LANES;
    }
}

template <class R, class In = typename R::Input>
static void multiply(Run *run, R ring, const Product *product, void *sums) {
    SddmmInput<R> job = {ring,
                         view_of(run, product->mask, READ_PATTERN),
                         ordered_pieces_of(run, product->mask),
                         Values<In>(view_of(run, product->a, READ_ENTRIES)),
                         Values<In>(view_of(run, product->b, READ_ENTRIES)),
                         product->a->cols,
                         static_cast<typename R::Value *>(sums)};
    auto kernel = sddmm_kernel<R, 1>;
    if constexpr (!R::IS_GENERIC) {
        if (job.a_values.stored && job.b_values.stored && job.inner % PACK_ITEMS<In> == 0) {
            kernel = sddmm_kernel<R, PACK_ITEMS<In>>;
        }
    }
    in_slices(run, job.mask.slots * divide_up(job.inner, PACK_ITEMS<In>), [&](Slice slice) {
        Span share = slice.share_of(divide_up(job.pieces.count, BLOCK_GROUPS));
        launch(run, Grid{share.end - share.begin}, kernel, job, share.begin);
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
    with_ring(product->signature, [&](auto ring) { multiply(run, ring, product, sums.data()); });
    return ok(run) ? matrix_with_values(run, product->mask, type, sums.buffer()) : nullptr;
}
