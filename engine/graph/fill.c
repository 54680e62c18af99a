/* A result's default fill. It is a whole number or an infinity. */
#include <math.h>

#include "engine/graph/graph.h"

#define FILL_FACT "fill"

Scalar graph_fill(const Graph *graph) {
    const LoadFact *fact = report_find(&graph->load, FILL_FACT);
    if (fact && fact->kind == LOAD_FACT_TEXT) {
        return scalar_fp64(fact->text[0] == '-' ? -INFINITY : INFINITY);
    }
    return scalar_int64(fact ? fact->number : 0);
}

void graph_set_fill(Graph *graph, Scalar fill) {
    double number = scalar_to_double(fill);
    if (isinf(number)) {
        report_text(&graph->load, FILL_FACT, number < 0 ? "-Infinity" : "Infinity");
    } else if (number != 0) {
        report_number(&graph->load, FILL_FACT, scalar_to_int64(fill));
    }
}
