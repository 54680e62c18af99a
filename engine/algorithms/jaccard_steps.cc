#include <parallel/loops.h>

extern "C" {
#include "engine/algorithms/jaccard_steps.h"
}

bool STEP(jaccard_coefficients)(Run *run, Matrix *simple, Matrix *pairs, Matrix *common,
                                double *coefficients) {
    View rows = view_of(run, simple, READ_ROWS);
    View counts = view_of(run, common, READ_ENTRIES | READ_LOOKUP);
    bool is_lower = pairs == simple;
    return for_each_entry(run, pairs, [=] DEVICE(uint32_t u, uint32_t v, uint64_t slot) {
        bool is_swapped = is_lower && u < v;
        uint64_t found = view_find(&counts, is_swapped ? v : u, is_swapped ? u : v);
        double shared = found == NO_SLOT ? 0 : scalar_to_double(view_value(&counts, found));
        auto degrees = static_cast<double>(view_row_length(&rows, u) + view_row_length(&rows, v));
        coefficients[slot] = shared == 0 ? 0 : shared / (degrees - shared);
    });
}
