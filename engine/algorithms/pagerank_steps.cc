#include <parallel/loops.h>

extern "C" {
#include "engine/algorithms/pagerank_steps.h"
}

namespace {

// In their own types, which take the fewest registers while several are in flight.
template <class Score, class Weight> struct ScoreInputs {
    Weight out_weight;
    Score score;
    Score received;
    double teleport;
};

template <class Score, class Weight> bool update_typed(Run *run, const ScoreUpdate &update) {
    using Inputs = ScoreInputs<Score, Weight>;
    DenseNumbers<Weight> out_weights(update.out_weights);
    DenseNumbers<double> teleport(update.teleport);
    DenseNumbers<Score> received(update.received);
    auto *scores = static_cast<Score *>(update.scores);
    auto *shares = static_cast<Score *>(update.shares);
    const double *previous_sums = update.previous_sums;
    uint32_t vertices = update.out_weights.cols;
    double equal_score = update.equal_score;
    double damping = update.damping;
    double teleport_scale = update.teleport_scale;
    bool is_first = update.is_first;

    auto fetch = [=] DEVICE(uint64_t vertex) {
        return Inputs{out_weights[vertex], is_first ? 0 : scores[vertex], received[vertex],
                      teleport[vertex]};
    };
    auto apply = [=] DEVICE(uint64_t vertex, const Inputs &inputs, double *sums) {
        // Teleports carry the undamped part, and the dangling score.
        double dangling = is_first ? 0 : read_only(previous_sums + SUM_DANGLING);
        double teleported = (1 - damping + damping * dangling) * teleport_scale * inputs.teleport;
        auto score =
            static_cast<Score>(is_first ? equal_score : teleported + damping * inputs.received);
        bool is_dangling = !(inputs.out_weight > 0);
        scores[vertex] = score;
        shares[vertex] =
            static_cast<Score>(is_dangling ? 0 : score / static_cast<double>(inputs.out_weight));
        sums[SUM_DANGLING] += is_dangling ? score : 0;
        sums[SUM_RESIDUAL] += fabs(static_cast<double>(score) - inputs.score);
    };
    return update_and_sum<SUM_COUNT>(run, vertices, update.sums, fetch, apply);
}

template <class Score> bool update_in_type(Run *run, const ScoreUpdate &update) {
    return update.out_weights.type == TYPE_INT64 ? update_typed<Score, int64_t>(run, update)
                                                 : update_typed<Score, Score>(run, update);
}

// A task is one column of so many rows, so that neighbouring tasks read neighbouring slots.
constexpr uint64_t TASK_ROWS = 64;

DEVICE double divisor_of(double out_weight) {
    return out_weight > 0 ? out_weight : 1;
}

template <class Score> struct ColumnTasks {
    struct Inputs {
        double out_weight;
        Score received;
        Score share;
        bool has_score; // Without an edge into it, only a source has.
    };

    double damping;
    const uint32_t *sources;
    DenseNumbers<double> out_weights;
    Values<Score> received;
    const uint8_t *has_received;
    Score *shares;
    const ColumnSums *previous;
    uint32_t vertices;
    uint32_t width;
    bool measures;

    DEVICE Inputs fetch(uint64_t vertex, uint32_t column, uint32_t source) const {
        uint64_t slot = vertex * width + column;
        bool is_present = !has_received || has_received[slot];
        bool has_score = is_present || vertex == source;
        return {out_weights[vertex], is_present ? received[slot] : 0,
                measures && has_score ? shares[slot] : 0, has_score};
    }

    DEVICE ColumnSums update(uint64_t task) const {
        auto column = static_cast<uint32_t>(task % width);
        uint64_t begin = task / width * TASK_ROWS;
        uint64_t end = min_u64(begin + TASK_ROWS, vertices);
        uint32_t source = sources[column];
        double teleported = 1 - damping + damping * previous[column].dangling;
        ColumnSums sums = {};
        for (uint64_t first = begin; first < end; first += LOADS_IN_FLIGHT) {
            Inputs inputs[LOADS_IN_FLIGHT];
            UNROLL
            for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
                inputs[i] = fetch(min_u64(first + i, end - 1), column, source);
            }
            UNROLL
            for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
                if (first + i >= end || !inputs[i].has_score) {
                    continue;
                }
                double divisor = divisor_of(inputs[i].out_weight);
                double score =
                    damping * inputs[i].received + (first + i == source ? teleported : 0);
                auto share = static_cast<Score>(score / divisor);
                shares[(first + i) * width + column] = share;
                sums.dangling += inputs[i].out_weight > 0 ? 0 : score;
                sums.residual += fabs(static_cast<double>(share) - inputs[i].share) * divisor;
            }
        }
        return sums;
    }
};

// Adds up each column of `rows` rows, in a fixed order.
bool fold_columns(Run *run, const ColumnSums *parts, uint64_t rows, uint32_t width,
                  ColumnSums *totals) {
    uint64_t groups = divide_up(rows, TASK_ROWS);
    Array<ColumnSums> folded(run, groups * width);
    ColumnSums *sums = groups == 1 ? totals : folded.data();
    for_each(run, folded.size(), [=] DEVICE(uint64_t task) {
        uint64_t begin = task / width * TASK_ROWS;
        ColumnSums sum = {};
        for (uint64_t row = begin; row < min_u64(begin + TASK_ROWS, rows); row++) {
            sum.dangling += parts[row * width + task % width].dangling;
            sum.residual += parts[row * width + task % width].residual;
        }
        sums[task] = sum;
    });
    return ok(run) && (groups == 1 || fold_columns(run, sums, groups, width, totals));
}

template <class Score> bool update_batch(Run *run, const ColumnUpdate &update, Matrix *received) {
    View view = view_of(run, received, READ_ENTRIES);
    ColumnTasks<Score> tasks = {
        update.damping,
        update.sources,
        DenseNumbers<double>(view_of(run, update.out_weights, READ_ENTRIES)),
        Values<Score>(view),
        view.bitmap,
        static_cast<Score *>(values_of(update.shares)),
        update.sums,
        update.shares->rows,
        update.shares->cols,
        update.measures};
    uint64_t rows = divide_up(tasks.vertices, TASK_ROWS);
    Array<ColumnSums> parts(run, rows * tasks.width);
    ColumnSums *part = parts.data();
    for_each_grain(run, parts.size(), view.slots, [=] DEVICE(uint64_t first, uint32_t count) {
        const ColumnTasks<Score> own = tasks; // A copy that the stores cannot alias.
        for (uint64_t task = first; task < first + count; task++) {
            part[task] = own.update(task);
        }
    });
    return fold_columns(run, part, rows, tasks.width, update.sums);
}

template <class Score> bool start_batch(Run *run, const ColumnUpdate &update) {
    DenseNumbers<double> out_weights(view_of(run, update.out_weights, READ_ENTRIES));
    auto *shares = static_cast<Score *>(values_of(update.shares));
    const uint32_t *sources = update.sources;
    ColumnSums *sums = update.sums;
    uint64_t width = update.shares->cols;
    fill_bytes(run, shares, 0, update.shares->entries * sizeof *shares);
    return for_each(run, width, [=] DEVICE(uint64_t column) {
        double out_weight = out_weights[sources[column]];
        shares[sources[column] * width + column] = static_cast<Score>(1 / divisor_of(out_weight));
        sums[column] = {out_weight > 0 ? 0.0 : 1.0, 0};
    });
}

template <class Score> bool finish_batch(Run *run, const ColumnUpdate &update) {
    DenseNumbers<double> out_weights(view_of(run, update.out_weights, READ_ENTRIES));
    auto *shares = static_cast<Score *>(values_of(update.shares));
    uint64_t width = update.shares->cols;
    return for_each(run, update.shares->entries, [=] DEVICE(uint64_t slot) {
        shares[slot] = static_cast<Score>(shares[slot] * divisor_of(out_weights[slot / width]));
    });
}

} // namespace

bool STEP(update_scores)(Run *run, const ScoreUpdate *update) {
    return update->type == TYPE_FP32 ? update_in_type<float>(run, *update)
                                     : update_in_type<double>(run, *update);
}

bool STEP(start_columns)(Run *run, const ColumnUpdate *update) {
    return update->shares->type == TYPE_FP32 ? start_batch<float>(run, *update)
                                             : start_batch<double>(run, *update);
}

bool STEP(update_columns)(Run *run, const ColumnUpdate *update, Matrix *received) {
    return update->shares->type == TYPE_FP32 ? update_batch<float>(run, *update, received)
                                             : update_batch<double>(run, *update, received);
}

bool STEP(finish_columns)(Run *run, const ColumnUpdate *update) {
    return update->shares->type == TYPE_FP32 ? finish_batch<float>(run, *update)
                                             : finish_batch<double>(run, *update);
}

bool STEP(split_residuals)(Run *run, const PushRule *rule, Matrix *residuals, double *due,
                           double *rest) {
    constexpr double LEAST_PUSHED = 1e-300; // Damping may not make a subnormal number any smaller.
    DenseNumbers<double> out_weights(view_of(run, rule->out_weights, READ_ENTRIES));
    View view = view_of(run, residuals, READ_ENTRIES);
    Values<double> values(view);
    const uint32_t *vertices = view.indices;
    double threshold = rule->threshold;
    return for_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        double residual = values[slot];
        double out_weight = out_weights[vertices[slot]];
        bool is_due = out_weight > 0 && residual > threshold * out_weight + LEAST_PUSHED;
        due[slot] = is_due ? residual : 0;
        rest[slot] = is_due ? 0 : residual;
    });
}

bool STEP(share_residuals)(Run *run, const PushRule *rule, Matrix *due, Matrix *edges,
                           double *shares, uint64_t *terms) {
    DenseNumbers<double> out_weights(view_of(run, rule->out_weights, READ_ENTRIES));
    View rows = view_of(run, edges, READ_ROWS);
    View view = view_of(run, due, READ_ENTRIES);
    Values<double> values(view);
    const uint32_t *vertices = view.indices;
    double damping = rule->damping;
    *terms = sum_each(run, view.slots, [=] DEVICE(uint64_t slot) {
        shares[slot] = damping * values[slot] / out_weights[vertices[slot]];
        return view_row_length(&rows, vertices[slot]);
    });
    return ok(run);
}

// What has no way on would start again from the source, which scales the whole row.
bool STEP(score_arrivals)(Run *run, const PushRule *rule, Matrix *arrived, double *scores) {
    DenseNumbers<double> out_weights(view_of(run, rule->out_weights, READ_ENTRIES));
    Values<double> values(view_of(run, arrived, READ_VALUES));
    auto by_row = Array<double>::zeroed(run, arrived->rows);
    double *dangling = by_row.data();
    double damping = rule->damping;
    for_each_entry(run, arrived, [=] DEVICE(uint32_t row, uint32_t vertex, uint64_t slot) {
        if (!(out_weights[vertex] > 0)) {
            Atomics::add(dangling + row, values[slot]);
        }
    });
    return for_each_entry(run, arrived, [=] DEVICE(uint32_t row, uint32_t, uint64_t slot) {
        scores[slot] = (1 - damping) * values[slot] / (1 - damping * dangling[row]);
    });
}
