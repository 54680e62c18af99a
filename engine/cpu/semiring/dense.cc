// The loops of SpMM and SDDMM for the compiled rings. They are written over fixed widths, which the
// compiler keeps in vector registers.
#include <type_traits>

#include "engine/cpu/semiring/batch.h"
#include "engine/cpu/semiring/operands.h"

extern "C" {
#include "engine/cpu/support/slots.h"
}

// Rows of the dense operand are read at random, so this many of its cache lines are asked for
// early.
constexpr uint64_t LINES_AHEAD = 48;

// Whether a ring is worth vectors. Its values lie in an array, since iso ones take the plain loops.
template <class R>
constexpr bool USES_VECTORS =
    !IS_COMPLEX<typename R::Value> && !std::is_same_v<typename R::Value, bool>;

// Some of the slots of a row of A, times a range of B's columns.
struct Tile {
    uint32_t row;
    Span slots;
    uint64_t col;
};

// Any ring and any B, up to a cache line's worth of columns.
template <class R, class T = typename R::Value>
static ALWAYS_INLINE void multiply_plainly(const Arithmetic *arithmetic, Tile tile, uint64_t width,
                                           T *sums, uint8_t *present) {
    const Operands<R> operands(arithmetic);
    const View *b = arithmetic->second_view;
    const uint32_t *indices = arithmetic->first_view->indices;
    const uint8_t *bitmap = b->bitmap;
    bool is_long = span_length(tile.slots) > PLAIN_SUM_TERMS;
    R ring = operands.ring;
    T lost[LINE_BYTES / sizeof(T)] = {};
    for (uint64_t i = 0; i < width; i++) {
        sums[i] = ring.zero();
    }
    for (uint64_t slot = tile.slots.begin; slot < tile.slots.end; slot++) {
        uint64_t first = uint64_t{indices[slot]} * b->cols + tile.col;
        for (uint64_t i = 0; i < width; i++) {
            if (bitmap && !bitmap[first + i]) {
                continue;
            }
            Position at = {tile.row, indices[slot], static_cast<uint32_t>(tile.col + i)};
            T term = operands.product(slot, first + i, at);
            if (is_long) {
                ring.accumulate(sums[i], lost[i], term);
            } else {
                sums[i] = ring.plus(sums[i], term);
            }
            if (bitmap && present) {
                present[i] = 1;
            }
        }
    }
}

// At most PLAIN_SUM_TERMS slots, and a full B with values.
template <int WIDTH, class R, class T = typename R::Value>
static ALWAYS_INLINE void multiply_piece(const Arithmetic *arithmetic, Tile tile, T *out) {
    constexpr uint64_t AHEAD = LINES_AHEAD / ((WIDTH * sizeof(T) + LINE_BYTES - 1) / LINE_BYTES);
    const Operands<R> operands(arithmetic);
    const uint32_t *indices = arithmetic->first_view->indices;
    uint64_t last = arithmetic->first_view->slots - 1;
    uint64_t cols = arithmetic->second_view->cols;
    const T *b = operands.seconds + tile.col;
    R ring = operands.ring;
    T sums[WIDTH];
#pragma GCC unroll 64
    for (int i = 0; i < WIDTH; i++) {
        sums[i] = ring.zero();
    }
    for (uint64_t slot = tile.slots.begin; slot < tile.slots.end; slot++) {
        fetch(b + indices[min_u64(slot + AHEAD, last)] * cols, WIDTH * sizeof(T));
        T x = operands.firsts[slot & operands.first_mask];
        const T *row = b + indices[slot] * cols;
#pragma GCC unroll 64
        for (int i = 0; i < WIDTH; i++) {
            sums[i] = ring.plus(sums[i], ring.times(x, row[i]));
        }
    }
#pragma GCC unroll 64
    for (int i = 0; i < WIDTH; i++) {
        out[i] = sums[i];
    }
}

// Does as many tiles of this width as fit, and returns the column after them.
template <int BYTES, class R, class T = typename R::Value>
static ALWAYS_INLINE uint64_t multiply_tiles(const Arithmetic *arithmetic, Tile tile, T *sums) {
    constexpr int WIDTH = BYTES / sizeof(T);
    R ring = {arithmetic->signature.semiring};
    for (; tile.col + WIDTH <= arithmetic->second_view->cols; tile.col += WIDTH) {
        T *out = sums + tile.col;
        if (!ring.loses_bits() || span_length(tile.slots) <= PLAIN_SUM_TERMS) {
            multiply_piece<WIDTH, R>(arithmetic, tile, out);
            continue;
        }
        T total[WIDTH] = {};
        T lost[WIDTH] = {};
        for (uint64_t begin = tile.slots.begin; begin < tile.slots.end; begin += PLAIN_SUM_TERMS) {
            Span piece = {begin, min_u64(begin + PLAIN_SUM_TERMS, tile.slots.end)};
            multiply_piece<WIDTH, R>(arithmetic, {tile.row, piece, tile.col}, out);
            for (int i = 0; i < WIDTH; i++) {
                ring.accumulate(total[i], lost[i], out[i]);
            }
        }
        memcpy(out, total, sizeof total);
    }
    return tile.col;
}

template <class R, class T = typename R::Value>
static ALWAYS_INLINE void multiply_rows(const Arithmetic *arithmetic, const DenseRows *task) {
    constexpr uint64_t PLAIN_WIDTH = LINE_BYTES / sizeof(T);
    const View *b = arithmetic->second_view;
    uint64_t cols = b->cols;
    for (uint64_t row = task->rows.begin; row < task->rows.end; row++) {
        Span slots = view_stored_row(arithmetic->first_view, static_cast<uint32_t>(row));
        slots = {max_u64(slots.begin, task->slots.begin), min_u64(slots.end, task->slots.end)};
        Tile tile = {static_cast<uint32_t>(row), slots, 0};
        uint64_t first = (row - task->rows.begin) * cols;
        T *sums = static_cast<T *>(task->sums) + first;
        if (task->present) {
            memset(task->present + first, !b->bitmap && slots.begin < slots.end, cols);
        }
        if constexpr (USES_VECTORS<R>) {
            if (b->values && !b->bitmap) {
                tile.col = multiply_tiles<256, R>(arithmetic, tile, sums);
                tile.col = multiply_tiles<64, R>(arithmetic, tile, sums);
                tile.col = multiply_tiles<16, R>(arithmetic, tile, sums);
            }
        }
        for (; tile.col < cols; tile.col += PLAIN_WIDTH) {
            multiply_plainly<R>(arithmetic, tile, min_u64(PLAIN_WIDTH, cols - tile.col),
                                sums + tile.col,
                                b->bitmap ? task->present + first + tile.col : nullptr);
        }
    }
}

// A cache line's worth of running sums, so that no addition waits for the one before it. Leaves in
// `inner` what is too little to fill them.
template <class R, class T = typename R::Value>
static ALWAYS_INLINE T dot_in_vectors(R ring, const T *x, const T *y, Span &inner) {
    constexpr int LANES = LINE_BYTES / sizeof(T);
    T sums[LANES];
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) {
        sums[i] = ring.zero();
    }
    for (; inner.begin + LANES <= inner.end; inner.begin += LANES) {
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++) {
            sums[i] = ring.plus(sums[i], ring.times(x[inner.begin + i], y[inner.begin + i]));
        }
    }
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < half; i++) {
            sums[i] = ring.plus(sums[i], sums[i + half]);
        }
    }
    return sums[0];
}

template <class R, class T = typename R::Value>
static ALWAYS_INLINE T dot_piece(const Operands<R> &operands, Position at, uint64_t cols,
                                 Span inner) {
    R ring = operands.ring;
    uint64_t first = at.i * cols;
    uint64_t second = at.j * cols;
    T sum = ring.zero();
    if constexpr (USES_VECTORS<R>) {
        if (operands.first_mask && operands.second_mask) {
            sum = dot_in_vectors(ring, operands.firsts + first, operands.seconds + second, inner);
        }
    }
    for (uint64_t k = inner.begin; k < inner.end; k++) {
        at.k = static_cast<uint32_t>(k);
        sum = ring.plus(sum, operands.product(first + k, second + k, at));
    }
    return sum;
}

template <class R, class T = typename R::Value>
static ALWAYS_INLINE void multiply_dots(const Arithmetic *arithmetic, const DenseDots *task) {
    const Operands<R> operands(arithmetic);
    uint64_t cols = arithmetic->second_view->cols;
    uint64_t fetched = min_u64(cols * sizeof *operands.seconds, LINES_AHEAD / 4 * LINE_BYTES);
    uint64_t ahead = LINES_AHEAD / divide_up(fetched, LINE_BYTES);
    // With no vectors, a piece is as long as one lane's share would be, and rounds as little.
    bool in_vectors = USES_VECTORS<R> && operands.first_mask && operands.second_mask;
    uint64_t piece = PLAIN_SUM_TERMS / (in_vectors ? 1 : LINE_BYTES / sizeof(float));
    for (uint64_t i = 0; i < task->count; i++) {
        if (operands.second_mask && i + ahead < task->known) {
            fetch(operands.seconds + task->others[i + ahead] * cols, fetched);
        }
        Position at = {task->row, 0, task->others[i]};
        Total<R> total(operands.ring);
        for (uint64_t begin = 0; begin < cols; begin += piece) {
            Span inner = {begin, min_u64(begin + piece, cols)};
            total.add(dot_piece(operands, at, cols, inner));
        }
        static_cast<T *>(task->sums)[i] = total.sum;
    }
}

template <class R> struct Portable {
    static void rows(const Arithmetic *arithmetic, const DenseRows *task) {
        multiply_rows<R>(arithmetic, task);
    }

    static void dots(const Arithmetic *arithmetic, const DenseDots *task) {
        multiply_dots<R>(arithmetic, task);
    }

    static constexpr DenseLoops LOOPS = {rows, dots};
};

#ifdef __x86_64__
// The same additions in the same order, so the bits do not depend on the processor.
template <class R> struct WithAvx2 {
    __attribute__((target("avx2"))) static void rows(const Arithmetic *arithmetic,
                                                     const DenseRows *task) {
        multiply_rows<R>(arithmetic, task);
    }

    __attribute__((target("avx2"))) static void dots(const Arithmetic *arithmetic,
                                                     const DenseDots *task) {
        multiply_dots<R>(arithmetic, task);
    }

    static constexpr DenseLoops LOOPS = {rows, dots};
};
#endif

template <class R> static const DenseLoops *loops_of(R) {
#ifdef __x86_64__
    if constexpr (USES_VECTORS<R>) {
        if (__builtin_cpu_supports("avx2")) {
            return &WithAvx2<R>::LOOPS;
        }
    }
#endif
    return &Portable<R>::LOOPS;
}

const DenseLoops *dense_loops(const Arithmetic *arithmetic) {
    const DenseLoops *compiled = with_compiled_ring<DenseLoops>(
        arithmetic->signature, [](auto ring) { return loops_of(ring); });
    return compiled ? compiled : &BATCHED_DENSE_LOOPS;
}
