#include <parallel/loops.h>

extern "C" {
#include "engine/algorithms/similarity_steps.h"
}

namespace {

// What the product lacks of a pair's sum.
DEVICE double sum_left_out(const HubSet &hubs, uint32_t u, uint32_t v) {
    uint32_t shared = hubs.count > 0 ? hubs.joined[u] & hubs.left_out[v] : 0;
    if (shared == 0) {
        return 0;
    }
    if (hubs.weights) {
        return hubs.weights[u] * hubs.weights[v];
    }
    double sum = 0;
    UNROLL
    for (int hub = 0; hub < MOST_HUBS; hub++) {
        sum += (shared >> hub & 1) ? hubs.worths[hub] : 0;
    }
    return sum;
}

// Each is rounded in one division, so that pairs with equal scores tie.
DEVICE double score_of(SimilarityMetric metric, double shared, double size, double other_size) {
    switch (metric) {
    case SIMILARITY_JACCARD:
        return shared / (size + other_size - shared);
    case SIMILARITY_OVERLAP:
        return shared / fmin(size, other_size);
    case SIMILARITY_SORENSEN:
        return 2 * shared / (size + other_size);
    case SIMILARITY_COSINE:
        return sqrt(shared * shared / (size * other_size));
    default:
        return shared;
    }
}

template <class Sum> struct PairScorer {
    PairScoring scoring;
    Values<Sum> sums;
    Values<int32_t> sizes;

    PairScorer(Run *run, const PairScoring *given, Matrix *of_sums)
        : scoring(*given), sums(view_of(run, of_sums, READ_VALUES)),
          sizes(view_of(run, given->sizes, READ_VALUES)) {
    }

    DEVICE double score(uint32_t row, uint32_t v, uint64_t slot) const {
        uint32_t place = scoring.first_row + row;
        uint32_t u = scoring.vertices ? scoring.vertices[place] : place;
        double sum = sums[slot] + sum_left_out(scoring.hubs, u, v);
        double value = scoring.is_cosine ? fmax(fmin(sum, 1.0), -1.0)
                                         : score_of(scoring.metric, sum, sizes[u], sizes[v]);
        return u == v ? scoring.own_score : value;
    }
};

template <class Sum>
bool score_all(Run *run, PairScorer<Sum> scorer, Matrix *sums, double *scores) {
    return for_each_entry(run, sums, [=] DEVICE(uint32_t row, uint32_t v, uint64_t slot) {
        scores[slot] = scorer.score(row, v, slot);
    });
}

// Each of k separate samples of a row has a best, so the row's k-th best is no worse than the worst
// of those. `sign` makes the better score the greater.
template <class Sum>
bool mark_above_bars(Run *run, PairScorer<Sum> scorer, Matrix *sums, uint64_t kept, double sign,
                     bool *contends) {
    constexpr uint64_t LONGEST_SAMPLE = 64;
    constexpr uint64_t LEAST_SPACING = 8;
    constexpr double ROUNDING = 1e-12; // The two passes may be compiled to round differently.
    View view = view_of(run, sums, READ_PATTERN);
    Array<double> by_sample(run, view.rows * kept);
    Array<double> by_row(run, view.rows);
    double *bests = by_sample.data();
    double *bars = by_row.data();
    for_each_grain(run, by_sample.size(), view.slots, [=] DEVICE(uint64_t first, uint32_t count) {
        for (uint64_t sample = first; sample < first + count; sample++) {
            auto row = static_cast<uint32_t>(sample / kept);
            Span slots = view_stored_row(&view, row);
            uint64_t length = slots.end - slots.begin;
            uint64_t size = min_u64(length / (kept * LEAST_SPACING), LONGEST_SAMPLE);
            uint64_t stride = length / max_u64(size, 1);
            double best = -INFINITY;
            for (uint64_t i = 0; i < size; i++) {
                uint64_t slot = slots.begin + i * stride + sample % kept;
                best = fmax(best, sign * scorer.score(row, view.indices[slot], slot));
            }
            bests[sample] = best;
        }
    });
    for_each(run, view.rows, [=] DEVICE(uint64_t row) {
        double bar = INFINITY;
        for (uint64_t sample = 0; sample < kept; sample++) {
            bar = fmin(bar, bests[row * kept + sample]);
        }
        bars[row] = bar - ROUNDING * (1 + fabs(bar));
    });
    return for_each_entry(run, sums, [=] DEVICE(uint32_t row, uint32_t v, uint64_t slot) {
        contends[slot] = sign * scorer.score(row, v, slot) >= bars[row];
    });
}

template <class Use> bool with_scorer(Run *run, const PairScoring *scoring, Matrix *sums, Use use) {
    return sums->type == TYPE_INT32 ? use(PairScorer<int32_t>(run, scoring, sums))
                                    : use(PairScorer<double>(run, scoring, sums));
}

} // namespace

bool STEP(score_pairs)(Run *run, const PairScoring *scoring, Matrix *sums, double *scores) {
    return with_scorer(run, scoring, sums,
                       [&](auto scorer) { return score_all(run, scorer, sums, scores); });
}

bool STEP(mark_contenders)(Run *run, const PairScoring *scoring, Matrix *sums, KeepPerRow keep,
                           bool *contends) {
    return with_scorer(run, scoring, sums, [&](auto scorer) {
        return mark_above_bars(run, scorer, sums, keep.count, keep.ascending ? -1 : 1, contends);
    });
}

bool STEP(group_by_hubs)(Run *run, const HubSet *given, Matrix *transpose, Matrix *sizes,
                         int32_t *groups, double *keys) {
    HubSet hubs = *given;
    View view = view_of(run, transpose, READ_ENTRIES);
    fill_bytes(run, hubs.joined, 0, transpose->cols);
    for (uint32_t hub = 0; hub < hubs.count; hub++) {
        uint32_t row = hubs.rows[hub];
        for_each(run, hubs.lengths[hub], [=] DEVICE(uint64_t i) {
            uint64_t slot = view_offset(&view, row) + i;
            hubs.joined[view.indices[slot]] |= 1 << hub;
            if (hubs.weights) {
                hubs.weights[view.indices[slot]] = scalar_to_double(view_value(&view, slot));
            }
        });
    }
    Values<int32_t> size_of(view_of(run, sizes, READ_VALUES));
    return for_each(run, transpose->cols, [=] DEVICE(uint64_t vertex) {
        uint8_t joined = hubs.joined[vertex];
        hubs.left_out[vertex] = joined;
        groups[vertex] = joined;
        keys[vertex] = hubs.weights && joined ? -hubs.weights[vertex] : size_of[vertex];
    });
}

bool STEP(take_back)(Run *run, const HubSet *hubs, Matrix *chosen) {
    uint8_t *left_out = hubs->left_out;
    const uint32_t *vertices = view_of(run, chosen, READ_INDICES).indices;
    return for_each(run, chosen->entries,
                    [=] DEVICE(uint64_t slot) { left_out[vertices[slot]] = 0; });
}

bool STEP(mark_staying)(Run *run, const HubSet *given, Matrix *transpose, bool *stays) {
    HubSet hubs = *given;
    return for_each_entry(run, transpose, [=] DEVICE(uint32_t row, uint32_t vertex, uint64_t slot) {
        bool is_hub = false;
        UNROLL
        for (uint32_t hub = 0; hub < MOST_HUBS; hub++) {
            is_hub |= hub < hubs.count && hubs.rows[hub] == row;
        }
        stays[slot] = !is_hub || hubs.left_out[vertex] == 0;
    });
}

bool STEP(count_links_to_staying)(Run *run, const HubSet *hubs, Matrix *links, double *counts) {
    const uint8_t *joined = hubs->joined;
    const uint8_t *left_out = hubs->left_out;
    fill_bytes(run, counts, 0, links->rows * sizeof *counts);
    return for_each_entry(run, links, [=] DEVICE(uint32_t u, uint32_t v, uint64_t) {
        if (joined[u] & joined[v] & ~left_out[v]) {
            Atomics::add(counts + u, 1.0);
        }
    });
}
