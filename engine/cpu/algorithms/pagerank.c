/* PageRank's fused update, compiled for each pair of types so that its loop has no switch. */
#include "engine/cpu/algorithms/steps.h"
#include "engine/cpu/support/slots.h"

/* A division and half a dozen streams. */
enum { STEPS_PER_VERTEX = 4 };

/* This thread's share of the vertices. */
static ALWAYS_INLINE RankSums update_share(Type type, Type weight_type, const RankUpdate *given) {
    /* A copy that the stores cannot alias, so that its fields stay in registers. */
    RankUpdate update = *given;
    update.type = type;
    double teleported = teleported_rank(&update);
    RankSums sums = {0};
#pragma omp for nowait
    for (uint32_t vertex = 0; vertex < update.out_weights.cols; vertex++) {
        RankInputs inputs = {number_at(weight_type, &update.out_weights, vertex), 0, 0, 0};
        if (!update.is_first) {
            inputs.rank = scalar_to_double(scalar_load(type, update.ranks, vertex));
            inputs.teleport = number_at(TYPE_FP64, &update.teleport, vertex);
            inputs.received = number_at(type, &update.received, vertex);
        }
        update_rank(&update, teleported, vertex, inputs, &sums);
    }
    return sums;
}

/* The out-weights are degrees, or sums of weights in the ranks' type. */
static ALWAYS_INLINE RankSums update_in_type(Type type, const RankUpdate *update) {
    return update->out_weights.type == TYPE_INT64 ? update_share(type, TYPE_INT64, update)
                                                  : update_share(type, type, update);
}

bool cpu_update_ranks(Run *run, const RankUpdate *update) {
    double dangling = 0;
    double residual = 0;
#pragma omp parallel reduction(+ : dangling, residual) \
    num_threads(run_threads(run, (uint64_t)update->out_weights.cols * STEPS_PER_VERTEX))
    {
        RankSums sums = update->type == TYPE_FP32 ? update_in_type(TYPE_FP32, update)
                                                  : update_in_type(TYPE_FP64, update);
        dangling += sums.dangling;
        residual += sums.residual;
    }
    *update->sums = (RankSums){dangling, residual};
    return true;
}
