// A sparse matrix times a dense one. A group of lanes takes a piece of a row, and each lane sums a
// few neighbouring columns. B is taken a panel of columns at a time, so that the cache holds more
// of its rows.
#include "cuda/common/nonempty.cuh"
#include "cuda/common/pack.cuh"
#include "cuda/common/pieces.cuh"
#include "cuda/common/semiring.cuh"
#include "cuda/mxm/mxm.cuh"

constexpr int LANE_ENTRIES = 2;
constexpr int LEAST_LANES = 4;
constexpr int BATCH_ENTRIES = LANE_ENTRIES * LEAST_LANES; // Their rows of B are loaded together.
constexpr size_t PANEL_BYTES = 256;

template <class R> struct SpmmInput {
    R ring;
    View a;
    Pieces pieces;
    Values<typename R::Input> a_values;
    Values<typename R::Input> b_values;
    const uint8_t *b_present;
    uint32_t width;
    int lanes; // In a group.
    uint64_t panel_blocks;
    DenseSums<typename R::Value> partials;
    DenseSums<typename R::Value> sums;
};

// One lane's sums. With GAPS, B may be a bitmap.
template <class R, int COLUMNS, bool GAPS> struct LaneSums {
    using In = typename R::Input;
    using T = typename R::Value;

    uint32_t row;
    uint32_t column;
    Pack<T, COLUMNS> sums;
    Pack<uint8_t, COLUMNS> found = {};

    // Adds the first `count` entries that the lanes from `first_lane` hold. They are summed apart
    // first, which keeps a float sum's chain short.
    __device__ void add_batch(const SpmmInput<R> &job, const uint32_t (&inner)[LANE_ENTRIES],
                              const In (&weights)[LANE_ENTRIES], int first_lane, int count) {
        uint32_t k[BATCH_ENTRIES];
        Pack<In, COLUMNS> b[BATCH_ENTRIES] = {};
        Pack<uint8_t, COLUMNS> present[BATCH_ENTRIES] = {};
#pragma unroll
        for (int i = 0; i < BATCH_ENTRIES; i++) {
            k[i] = shuffle(inner[i % LANE_ENTRIES], first_lane + i / LANE_ENTRIES);
            uint64_t slot = uint64_t{k[i]} * job.width + column;
            if (i < count) {
                b[i] = load_pack<COLUMNS>(job.b_values, slot);
            }
            if (GAPS && job.b_present && i < count) {
                present[i] =
                    *reinterpret_cast<const Pack<uint8_t, COLUMNS> *>(job.b_present + slot);
            }
        }
        Pack<T, COLUMNS> batch = zeros(job.ring);
#pragma unroll
        for (int i = 0; i < BATCH_ENTRIES; i++) {
            In weight = shuffle(weights[i % LANE_ENTRIES], first_lane + i / LANE_ENTRIES);
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                if (GAPS && job.b_present ? present[i].item[j] : i < count) {
                    T term = job.ring.times(weight, b[i].item[j], {row, k[i], column + j});
                    batch.item[j] = job.ring.plus(batch.item[j], term);
                    found.item[j] = 1;
                }
            }
        }
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            sums.item[j] = job.ring.plus(sums.item[j], batch.item[j]);
        }
    }

    static __device__ Pack<T, COLUMNS> zeros(R ring) {
        Pack<T, COLUMNS> pack;
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            pack.item[j] = ring.zero();
        }
        return pack;
    }
};

template <class R, int COLUMNS, bool GAPS>
static __global__ void __launch_bounds__(BLOCK_THREADS, 4)
    spmm_kernel(SpmmInput<R> job, uint64_t first_block) {
    using Sums = LaneSums<R, COLUMNS, GAPS>;
    uint64_t block = first_block + blockIdx.x;
    uint64_t panel = block / job.panel_blocks;
    int lane = threadIdx.x % job.lanes;
    uint32_t number = job.pieces.number_in_order(
        (block - panel * job.panel_blocks) * (BLOCK_THREADS / job.lanes) + threadIdx.x / job.lanes);
    Piece piece = job.pieces.at(job.a, number);
    auto column = static_cast<uint32_t>((panel * job.lanes + lane) * COLUMNS);
    Sums mine = {piece.position, column, Sums::zeros(job.ring)};

    int length = static_cast<int>(piece.length);
    int summed = column < job.width ? length : 0;
    int longest = warp_reduce(length, [](int a, int b) { return max(a, b); });
    for (int done = 0; done < longest;) {
        uint32_t inner[LANE_ENTRIES] = {};
        typename R::Input weights[LANE_ENTRIES] = {};
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++) {
            if (int entry = done + lane * LANE_ENTRIES + i; entry < length) {
                inner[i] = job.a.indices[piece.begin + entry];
                weights[i] = job.a_values[piece.begin + entry];
            }
        }
        for (int first = 0; first < job.lanes && done < longest; first += LEAST_LANES) {
            mine.add_batch(job, inner, weights, lane_number() - lane + first, summed - done);
            done += BATCH_ENTRIES;
        }
    }

    if (piece.position != NO_INDEX && column < job.width) {
        bool is_partial = number < job.pieces.partial_count;
        auto out = is_partial ? job.partials : job.sums;
        uint64_t slot = uint64_t{is_partial ? number : piece.position} * job.width + column;
        store_pack(out.values + slot, mine.sums);
        if (GAPS && out.found) {
            store_pack(out.found + slot, mine.found);
        }
    }
}

template <class R, int COLUMNS, bool GAPS> static void queue_panels(Run *run, SpmmInput<R> job) {
    uint64_t packs = divide_up(job.width, COLUMNS);
    uint64_t panel_packs = PANEL_BYTES / (COLUMNS * sizeof(typename R::Input));
    job.lanes = LEAST_LANES;
    while (job.lanes < WARP_THREADS && uint64_t(job.lanes) < min_u64(packs, panel_packs)) {
        job.lanes *= 2;
    }
    job.panel_blocks = divide_up(job.pieces.count, BLOCK_THREADS / job.lanes);
    uint64_t blocks = job.panel_blocks * divide_up(packs, job.lanes);
    in_slices(run, job.a.slots * packs, [&](Slice slice) {
        Span share = slice.share_of(blocks);
        launch(run, Grid{share.end - share.begin}, spmm_kernel<R, COLUMNS, GAPS>, job, share.begin);
    });
}

template <class R> static void choose_kernel(Run *run, const SpmmInput<R> &job) {
    if constexpr (!R::IS_GENERIC) {
        constexpr int COLUMNS = PACK_ITEMS<typename R::Input>;
        if (job.b_values.stored && job.width % COLUMNS == 0) {
            return job.b_present ? queue_panels<R, COLUMNS, true>(run, job)
                                 : queue_panels<R, COLUMNS, false>(run, job);
        }
    }
    queue_panels<R, 1, true>(run, job);
}

template <class R, class In = typename R::Input, class T = typename R::Value>
static void multiply(Run *run, R ring, const Product *product, Matrix *result) {
    View a = view_of(run, product->a, READ_ENTRIES);
    View b = view_of(run, product->b, READ_ENTRIES);
    Pieces pieces = ordered_pieces_of(run, product->a);
    Array<T> partials(run, uint64_t{pieces.partial_count} * b.cols);
    Array<uint8_t> partials_found;
    uint8_t *found = nullptr;
    if (b.bitmap) {
        partials_found = Array<uint8_t>(run, partials.size());
        found = allocate<uint8_t>(run, result, COMPONENT_BITMAP, matrix_slots(result));
    } else {
        take_nonempty_rows(run, product->a, b.cols, result);
    }
    SpmmInput<R> job = {ring, a,  pieces, Values<In>(a), Values<In>(b), b.bitmap, b.cols, 0,
                        0,    {}, {}};
    job.partials = {partials.data(), partials_found.data()};
    job.sums = {static_cast<T *>(allocate_values(run, result)), found};
    choose_kernel(run, job);
    join_pieces(run, ring, pieces, b.cols, job.partials, job.sums);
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
    with_ring(product->signature, [&](auto ring) { multiply(run, ring, product, result.get()); });
    return finished(run, result);
}
