#include <parallel/loops.h>

extern "C" {
#include "engine/algorithms/clustering_steps.h"
}

bool STEP(clustering_coefficients)(Run *run, Matrix *simple, Matrix *links, double *coefficients) {
    View rows = view_of(run, simple, READ_ROWS);
    DenseNumbers<int64_t> joined(view_of(run, links, READ_ENTRIES));
    return for_each(run, rows.rows, [=] DEVICE(uint64_t vertex) {
        auto degree = static_cast<double>(view_row_length(&rows, vertex));
        coefficients[vertex] = degree < 2 ? 0 : joined[vertex] / (degree * (degree - 1));
    });
}
