#include "engine/cpu/semiring/gather.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "engine/cpu/semiring/pull_row.h"

#define WITH_AVX2 __attribute__((target("avx2")))

enum { LANES = 8, LONG_ROW = 2 * PLAIN_SUM_TERMS };

/* Shorter rows leave too many lanes idle, and a smaller matrix gains more from its plan. */
enum { LEAST_MEAN_ROW_LENGTH = 16, LEAST_SLOTS = 1 << 20 };

typedef struct {
    const uint32_t *indices;
    const float *weights; /* NULL for `plus_second`. */
    const float *x;
} Factors;

static ALWAYS_INLINE void read_ahead(Factors factors, uint64_t slot) {
    __builtin_prefetch(factors.indices + slot + SLOTS_READ_AHEAD);
    if (factors.weights) {
        __builtin_prefetch(factors.weights + slot + SLOTS_READ_AHEAD);
    }
}

static ALWAYS_INLINE WITH_AVX2 __m256 multiply_all_lanes(Factors factors, uint64_t slot) {
    __m256i cols = _mm256_loadu_si256((const __m256i_u *)(factors.indices + slot));
    __m256 x = _mm256_i32gather_ps(factors.x, cols, sizeof(float));
    return factors.weights ? _mm256_mul_ps(x, _mm256_loadu_ps(factors.weights + slot)) : x;
}

/* The lanes past the slots read nothing, and are zero. */
static ALWAYS_INLINE WITH_AVX2 __m256 multiply_some_lanes(Factors factors, Span slots) {
    __m256i used = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)span_length(slots)),
                                      _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256i cols = _mm256_maskload_epi32((const int *)factors.indices + slots.begin, used);
    __m256 x = _mm256_mask_i32gather_ps(_mm256_setzero_ps(), factors.x, cols,
                                        _mm256_castsi256_ps(used), sizeof(float));
    if (!factors.weights) {
        return x;
    }
    return _mm256_mul_ps(x, _mm256_maskload_ps(factors.weights + slots.begin, used));
}

static ALWAYS_INLINE WITH_AVX2 float dot(Factors factors, Span slots) {
    __m256 sums = _mm256_setzero_ps();
    read_ahead(factors, slots.begin);
    for (; span_length(slots) > LANES; slots.begin += LANES) {
        sums += multiply_all_lanes(factors, slots.begin);
        read_ahead(factors, slots.begin + LANES);
    }
    sums += multiply_some_lanes(factors, slots);
    __m128 four = _mm256_castps256_ps128(sums) + _mm256_extractf128_ps(sums, 1);
    __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

/* A double has bits to spare for the pieces of any row. */
static WITH_AVX2 float dot_in_pieces(Factors factors, Span slots) {
    double sum = 0;
    for (uint64_t begin = slots.begin; begin < slots.end; begin += LONG_ROW) {
        sum += dot(factors, (Span){begin, min_u64(begin + LONG_ROW, slots.end)});
    }
    return (float)sum;
}

static WITH_AVX2 void gather_rows(Factors factors, const Pull *pull) {
    PullRow row = pull_start(pull, PULL_PLAIN);
    float *sums = pull->sums;
    uint8_t *present = pull->present;
    for (uint64_t i = 0, rows = span_length(pull->rows); i < rows; i++) {
        pull_select(&row, i);
        sums[i] = span_length(row.slots) > LONG_ROW ? dot_in_pieces(factors, row.slots)
                                                    : dot(factors, row.slots);
        present[i] = row.slots.begin < row.slots.end;
    }
}

/* Gathers are slow on early Zen, and under the microcode that fixes Downfall. These two features
 * come together from Sapphire Rapids and Zen 4 on, which have neither trouble. */
static bool gathers_are_fast(void) {
    return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("gfni");
}

/* A gather's indices are signed. */
static bool suits_gathers(const View *a) {
    return a->cols <= INT32_MAX && a->slots >= LEAST_SLOTS &&
           a->slots >= (uint64_t)a->rows * LEAST_MEAN_ROW_LENGTH;
}

bool pull_by_gathering(const Arithmetic *arithmetic, const Pull *pull) {
    Semiring semiring = arithmetic->signature.semiring;
    bool is_weighted = semiring.multiply == MULTIPLY_TIMES;
    bool is_float_sum = arithmetic->signature.output == TYPE_FP32 &&
                        semiring.monoid == MONOID_PLUS &&
                        (is_weighted || semiring.multiply == MULTIPLY_SECOND);
    if (!is_float_sum || !suits_gathers(pull->a) || !gathers_are_fast()) {
        return false;
    }
    Factors factors = {pull->a->indices, is_weighted ? pull->a->values : NULL, pull->x->values};
    gather_rows(factors, pull);
    return true;
}

#else

bool pull_by_gathering(const Arithmetic *arithmetic, const Pull *pull) {
    (void)arithmetic;
    (void)pull;
    return false;
}

#endif
