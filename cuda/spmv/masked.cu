// SpMV under a mask that allows few rows. A warp finds the allowed ones among 32 pieces, and gives
// each to a group of lanes. No other row is read.
#include "cuda/common/pieces.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/spmv/spmv.cuh"

constexpr int GROUP_LANES = 8;
constexpr int LOADS_IN_FLIGHT = 4;

template <class R> struct MaskedSpmv {
    R ring;
    View a;
    Pieces pieces;
    Values<typename R::Input> a_values;
    Values<typename R::Input> x;
    const uint8_t *x_present;
    const uint8_t *in_mask; // Null if it is full.
    bool complement;
    DenseSums<typename R::Value> partials;
    DenseSums<typename R::Value> y;
};

// One lane's share of a piece. Returns whether it has a term.
template <int LANES, class R, class In = typename R::Input>
static __device__ bool add_share(const MaskedSpmv<R> &job, Piece piece, Total<R> &total) {
    bool found = false;
    for (uint32_t base = threadIdx.x % LANES; base < piece.length;
         base += LOADS_IN_FLIGHT * LANES) {
        uint32_t cols[LOADS_IN_FLIGHT];
        In values[LOADS_IN_FLIGHT];
        In x[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            uint64_t slot = piece.begin + min(base + i * LANES, piece.length - 1);
            cols[i] = job.a.indices[slot];
            values[i] = job.a_values[slot];
            x[i] = job.x[cols[i]];
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            if (base + i * LANES < piece.length && (!job.x_present || job.x_present[cols[i]])) {
                total.add(job.ring.times(values[i], x[i], {piece.position, cols[i], 0}));
                found = true;
            }
        }
    }
    return found;
}

// Deals the pieces that the lanes in `waiting` hold to groups of LANES.
template <int LANES, class R>
static __device__ void sum_pieces(const MaskedSpmv<R> &job, uint32_t own_number, Piece own,
                                  unsigned waiting) {
    while (waiting != 0) {
        int holder = -1;
        for (int group = 0; group < WARP_THREADS / LANES; group++) {
            holder = group == lane_number() / LANES ? __ffs(static_cast<int>(waiting)) - 1 : holder;
            waiting &= waiting - 1;
        }
        int source = max(holder, 0);
        Piece piece = {shuffle(own.begin, source), shuffle(own.length, source),
                       shuffle(own.position, source)};
        uint32_t number = shuffle(own_number, source);
        piece.length = holder < 0 ? 0 : piece.length;
        Total<R> total(job.ring);
        bool found = warp_sum<LANES>(int{add_share<LANES>(job, piece, total)}) > 0;
        auto sum = warp_reduce<LANES>(total.sum, job.ring);
        if (found && threadIdx.x % LANES == 0) {
            bool is_partial = number < job.pieces.partial_count;
            auto out = is_partial ? job.partials : job.y;
            out.values[is_partial ? number : piece.position] = sum;
            out.found[is_partial ? number : piece.position] = 1;
        }
    }
}

static __host__ __device__ uint64_t partial_warps(const Pieces &pieces) {
    return divide_up(pieces.partial_count, WARP_THREADS);
}

// A long row's pieces are all allowed or none is, so they are dealt to different warps.
static __device__ uint32_t own_piece(const Pieces &pieces) {
    uint64_t warps = partial_warps(pieces);
    if (warp_number() >= warps) {
        uint64_t number = pieces.partial_count + thread_number() - warps * WARP_THREADS;
        return static_cast<uint32_t>(min_u64(number, NO_INDEX));
    }
    uint64_t number = lane_number() * warps + warp_number();
    return number < pieces.partial_count ? static_cast<uint32_t>(number) : NO_INDEX;
}

template <class R> static __global__ void masked_kernel(MaskedSpmv<R> job) {
    constexpr uint32_t LONGEST_FOR_GROUP = 2 * GROUP_LANES * LOADS_IN_FLIGHT;
    uint32_t number = own_piece(job.pieces);
    bool is_allowed =
        number < job.pieces.count &&
        (!job.in_mask || job.in_mask[job.pieces.position_of(number)]) != job.complement;
    Piece own = job.pieces.at(job.a, is_allowed ? number : NO_INDEX);
    unsigned long_ones = __ballot_sync(ALL_LANES, own.length > LONGEST_FOR_GROUP);
    sum_pieces<WARP_THREADS>(job, number, own, long_ones);
    sum_pieces<GROUP_LANES>(job, number, own,
                            __ballot_sync(ALL_LANES, own.length > 0) & ~long_ones);
}

template <class R, class In = typename R::Input, class T = typename R::Value>
static void multiply(Run *run, R ring, const Spmv *spmv, Matrix *y) {
    View a = view_of(run, spmv->a, READ_ENTRIES);
    View x = view_of(run, spmv->x, READ_ENTRIES);
    View mask = view_of(run, spmv->mask, READ_PATTERN);
    Pieces pieces = pieces_of(run, spmv->a);
    Array<T> partials(run, pieces.partial_count);
    auto partials_found = Array<uint8_t>::zeroed(run, pieces.partial_count);
    MaskedSpmv<R> job = {ring,
                         a,
                         pieces,
                         Values<In>(a),
                         Values<In>(x),
                         x.bitmap,
                         mask.bitmap,
                         spmv->complement,
                         {partials.data(), partials_found.data()},
                         {static_cast<T *>(allocate_values(run, y)),
                          allocate<uint8_t>(run, y, COMPONENT_BITMAP, a.rows)}};
    fill_bytes(run, job.y.values, 0, a.rows * sizeof(T));
    fill_bytes(run, job.y.found, 0, a.rows);
    uint64_t threads = partial_warps(pieces) * WARP_THREADS + a.rows;
    launch(run, Grid{divide_up(threads, BLOCK_THREADS)}, masked_kernel<R>, job);
    join_pieces(run, ring, pieces, 1, job.partials, job.y);
}

bool spmv_by_allowed_rows(Run *run, const Spmv *spmv, Matrix *y) {
    with_ring(spmv->signature, [&](auto ring) { multiply(run, ring, spmv, y); });
    return ok(run);
}
