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
    double equal_score = 1.0 / vertices;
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

} // namespace

bool STEP(update_scores)(Run *run, const ScoreUpdate *update) {
    return update->type == TYPE_FP32 ? update_in_type<float>(run, *update)
                                     : update_in_type<double>(run, *update);
}
