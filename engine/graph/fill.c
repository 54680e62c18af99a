/* A result's default fill. A whole number is kept as a number, and any other as text. */
#include <math.h>
#include <stdio.h>

#include "engine/graph/graph.h"

#define FILL_FACT "fill"

static double parse_part(const char *text, size_t length) {
    double part = 0;
    parse_fp64(text, length, &part);
    return part;
}

Scalar graph_fill(const Graph *graph) {
    const LoadFact *fact = report_find(&graph->load, FILL_FACT);
    if (!fact || fact->kind != LOAD_FACT_TEXT) {
        return scalar_int64(fact ? fact->number : 0);
    }
    uint64_t natural = 0;
    if (parse_uint64(fact->text, strlen(fact->text), &natural) == PARSE_OK) {
        return scalar_uint64(natural);
    }
    size_t length = strcspn(fact->text, " ");
    const char *rest = fact->text + length;
    double real = parse_part(fact->text, length);
    return *rest ? scalar_fc64(real, parse_part(rest + 1, strlen(rest + 1))) : scalar_fp64(real);
}

static size_t format_part(char *text, double part) {
    if (isfinite(part)) {
        return format_fp64(text, part);
    }
    const char *name = isnan(part) ? "NaN" : part < 0 ? "-Infinity" : "Infinity";
    return snprintf(text, MAX_NUMBER_LENGTH, "%s", name);
}

void graph_set_fill(Graph *graph, Scalar fill) {
    if (fill.type == TYPE_RECORD || scalar_is_zero(fill)) {
        return;
    }
    if (scalar_fits(fill, TYPE_INT64)) {
        report_number(&graph->load, FILL_FACT, scalar_to_int64(fill));
        return;
    }
    char text[2 * (MAX_NUMBER_LENGTH + 1)] = "";
    size_t length = fill.type == TYPE_UINT64 ? format_uint64(text, fill.as.uint64)
                                             : format_part(text, scalar_to_double(fill));
    if (scalar_imaginary(fill) != 0) {
        text[length] = ' ';
        format_part(text + length + 1, scalar_imaginary(fill));
    }
    report_text(&graph->load, FILL_FACT, text);
}
