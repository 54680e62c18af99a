// The inner product of two full arrays of floats.
#include "engine/cpu/passes.h"

extern "C" {
#include "engine/ops/slots_steps.h"
}

using PartSumming = Ring<TYPE_FP64, TYPE_FP64, MONOID_PLUS, MULTIPLY_TIMES>;

// Several sums at once keep the adder busy. Each is short, and they are added with compensation.
template <class T> static double sum_of_part(Values<T> a, Values<T> b, Part part) {
    constexpr uint64_t LANES = 8;
    Total total(PartSumming{});
    uint64_t slot = part.begin;
    for (; slot + PLAIN_SUM_TERMS <= part.end; slot += PLAIN_SUM_TERMS) {
        double sums[LANES] = {};
        for (uint64_t first = slot; first < slot + PLAIN_SUM_TERMS; first += LANES) {
            for (uint64_t lane = 0; lane < LANES; lane++) {
                sums[lane] += a[first + lane] * b[first + lane];
            }
        }
        for (uint64_t lane = 1; lane < LANES; lane++) {
            sums[0] += sums[lane];
        }
        total.add(sums[0]);
    }
    for (; slot < part.end; slot++) {
        total.add(a[slot] * b[slot]);
    }
    return total.sum;
}

bool inner_product_on_cpu(Run *run, Matrix *a, Matrix *b, double *sum) {
    View left = view_of(run, a, READ_VALUES);
    View right = view_of(run, b, READ_VALUES);
    Split split = split_items(run, left.slots);
    SCOPED_MEMORY double *sums = allocate<double>(run, split.parts);
    bool done = each_part(run, split, [=](Part part) {
        sums[part.index] = left.type == TYPE_FP32
                               ? sum_of_part(Values<float>(left), Values<float>(right), part)
                               : sum_of_part(Values<double>(left), Values<double>(right), part);
    });
    Total total(PartSumming{});
    for (uint64_t part = 0; done && part < split.parts; part++) {
        total.add(sums[part]);
    }
    *sum = total.sum;
    return done;
}
