#include "cuda/common/pieces.cuh"

#include "cuda/common/marks.cuh"
#include "cuda/common/semiring.cuh"

enum { PART_LONG_ROWS, PART_LONG_ROW_OF_PIECE };
enum { NUMBER_LONG_ROWS, NUMBER_PARTIALS };

// Returns each long row's first piece, and then the total.
static Array<uint64_t> list_long_rows(Run *run, View a, const Marks &marks, LongRow *rows) {
    auto firsts = Array<uint64_t>::zeroed(run, marks.total + 1);
    uint64_t *first = firsts.data();
    for_each_marked(run, marks, [=] __device__(uint64_t position, uint64_t index) {
        rows[index].position = static_cast<uint32_t>(position);
        first[index] = divide_up(view_row_length(&a, position), PIECE_ENTRIES);
    });
    exclusive_sum(run, first, firsts.size());
    for_each(run, firsts.size(), [=] __device__(uint64_t index) {
        rows[index].first_piece = static_cast<uint32_t>(first[index]);
    });
    return firsts;
}

static bool build_pieces(Run *run, Matrix *pattern, const void *, Derived *derived) {
    View a = view_of(run, pattern, READ_ROWS);
    Marks marks = mark(run, a.stored_rows, [=] __device__(uint64_t position) {
        return view_row_length(&a, position) > PIECE_ENTRIES;
    });
    uint64_t count = marks.total;
    Array<LongRow> rows(run, count + 1);
    Array<uint64_t> firsts = list_long_rows(run, a, marks, rows.data());
    const uint64_t *first = firsts.data();
    Array<uint32_t> owners(run, ok(run) ? read_back(run, first + count) : 0);
    uint32_t *owner = owners.data();
    for_each(run, owners.size(), [=] __device__(uint64_t piece) {
        owner[piece] = static_cast<uint32_t>(lower_bound_u64(first, 0, count, piece + 1) - 1);
    });
    derived->numbers[NUMBER_LONG_ROWS] = count;
    derived->numbers[NUMBER_PARTIALS] = owners.size();
    derived->parts[PART_LONG_ROWS] = rows.release();
    derived->parts[PART_LONG_ROW_OF_PIECE] = owners.release();
    return ok(run);
}

static const Derived *derive_from_pattern(Run *run, Matrix *matrix, DerivedKey key,
                                          DerivedBuilder *build) {
    OwnedMatrix pattern(ok(run) ? matrix_pattern(run, matrix) : nullptr);
    return pattern ? derive(run, pattern.get(), key, build, nullptr) : nullptr;
}

Pieces pieces_of(Run *run, Matrix *matrix) {
    const Derived *cached = derive_from_pattern(run, matrix, {"pieces", {}}, build_pieces);
    if (!cached) {
        return {};
    }
    auto partials = static_cast<uint32_t>(cached->numbers[NUMBER_PARTIALS]);
    return {read_as<LongRow>(run, cached->parts[PART_LONG_ROWS]),
            read_as<uint32_t>(run, cached->parts[PART_LONG_ROW_OF_PIECE]),
            nullptr,
            static_cast<uint32_t>(cached->numbers[NUMBER_LONG_ROWS]),
            partials,
            partials + matrix->stored_rows};
}

// Longest first, but only within a window, so that rows which share columns stay together.
static bool build_order(Run *run, Matrix *pattern, const void *, Derived *derived) {
    constexpr uint32_t WINDOW_PIECES = 4096;
    constexpr uint32_t LENGTH_STEP = 8;
    constexpr uint32_t LENGTH_CLASSES = 2 * PIECE_ENTRIES / LENGTH_STEP;
    View a = view_of(run, pattern, READ_ROWS);
    Pieces pieces = pieces_of(run, pattern);
    Array<uint32_t> keys(run, pieces.count);
    Array<uint32_t> numbers(run, pieces.count);
    uint32_t *key = keys.data();
    uint32_t *order = numbers.data();
    for_each(run, pieces.count, [=] __device__(uint64_t i) {
        auto number = static_cast<uint32_t>(i);
        uint32_t shortfall = (PIECE_ENTRIES - pieces.at(a, number).length) / LENGTH_STEP;
        key[number] = number / WINDOW_PIECES * LENGTH_CLASSES + shortfall;
        order[number] = number;
    });
    sort_pairs(run, keys, numbers,
               bits_for(divide_up(pieces.count, WINDOW_PIECES) * LENGTH_CLASSES));
    derived->parts[0] = numbers.release();
    return ok(run);
}

Pieces ordered_pieces_of(Run *run, Matrix *matrix) {
    Pieces pieces = pieces_of(run, matrix);
    const Derived *cached = derive_from_pattern(run, matrix, {"piece_order", {}}, build_order);
    pieces.order = cached ? read_as<uint32_t>(run, cached->parts[0]) : nullptr;
    return ok(run) ? pieces : Pieces{};
}

bool join_pieces(Run *run, const Signature &signature, const Pieces &pieces, uint32_t width,
                 DenseSums partials, DenseSums sums) {
    if (pieces.long_row_count == 0) {
        return ok(run);
    }
    auto kernel = sums_kernel(run, TEMPLATE_JOIN, signature, INSTANCE(join_kernel<R>));
    Grid grid = grid_for(run, uint64_t{pieces.long_row_count} * width * WARP_THREADS);
    return kernel.launch(run, grid, pieces, width, partials, sums);
}
