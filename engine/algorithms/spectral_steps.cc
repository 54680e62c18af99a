#include <parallel/loops.h>

extern "C" {
#include "engine/algorithms/spectral_steps.h"
}

namespace {

struct Triple {
    double first;
    double second;
    double third;
};

} // namespace

bool STEP(blend_vectors)(Run *run, const BlendTerm *terms, double *values, BlendSums *sums) {
    DenseNumbers<double> first(view_of(run, terms[0].vector, READ_ENTRIES));
    DenseNumbers<double> second(view_of(run, terms[1].vector, READ_ENTRIES));
    DenseNumbers<double> third(view_of(run, terms[2].vector, READ_ENTRIES));
    Triple factors = {terms[0].factor, terms[1].factor, terms[2].factor};

    auto fetch = [=] DEVICE(uint64_t i) {
        return Triple{first[i], second[i], third[i]};
    };
    auto apply = [=] DEVICE(uint64_t i, const Triple &inputs, double *totals) {
        double value = factors.first * inputs.first + factors.second * inputs.second +
                       factors.third * inputs.third;
        values[i] = value;
        totals[0] += value * value;
        totals[1] += value * inputs.first;
        totals[2] += value * inputs.second;
        totals[3] += value * inputs.third;
    };
    return update_and_sum<1 + BLEND_TERMS>(run, terms[0].vector->cols,
                                           reinterpret_cast<double *>(sums), fetch, apply);
}
