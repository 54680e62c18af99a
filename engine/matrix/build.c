/* Entries are dealt into buckets of consecutive rows, straight into the arrays that the matrix will
 * keep, with two more bytes each for the row within the bucket. Each bucket is then sorted while it
 * is in cache. Both steps are stable, so repeats meet in the order in which they were given. */
#include "engine/matrix/build.h"

#include <inttypes.h>
#include <math.h>

#include "engine/algebra/arithmetic.h"
#include "engine/base/radix_sort.h"
#include "engine/device/memory.h"
#include "engine/matrix/build_sorted.h"
#include "engine/matrix/view.h"

#define DUPLICATES_NAME(constant, name) name,
const char *const DUPLICATES_NAMES[DUPLICATES_COUNT] = {DUPLICATES_LIST(DUPLICATES_NAME)};

enum {
    BUCKET_ENTRIES = 1 << 14, /* Aimed for, until there are MOST_BUCKETS. */
    MOST_BUCKETS = 2048,      /* More would make dealing miss the cache and the TLB. */
    LOW_ROW_BITS = 16,
    CACHE_LINE = 64,
};

/* A dealt column's top bit marks a mirror, and moves to the top of its sorting key. */
static const uint32_t MIRROR_MARK = (uint32_t)1 << 31;

typedef struct {
    uint64_t start; /* Where it was dealt. */
    uint64_t dealt;
    uint64_t kept;
    uint32_t rows; /* Those with entries. */
    uint64_t merged;
    Status refusal;
    uint32_t refused_row;
    uint32_t refused_col;
    bool refused_equal;
    uint64_t final_start;
    uint32_t first_position;
} RowBucket;

typedef struct {
    Run *run;
    const BuildShape *shape;
    Triples *pieces;
    size_t piece_count;
    uint64_t given;
    size_t value_size; /* 0 for a pattern. */
    int shares;        /* Even parts of the entries given, one for each thread. */
    int row_shift;     /* row >> row_shift is its bucket. */
    int col_bits;
    uint32_t bucket_count;
    RowBucket *buckets;
    uint64_t *cursors; /* For each share, for each bucket. */
    uint64_t dealt;
    uint16_t *low_rows;
    uint32_t *cols;
    char *values;
} Build;

void triples_free(Triples *triples) {
    memory_free(triples->row_of);
    memory_free(triples->col_of);
    memory_free(triples->values);
    *triples = (Triples){0};
}

/* Giving pages back to the system takes long enough to share. */
static void free_pieces(Build *build, int threads) {
#pragma omp parallel for num_threads(threads) if (build->piece_count > (size_t)threads)
    for (size_t i = 0; i < build->piece_count; i++) {
        triples_free(&build->pieces[i]);
    }
}

static void build_free(Build *build) {
    free_pieces(build, 1);
    memory_free(build->buckets);
    memory_free(build->cursors);
    memory_free(build->low_rows);
    memory_free(build->cols);
    memory_free(build->values);
}

static bool plan_buckets(Build *build) {
    const BuildShape *shape = build->shape;
    for (size_t i = 0; i < build->piece_count; i++) {
        build->given += build->pieces[i].count;
        build->value_size = build->pieces[i].values ? type_size(shape->type) : build->value_size;
    }
    int row_bits = bits_for(shape->rows);
    int bucket_bits = bits_for(min_u64(build->given / BUCKET_ENTRIES, MOST_BUCKETS));
    build->row_shift =
        row_bits > bucket_bits ? (int)min_u64(row_bits - bucket_bits, LOW_ROW_BITS) : 0;
    build->col_bits = bits_for(shape->cols);
    build->bucket_count = divide_up(shape->rows, (uint64_t)1 << build->row_shift);
    build->shares = run_threads(build->run, build->given);
    build->buckets = memory_zeroed(build->run, build->bucket_count, sizeof *build->buckets);
    build->cursors = memory_zeroed(build->run, (uint64_t)build->shares * build->bucket_count,
                                   sizeof *build->cursors);
    return build->buckets && build->cursors;
}

typedef void Pass(const Build *build, Triples piece, uint64_t begin, uint64_t end,
                  uint64_t *cursors);

static void count_entries(const Build *build, Triples piece, uint64_t begin, uint64_t end,
                          uint64_t *counts) {
    const int shift = build->row_shift;
    const bool mirror = build->shape->mirror;
    for (uint64_t i = begin; i < end; i++) {
        counts[piece.row_of[i] >> shift]++;
        if (mirror) {
            counts[piece.col_of[i] >> shift] += piece.row_of[i] != piece.col_of[i];
        }
    }
}

static inline void deal_entry(const Build *build, uint32_t row, uint32_t col, const char *values,
                              uint64_t from, uint64_t *cursors) {
    uint64_t place = cursors[row >> build->row_shift]++;
    /* There are too many buckets for the processor to see that each is written in order. */
    __builtin_prefetch((const char *)&build->low_rows[place] + CACHE_LINE, 1, 2);
    __builtin_prefetch((const char *)&build->cols[place] + CACHE_LINE, 1, 2);
    build->low_rows[place] = (uint16_t)(row & ((1U << build->row_shift) - 1));
    build->cols[place] = col;
    if (values) {
        value_copy(build->values, place, values, from, build->value_size);
    }
}

static void deal_entries(const Build *shared, Triples piece, uint64_t begin, uint64_t end,
                         uint64_t *cursors) {
    const Build build = *shared; /* A copy, which the stores below cannot alias. */
    const bool mirror = build.shape->mirror;
    for (uint64_t i = begin; i < end; i++) {
        uint32_t source = piece.row_of[i];
        uint32_t target = piece.col_of[i];
        deal_entry(&build, source, target, piece.values, i, cursors);
        if (mirror && source != target) {
            deal_entry(&build, target, source | MIRROR_MARK, piece.values, i, cursors);
        }
    }
}

static inline bool is_own_row(Span own_rows, uint32_t row) {
    return row - own_rows.begin < own_rows.end - own_rows.begin;
}

static void count_own_entries(const Build *build, Triples piece, uint64_t begin, uint64_t end,
                              uint64_t *counts) {
    const int shift = build->row_shift;
    const Span own_rows = build->shape->own_rows;
    for (uint64_t i = begin; i < end; i++) {
        uint32_t source = piece.row_of[i];
        uint32_t target = piece.col_of[i];
        counts[source >> shift] += is_own_row(own_rows, source);
        counts[target >> shift] += source != target && is_own_row(own_rows, target);
    }
}

static void deal_own_entries(const Build *shared, Triples piece, uint64_t begin, uint64_t end,
                             uint64_t *cursors) {
    const Build build = *shared;
    const Span own_rows = build.shape->own_rows;
    for (uint64_t i = begin; i < end; i++) {
        uint32_t source = piece.row_of[i];
        uint32_t target = piece.col_of[i];
        if (is_own_row(own_rows, source)) {
            deal_entry(&build, source, target, piece.values, i, cursors);
        }
        if (source != target && is_own_row(own_rows, target)) {
            deal_entry(&build, target, source | MIRROR_MARK, piece.values, i, cursors);
        }
    }
}

static bool pass_over_entries(const Build *build, Pass *pass) {
    uint64_t share_size = divide_up(build->given, build->shares);
#pragma omp parallel for num_threads(build->shares)
    for (int share = 0; share < build->shares; share++) {
        uint64_t first = 0;
        for (size_t i = 0; i < build->piece_count; first += build->pieces[i++].count) {
            uint64_t begin = max_u64(first, share * share_size);
            uint64_t end = min_u64(first + build->pieces[i].count, (share + 1) * share_size);
            if (begin < end && run_continues(build->run)) {
                pass(build, build->pieces[i], begin - first, end - first,
                     build->cursors + (uint64_t)share * build->bucket_count);
            }
        }
    }
    return run_continues(build->run);
}

/* Turns the counts into the place where each share starts in each bucket. */
static bool place_buckets(Build *build) {
    for (uint32_t number = 0; number < build->bucket_count; number++) {
        build->buckets[number].start = build->dealt;
        for (int share = 0; share < build->shares; share++) {
            uint64_t *cursor = &build->cursors[(uint64_t)share * build->bucket_count + number];
            uint64_t count = *cursor;
            *cursor = build->dealt;
            build->dealt += count;
        }
        build->buckets[number].dealt = build->dealt - build->buckets[number].start;
    }
    build->low_rows = memory_allocate(build->run, build->dealt, sizeof *build->low_rows);
    build->cols = memory_allocate(build->run, build->dealt, sizeof *build->cols);
    if (build->value_size > 0) {
        build->values = memory_allocate(build->run, build->dealt, build->value_size);
    }
    return !failed(&build->run->error);
}

static bool same_value(Scalar a, Scalar b) {
    return scalar_same_bits(a, b) ||
           (type_is_inexact(a.type) && scalar_to_double(a) == scalar_to_double(b) &&
            scalar_imaginary(a) == scalar_imaginary(b));
}

static bool sum_overflows(Scalar a, Scalar b) {
    if (a.type == TYPE_UINT64) {
        return a.as.uint64 > UINT64_MAX - b.as.uint64;
    }
    int64_t sum = 0;
    return type_kind(a.type) == TYPE_KIND_INTEGER &&
           (__builtin_add_overflow(scalar_to_int64(a), scalar_to_int64(b), &sum) ||
            (a.type != TYPE_INT64 && !scalar_fits(scalar_int64(sum), a.type)));
}

static bool float_sum_is_lost(double a, double b, double sum) {
    if (!isfinite(sum)) {
        return isfinite(a) && isfinite(b);
    }
    bool are_counts = a == trunc(a) && b == trunc(b) && fabs(sum) < 0x1p63;
    return are_counts && (sum - a != b || sum - b != a);
}

static Scalar merged_value(Duplicates rule, Scalar kept, Scalar later) {
    static const Multiply OPERATORS[DUPLICATES_COUNT] = {
        [DUPLICATES_SUM] = MULTIPLY_PLUS,    [DUPLICATES_MIN] = MULTIPLY_MIN,
        [DUPLICATES_MAX] = MULTIPLY_MAX,     [DUPLICATES_FIRST] = MULTIPLY_FIRST,
        [DUPLICATES_LAST] = MULTIPLY_SECOND,
    };
    return scalar_multiply(OPERATORS[rule], kept, later);
}

bool duplicates_merge(Duplicates rule, Scalar *kept, Scalar later) {
    Scalar earlier = *kept;
    *kept = merged_value(rule, earlier, later);
    if (rule != DUPLICATES_SUM || !type_is_inexact(later.type)) {
        return rule != DUPLICATES_SUM || !sum_overflows(earlier, later);
    }
    return !float_sum_is_lost(scalar_to_double(earlier), scalar_to_double(later),
                              scalar_to_double(*kept)) &&
           !float_sum_is_lost(scalar_imaginary(earlier), scalar_imaginary(later),
                              scalar_imaginary(*kept));
}

/* Folds a repeat into the value kept at `place`. */
static Status merge_repeat(const Build *build, uint64_t place, const void *repeat) {
    Duplicates rule = build->shape->duplicates;
    if (rule == DUPLICATES_ERROR || !repeat) {
        return rule == DUPLICATES_ERROR ? STATUS_AMBIGUOUS : STATUS_OK;
    }
    Scalar kept = scalar_load(build->shape->type, build->values, place);
    Scalar later = scalar_zero(kept.type);
    memcpy(&later.as, repeat, build->value_size);
    if (rule == DUPLICATES_AUTO) {
        return same_value(kept, later) ? STATUS_OK : STATUS_AMBIGUOUS;
    }
    if (!duplicates_merge(rule, &kept, later) &&
        (build->shape->sums_are_checked || !type_is_inexact(kept.type))) {
        return STATUS_INVALID;
    }
    scalar_store(kept, build->values, place);
    return STATUS_OK;
}

/* Writes a bucket's sorted entries back, each once. A payload is the value, or its position among
 * `long_values` if there are those. */
static void keep_distinct(const Build *shared, uint32_t number, KeyArrays sorted,
                          const char *long_values) {
    const Build build = *shared;
    RowBucket bucket = build.buckets[number];
    uint64_t place = bucket.start;
    uint64_t previous = UINT64_MAX;
    unsigned ways_seen = 0; /* Whether the previous entry has come as given, and as a mirror. */
    bool equals_are_refused = build.shape->repeats_may_count &&
                              build.shape->duplicates == DUPLICATES_AUTO && build.value_size > 0 &&
                              build.shape->type != TYPE_BOOL;
    for (uint64_t i = 0; i < bucket.dealt && bucket.refusal == STATUS_OK; i++) {
        uint64_t key = sorted.keys[i] & INT64_MAX;
        unsigned way = 1U << (sorted.keys[i] >> 63);
        uint32_t low_row = key >> build.col_bits;
        uint32_t col = key & (((uint64_t)1 << build.col_bits) - 1);
        const void *value = sorted.payloads ? &sorted.payloads[i] : NULL;
        if (value && long_values) {
            value = long_values + sorted.payloads[i] * build.value_size;
        }
        if (key == previous) {
            bucket.refused_row = (number << build.row_shift) + low_row;
            bucket.refused_col = col;
            bucket.merged += !build.shape->mirror || col <= bucket.refused_row;
            bucket.refusal = merge_repeat(shared, place - 1, value);
            if (bucket.refusal == STATUS_OK && equals_are_refused && (ways_seen & way)) {
                bucket.refusal = STATUS_AMBIGUOUS;
                bucket.refused_equal = true;
            }
            ways_seen |= way;
            continue;
        }
        bucket.rows += low_row != previous >> build.col_bits;
        build.low_rows[place] = (uint16_t)low_row;
        build.cols[place] = col;
        if (value) {
            value_copy(build.values, place, value, 0, build.value_size);
        }
        place++;
        previous = key;
        ways_seen = way;
    }
    bucket.kept = place - bucket.start;
    build.buckets[number] = bucket;
}

/* For each entry: a key and a spare; a payload and a spare; and a value too long for a payload. */
static size_t scratch_bytes_each(size_t value_size) {
    return (value_size > 0 ? 4 : 2) * sizeof(uint64_t) +
           (value_size > sizeof(uint64_t) ? value_size : 0);
}

static void sort_bucket(const Build *build, uint32_t number, uint64_t *scratch) {
    const uint64_t start = build->buckets[number].start;
    const uint64_t count = build->buckets[number].dealt;
    const size_t size = build->value_size;
    KeyArrays data = {scratch, size > 0 ? scratch + 2 * count : NULL};
    KeyArrays spare = {scratch + count, size > 0 ? scratch + 3 * count : NULL};
    for (uint64_t i = 0; i < count; i++) {
        uint32_t col = build->cols[start + i];
        scratch[i] = (uint64_t)(col & MIRROR_MARK) << 32 |
                     (uint64_t)build->low_rows[start + i] << build->col_bits | (col & ~MIRROR_MARK);
    }
    char *long_values = size > sizeof(uint64_t) ? (char *)(scratch + 4 * count) : NULL;
    if (long_values) {
        memcpy(long_values, build->values + start * size, count * size);
    }
    for (uint64_t i = 0; size > 0 && i < count; i++) {
        data.payloads[i] = long_values ? i : 0;
        if (!long_values) {
            value_copy(&data.payloads[i], 0, build->values, start + i, size);
        }
    }
    keep_distinct(build, number, radix_sort(data, spare, count, build->row_shift + build->col_bits),
                  long_values);
}

static bool sort_buckets(const Build *build) {
    size_t bytes_each = scratch_bytes_each(build->value_size);
#pragma omp parallel num_threads(build->shares)
    {
        uint64_t *scratch = NULL;
        uint64_t capacity = 0;
#pragma omp for schedule(dynamic)
        for (uint32_t number = 0; number < build->bucket_count; number++) {
            uint64_t count = build->buckets[number].dealt;
            if (count == 0 || !run_continues(build->run)) {
                continue;
            }
            if (count > capacity) {
                memory_free(scratch);
                capacity = count + count / 4;
                scratch = memory_allocate(build->run, capacity, bytes_each);
            }
            if (scratch) {
                sort_bucket(build, number, scratch);
            }
        }
        memory_free(scratch);
    }
    return run_continues(build->run);
}

static bool report_buckets(const Build *build, BuildReport *report) {
    for (uint32_t number = 0; number < build->bucket_count; number++) {
        const RowBucket *bucket = &build->buckets[number];
        report->merged += bucket->merged;
        if (bucket->refusal != STATUS_OK) {
            report->conflict_row = bucket->refused_row;
            report->conflict_col = bucket->refused_col;
            report->conflict_is_equal = bucket->refused_equal;
            return fail(&build->run->error, bucket->refusal,
                        "the repeats of the entry at index (%" PRIu32 ", %" PRIu32 ") %s",
                        bucket->refused_row, bucket->refused_col,
                        bucket->refusal == STATUS_INVALID ? "overflow" : "cannot be merged");
        }
    }
    return true;
}

static bool index_rows(const Build *build, Matrix *matrix) {
    uint32_t rows = 0;
    for (uint32_t number = 0; number < build->bucket_count; number++) {
        RowBucket *bucket = &build->buckets[number];
        bucket->final_start = matrix->entries;
        bucket->first_position = rows;
        matrix->entries += bucket->kept;
        rows += bucket->rows;
    }
    SCOPED_ROW_INDEX index = {0};
    if (!row_index_allocate(build->run, &index, rows)) {
        return false;
    }
#pragma omp parallel for schedule(dynamic, 4) num_threads(build->shares)
    for (uint32_t number = 0; number < build->bucket_count; number++) {
        const RowBucket bucket = build->buckets[number];
        const uint16_t *low_rows = build->low_rows + bucket.start;
        uint32_t position = bucket.first_position;
        for (uint64_t i = 0; i < bucket.kept; i++) {
            if (i == 0 || low_rows[i] != low_rows[i - 1]) {
                index.rows[position] = (number << build->row_shift) + low_rows[i];
                index.starts[position++] = bucket.final_start + i;
            }
        }
    }
    if (prefers_hypersparse(matrix->rows, matrix->entries)) {
        matrix->format = FORMAT_HYPERSPARSE;
    }
    return matrix_set_rows(build->run, matrix, &index, false);
}

/* Takes over an array of dealt items, and closes the gaps that repeats left in it. */
static bool keep_component(const Build *build, Matrix *matrix, Component component, void *items,
                           size_t size) {
    if (matrix->entries == build->dealt) {
        matrix->components[component] = buffer_adopt(build->run, items, matrix->entries, size);
        return matrix->components[component] != NULL;
    }
    SCOPED_MEMORY char *dealt = items;
    char *kept = matrix_allocate(build->run, matrix, component, matrix->entries, size);
    if (!kept) {
        return false;
    }
#pragma omp parallel for num_threads(build->shares)
    for (uint32_t number = 0; number < build->bucket_count; number++) {
        const RowBucket *bucket = &build->buckets[number];
        memcpy(kept + bucket->final_start * size, dealt + bucket->start * size,
               bucket->kept * size);
    }
    return true;
}

static Matrix *assemble(Build *build) {
    const BuildShape *shape = build->shape;
    SCOPED_MATRIX *matrix =
        matrix_create(build->run, FORMAT_SPARSE, shape->type, shape->rows, shape->cols);
    if (!matrix || !index_rows(build, matrix)) {
        return NULL;
    }
    matrix->symmetric = shape->mirror && !shape->is_part;
    void *cols = build->cols;
    build->cols = NULL;
    if (!keep_component(build, matrix, COMPONENT_INDICES, cols, sizeof(uint32_t))) {
        return NULL;
    }
    void *values = build->values;
    build->values = NULL;
    if (values && !keep_component(build, matrix, COMPONENT_VALUES, values, build->value_size)) {
        return NULL;
    }
    return matrix_retain(matrix);
}

Matrix *matrix_build(Run *run, const BuildShape *shape, Triples *pieces, size_t count,
                     BuildReport *report) {
    CLEANUP(build_free)
    Build build = {.run = run, .shape = shape, .pieces = pieces, .piece_count = count};
    *report = (BuildReport){0};
    if (count == 1 && piece_is_sorted(run, shape, pieces)) {
        return matrix_adopt_sorted(run, shape, pieces);
    }
    bool sifts = shape->is_part && shape->mirror;
    if (!plan_buckets(&build) ||
        !pass_over_entries(&build, sifts ? count_own_entries : count_entries) ||
        !place_buckets(&build) ||
        !pass_over_entries(&build, sifts ? deal_own_entries : deal_entries)) {
        return NULL;
    }
    free_pieces(&build, build.shares);
    return sort_buckets(&build) && report_buckets(&build, report) ? assemble(&build) : NULL;
}
